"""Whole conversations through the release's Python interface, on providers and a transport written for it."""

import asyncio
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.release.plugins import Booth, Model, Recogniser, Voice, npc_of
from tests.support.plaza import until
from tests.support.virtual_time import run_virtual
from voice_npc import Action, GameTransport, Scene, Visitor, VoiceNPCError
from voice_npc.conversation.sentences import SentenceChunker
from voice_npc.errors import ProviderError, TransportError
from voice_npc.sight import Agent, ImageFiles, Troupe, calibrate

SPEECH, _ = soundfile.read(Path(__file__).with_name("question.flac"), dtype="float32")
STORY = "Once there was a miller who had three daughters. The eldest went to sea. The second kept bees on the hill."


def test_a_conversation_that_is_spoken_interrupted_typed_and_ended_by_the_transport():
    stt, llm, tts, booth = (
        Recogniser("Any news?", "Tell me a story.", "Wait, who?"),
        Model("Not much."),
        Voice(),
        Booth(),
    )

    async def converse():
        async with npc_of("quest_giver", stt=stt, llm=llm, tts=tts) as npc:
            await npc.join(booth)
            booth.say(SPEECH)
            await until(lambda: booth.of_type("said"))
            assert np.count_nonzero(np.abs(booth.sound) > 0.01) / 24_000 == pytest.approx(2 / 3, abs=0.05)

            llm.reply = STORY
            booth.say(SPEECH)
            await until(lambda: booth.state == "speaking" and len(booth.of_type("heard")) == 2)
            await asyncio.sleep(2)
            llm.reply = "The miller."
            booth.say(SPEECH)
            await until(lambda: len(booth.of_type("said")) == 3)

            llm.reply, llm.wishes = "At once.", ["open"]
            booth.type("Open the gate, please.")
            await until(lambda: booth.of_type("acted") and len(booth.of_type("said")) == 4)
            assert (await npc.say("Good night.")).text == "Good night."
            booth.over = True
            await npc.wait()

    run_virtual(converse())
    heard, said = booth.of_type("heard"), booth.of_type("said")
    assert [each.text for each in heard] == ["Any news?", "Tell me a story.", "Wait, who?", "Open the gate, please."]
    assert {(each.npc, each.speaker, each.speaker_id, each.certain) for each in heard} == {
        ("Maren", "Brin", "booth:1", True)
    }
    assert [(each.text, each.to) for each in said[:4] if not each.interrupted] == [
        (text, "Brin") for text in ("Not much.", "The miller.", "At once.")
    ]
    assert said[1].interrupted and said[1].text.startswith("Once there") and "bees" not in said[1].text
    assert [each.action for each in booth.of_type("acted")] == ["open_gate"] and not booth.of_type("error")
    assert {(each.shape, each.dtype.name) for each in booth.sound} == {((375,), "float32")}
    assert booth.states >= {"listening", "hearing", "speaking"} and "Not much." in booth.captions
    assert "Maren" in stt.names and "It is raining." in llm.read and ("en_US-ljspeech-medium", 0.95, -3) in tts.voices
    assert all(part.opened == part.closed > 0 for part in (stt, llm, tts, booth))


def test_a_providers_fault_costs_a_turn_and_a_transports_ends_the_talk():
    llm, booth = Model(), Booth()

    async def converse():
        async with npc_of("shopkeeper_ada", llm=llm) as npc:
            await npc.join(booth)
            for turn, llm.fault in enumerate([ProviderError("Out of tokens."), None], 1):
                booth.type("Nice day.")
                await until(lambda turn=turn: len(booth.of_type("said")) == turn)
            booth.fault = TransportError("The booth fell over.")
            with pytest.raises(VoiceNPCError, match="fell over"):
                await npc.wait()

    run_virtual(converse())
    assert [each.text for each in booth.of_type("said")] == [
        "Forgive me, I was counting stock. What was that?",
        "Very well then.",
    ]
    assert "Out of tokens." in booth.of_type("error")[0].message


async def test_a_written_reply_with_an_action_a_target_and_a_filter():
    llm, poured = Model("Gladly. Damn this knee.", wishes=["walk", "go_to"]), []
    npc = npc_of(llm=llm)

    @npc.filter
    def polite(sentence: str) -> str | None:
        return None if "damn" in sentence.lower() else sentence

    async with npc:
        taproom = Scene(actions=(Action("go_to", "walk over to {target}"),), nearby=("Wooden Stool", "Fireplace"))
        reply = await npc.ask("Walk over to the fireplace.", speaker="Brin", situation=taproom)
        assert (str(reply), reply.text, reply.action, reply.target) == ("Gladly.", "Gladly.", "go_to", "Fireplace")
        assert (reply.emotion, reply.thought, reply.ended) == (None, None, False)

        @npc.action
        def pour(drink: Literal["ale", "wine"], guest: Visitor, mugs: int = 1) -> None:
            """Pour the visitor a drink."""
            poured.append((drink, guest.name, mugs))

        llm.wishes, llm.arguments = ["pour", "wine"], '{"drink": "wine", "mugs": 2}'
        assert (await npc.ask("Pour me two mugs of wine.", speaker="Brin")).action == "pour"
        await until(lambda: poured)
    assert poured == [("wine", "Brin", 2)]


def test_a_game_loop():
    async def play():
        game, events = GameTransport(48_000, actions={"open_shop": "show the visitor your goods"}, input_gain=2), []
        assert (game.state, game.input_gain) == ("listening", 2)
        async with npc_of(llm=Model("Look.", wishes=["show", "open"])) as npc:
            await npc.join(game)
            game.set_scene(speaker="Brin", situation="It is raining.")
            game.feed_text("Show me your goods.")
            await until(lambda: events.extend(game.drain_events()) or {"said", "acted"} <= {e.type for e in events})
        assert events[0].speaker_id == "game:brin" and [act.action for act in game.drain_actions()] == ["open_shop"]
        assert len(game.drain_audio()) / 2 / 48_000 == pytest.approx(1 / 3, abs=0.1)

    run_virtual(play())


def test_an_agent_acts_from_pictures_and_on_command():
    async def play():
        Image.new("RGB", (64, 64)).save("frame.png")
        frames, moves, steps = ImageFiles("frame.png"), [], []
        scout = Agent(
            "scout", frames, act=moves.append, order="Explore.", skip_below=await calibrate(frames, seconds=1)
        )
        vision = Model('{"scene": "a dark wall", "action": "left"}')
        async with Troupe([scout], vision=vision, director=False) as troupe:
            troupe.on_step = steps.append
            running = asyncio.create_task(troupe.run())
            await until(lambda: steps)
            assert troupe.hear("scout, jump")
            await until(lambda: "jump" in moves)
            running.cancel()
            await asyncio.wait([running])
        assert (steps[0].by, steps[0].look.scene, moves[0]) == ("model", "a dark wall", "left")
        assert vision.prompts[0].messages[-1].jpeg.startswith(b"\xff\xd8")

    run_virtual(play())


def test_the_sentence_chunker():
    chunker = SentenceChunker()
    assert (chunker.push("Dr. Lee is in. Go"), chunker.push(" up"), chunker.flush()) == (
        ["Dr. Lee is in."],
        [],
        ["Go up"],
    )
