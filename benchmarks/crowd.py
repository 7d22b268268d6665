"""Whether the right NPC answers: three NPCs, two visitors and two chattering bots in the local world, over its socket.

The detector, the recogniser and the voices are real; the language model is a stand-in, and the clock is virtual, so
that recognition takes no time. Visitors speak with Piper, and the bots play public recordings without pause, 11 and
14 m away. `bVolume` is always 0. Half of the 40 lines name an NPC, while the speaker faces anywhere. Of the others,
half are said facing it, and half go on with a conversation. Eight more lines are for the other visitor, and every
second one of those is said while an NPC is speaking. The seed picks the order, the places and the words. The rules
were developed on seeds 0 and 1.
"""

import asyncio
import itertools
import random
from pathlib import Path

from benchmarks.report import arguments, progress, publish, require_recordings
from tests.support.data import manifest, recording
from tests.support.plaza import Plaza, until
from tests.support.stand_ins import ScriptedModel
from tests.support.virtual_time import run_virtual
from voice_npc.audio import SAMPLE_RATE_HZ, peak
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.catalog import SECOND_VOICE
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.voices import VoiceChoice
from voice_npc.runtime.avatar_controller import spots_for
from voice_npc.settings import load_settings

NPCS = ("Ada", "Wren", "Corvin")
VISITORS = {"Brin": SECOND_VOICE, "Cass": "en_GB-cori-high"}
REPLY = "That is a good question, and I wish I knew."
QUESTIONS = (
    "where can I buy a map?",
    "how long have you lived here?",
    "is the ferry running today?",
    "what do you think of the weather?",
    "can you tell me the way to the inn?",
    "do you have any work for me?",
    "who built the fountain?",
    "when does the market open?",
    "is the road safe at night?",
    "what is there to eat around here?",
)
CALLS = ("{name}, {question}", "Hey {name}, {question}", "Excuse me, {name}. {question}", "{bare}, {name}?")
ASIDES = (
    "Did you bring the tickets?",
    "I think we should leave soon.",
    "Ada sells rope, you know.",
    "Are you hungry yet?",
)


async def chatter(bot, clips):
    for clip in itertools.cycle(clips):
        await bot.say(0.8 * clip / peak(clip))


class Scene:
    def __init__(self, plaza, seed):
        self.plaza, self.chance, self.results = plaza, random.Random(seed), []

    async def set_up(self):
        plaza = self.plaza
        self.spots = dict(zip(NPCS, await spots_for(3, None, None, Path("unused")), strict=True))
        for name, spot in self.spots.items():
            await plaza.npc(name, spot, stt="local", tts="local", llm=ScriptedModel(REPLY))
        centre, self.voices = self.spots["Ada"], {}
        self.people = [await plaza.person(name, centre.ahead(4, 2 * side)) for side, name in enumerate(VISITORS)]
        for name, voice in VISITORS.items():
            await (speaker := LocalSpeaker(voice, load_settings())).open()
            plaza.push_async_callback(speaker.close)
            self.voices[name] = speaker
        clips = [recording("speech", item) for item in manifest("speech")]
        for number, spot in enumerate((centre.ahead(-8, 7.5), centre.ahead(-3, -13.7))):
            plaza.start(chatter(await plaza.person(f"Bot{number}", spot), clips[number::2]))

    async def clip(self, person, text):
        (clip,) = [each async for each in self.voices[person.name].speak(text.replace(". ", ", "), VoiceChoice())]
        return 0.8 * resample(clip.samples, clip.rate_hz, SAMPLE_RATE_HZ) / peak(clip.samples)

    def walk(self, person, near):
        other = next(each for each in self.people if each is not person).avatar.spot
        spots = (self.spots[near].ahead(self.chance.uniform(1.4, 3), self.chance.uniform(-1.5, 1.5)) for _ in range(99))
        person.avatar.stand(
            next(each for each in spots if all(each.distance_to(at) > 1 for at in (other, *self.spots.values())))
        )

    async def line(self, person, kind, meant):
        chance, question = self.chance, self.chance.choice(QUESTIONS)
        text = question.capitalize()
        if kind == "named":
            self.walk(person, chance.choice(NPCS))
            person.face(chance.choice([*self.spots.values(), person.avatar.spot.moved(5)]))
            text = chance.choice(CALLS).format(name=meant, question=question, bare=text[:-1])
        elif kind == "facing":
            self.walk(person, meant)
            person.face(self.spots[meant].ahead(0, chance.uniform(-0.5, 0.5)))
        await asyncio.sleep(0.8)
        before = len(self.plaza.events)
        answered = await self.plaza.turn(person, await self.clip(person, text), idle_s=0.9)
        heard = [each for each in self.plaza.events[before:] if each.type == "heard" and each.addressed]
        self.results.append((kind, answered == [meant], person.name, heard))
        if answered != [meant]:
            versions = [
                (each.npc, each.speaker, each.text) for each in self.plaza.events[before:] if each.type == "heard"
            ]
            progress(f"{kind}, for {meant}: {text!r} was answered by {answered}; {versions}")

    async def aside(self, person, *, over_a_reply):
        """Returns how many NPCs answered it."""
        plaza, before = self.plaza, len(self.plaza.of_type("said"))
        other = next(each for each in self.people if each is not person)
        person.avatar.stand(other.avatar.spot.moved(0.9, self.chance.choice((-0.9, 0.9))))
        person.face(other.avatar.spot)
        clip = await self.clip(person, self.chance.choice(ASIDES))
        await asyncio.sleep(0.8)
        if over_a_reply:
            plaza.start((npc := self.chance.choice(plaza.npcs)).say(REPLY))
            await until(lambda: npc.status.state == "speaking")
        await plaza.turn(person, clip, idle_s=0.9)
        return len(plaza.of_type("said")) - before - over_a_reply

    async def play(self):
        openings, asides_answered = ["named"] * 20 + ["facing"] * 10, 0
        self.chance.shuffle(openings)
        goes_on, asides = self.chance.sample(range(30), 10), self.chance.sample(range(30), 8)
        for number, kind in enumerate(openings):
            person, meant = self.chance.choice(self.people), self.chance.choice(NPCS)
            await self.line(person, kind, meant)
            if number in goes_on:
                await self.line(person, "going on", meant)
            if number in asides:
                asides_answered += await self.aside(person, over_a_reply=asides.index(number) % 2)
        return asides_answered


async def measure(seed):
    async with Plaza() as plaza:
        await (scene := Scene(plaza, seed)).set_up()
        asides_answered = await scene.play()
    speakers = [(truth, each.speaker) for _, _, truth, heard in scene.results for each in heard]
    kinds = {
        kind: [right for each, right, *_ in scene.results if each == kind] for kind in ("named", "facing", "going on")
    }
    return {
        "lines": len(scene.results),
        "right_npc_alone": sum(right for _, right, *_ in scene.results),
        "by_kind": {kind: f"{sum(rights)} of {len(rights)}" for kind, rights in kinds.items()},
        "overlap_ticks": plaza.overlap_ticks,
        "attributions": len(speakers),
        "wrong_attributions": sum(taken not in (truth, None) for truth, taken in speakers),
        "unknown_speakers": sum(taken is None for _, taken in speakers),
        "false_interruptions": sum(each.interrupted for each in plaza.of_type("said")),
        "asides_answered_of_8": asides_answered,
    }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    require_recordings()
    publish(run_virtual(measure(options.seed)), options.json)
