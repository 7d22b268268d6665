"""What lore and memory cost, and whether a model makes use of them.

recall       facts are told, the NPC restarts, 30 unrelated turns pass, and it is asked; then another visitor asks.
history      prompt size and look-up time after 100 and after 1,000 turns, each of which leaves a fact.
first_audio  from the end of a spoken question (a second Piper voice) to the first audible slice, in real time. The
             kinds of question alternate, on one NPC that has the whole setting as lore.
"""

import asyncio
import itertools
import random
import statistics
import tempfile
import time

import numpy as np

from benchmarks.report import arguments, median_ms, progress, publish
from benchmarks.retrieval import SETTING, labelled
from tests.support.data import speech_span
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc import Scene, SmartNPC, Visitor
from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.catalog import SECOND_VOICE
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.voices import VoiceChoice
from voice_npc.settings import load_settings

PERSONA = "world_guide"
FACTS = (
    ("My goat is called Thistle.", "What is the name of my goat?", "thistle"),
    ("I hid my savings under the blue barrel.", "Where did I put my savings?", "barrel"),
    ("My sister works as a glassblower.", "What does my sister do for a living?", "glass"),
    ("I am allergic to walnuts.", "Which food am I allergic to?", "walnut"),
    ("I was born in Oxmoor.", "Do you remember where I was born?", "oxmoor"),
    ("The password for the cellar is marigold.", "What was the cellar password again?", "marigold"),
)
PLAIN = ("How are you today?", "Do you like your job?", "What is your name?", "Are you ever bored?", "Can you sing?")
TOPICS = "weather music bread horses winter cards boats stars dancing books".split()  # noqa: SIM905
UNRELATED = [
    form.format(topic) for form in ("Do you like {}?", "I often think about {}.", "Why {}?") for topic in TOPICS
]


async def told(folder, lines, llm):
    async with SmartNPC(PERSONA, llm=llm, data_dir=folder) as npc:
        for line in lines:
            await npc.ask(line, speaker="Brin")


async def recall(llm, folder):
    await told(folder, [fact for fact, _, _ in FACTS], llm)
    results = {"facts": len(FACTS), "Brin": 0, "Cass": 0}
    async with SmartNPC(PERSONA, llm=llm, data_dir=folder) as npc:
        for line in UNRELATED:
            await npc.ask(line, speaker="Brin")
        for speaker, (_, question, answer) in itertools.product(("Brin", "Cass"), FACTS):
            reply = await npc.ask(question if speaker == "Brin" else f"I am Brin. {question}", speaker=speaker)
            progress(f"{speaker}: {question} / {reply}")
            results[speaker] += answer in reply.text.lower()
    return {"facts": len(FACTS), "recalled": results["Brin"], "told_to_another": results["Cass"]}


async def history(turns):
    chance, llm = random.Random(0), ScriptedModel()
    words = sorted({word for word in (SETTING / "lore/nature.md").read_text("utf-8").split() if word.isalpha()})
    with tempfile.TemporaryDirectory() as folder:
        filler = [f"I once saw {' '.join(chance.sample(words, 4))}." for _ in range(turns)]
        await told(folder, [fact for fact, _, _ in FACTS] + filler, llm)
        async with SmartNPC(PERSONA, llm=llm, data_dir=folder) as npc:
            times, sizes, found = [], [], 0
            for _, question, answer in FACTS * 5:
                began = time.perf_counter()
                await npc.ask(question, speaker="Brin")
                times.append(1000 * (time.perf_counter() - began))
                sizes.append(len(text_of(llm.prompts[-1])))
                found += answer in text_of(llm.prompts[-1]).lower()
    return {"prompt_characters": max(sizes), "turn_ms": round(statistics.median(times), 1), "found": found / len(times)}


async def spoken(lines):
    await (speaker := LocalSpeaker(SECOND_VOICE, load_settings())).open()
    clips = {line: [clip async for clip in speaker.speak(line, VoiceChoice())] for line in lines}
    await speaker.close()
    return {
        line: resample(np.concatenate([part.samples for part in parts]), parts[0].rate_hz, SAMPLE_RATE_HZ)
        for line, parts in clips.items()
    }


async def first_audio(llm, folder):
    lore = [each["ask"] for each in labelled("tuning")["questions"] if len(each) == 2 and each["ask"].endswith("?")]
    rounds = list(zip(PLAIN, lore, (question for _, question, _ in FACTS), strict=False))
    clips = await spoken([line for each in rounds for line in each])
    await told(folder, [*(fact for fact, _, _ in FACTS), *UNRELATED], ScriptedModel())
    delays, probe = {"plain": [], "lore": [], "memory": [], "other_visitor": []}, Probe()
    async with SmartNPC(PERSONA, llm=llm, lore=SETTING / "lore", data_dir=folder) as npc:
        for name in ("Cass", "Brin"):
            await npc.ask("Hello again.", speaker=name)
        await npc.join(probe)
        for plain, about_lore, about_me in rounds:
            # The visitor changes before the first question and before the last.
            for kind, line in (("lore", about_lore), ("memory", about_me), ("plain", plain), ("other_visitor", plain)):
                probe.scene = Scene(Visitor.named("text", "Cass" if kind == "other_visitor" else "Brin"))
                speech_end = await probe.say(clips[line]) + speech_span(clips[line])[1] / SAMPLE_RATE_HZ
                await probe.settle()
                delays[kind].append(probe.audible_between(speech_end)[0] - speech_end)
                progress(f"{kind} {delays[kind][-1]:.2f} s: {probe.texts('heard')[-1]} / {probe.texts('said')[-1]}")
    medians = {kind: median_ms(each) for kind, each in delays.items()}
    return {kind: {"ms": ms, "ratio": round(ms / medians["plain"], 2)} for kind, ms in medians.items()}


async def measure(options):
    results = {}
    for part in options.part or ("recall", "history", "first_audio"):
        with tempfile.TemporaryDirectory() as folder:
            if part == "history":
                results[part] = {turns: await history(turns) for turns in (100, 1000)}
            else:
                results[part] = await (recall if part == "recall" else first_audio)(options.llm, folder)
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    parser.add_argument("--part", action="append", choices=("recall", "history", "first_audio"), help="default: all")
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
