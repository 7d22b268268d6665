import threading
import time

import pytest

from tests.support.commands import quick_models, run
from tests.support.speech import spoken_file
from tests.support.stand_ins import WORD_S, ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from voice_npc import GameTransport, SmartNPC, VoiceNPCError
from voice_npc.errors import ProviderError


def drained_after_reply(game):
    events, deadline = [], time.monotonic() + 30
    while not any(event.type == "said" for event in events):
        assert time.monotonic() < deadline
        time.sleep(0.02)
        events += game.drain_events()
    return events


@pytest.mark.parametrize(("choice", "expected"), [("Open_Gate.", ["open_gate"]), ("none", []), ("burn_town", [])])
def test_a_synchronous_loop_gets_audio_and_only_actions_that_it_offered(choice, expected):
    threads = set(threading.enumerate())
    llm = ScriptedModel(lambda prompt: choice if prompt.choices else "Come in.")
    game = GameTransport(44_100, actions={"open_gate": "open the gate"})
    with SmartNPC("assistant", stt=ToneLanguage(), llm=llm, tts=ToneSpeaker()).running(game):
        game.set_scene(speaker="Brin", situation="It is night.")
        game.feed_text("Let me in.")
        heard = drained_after_reply(game)[0]
    assert (heard.speaker, heard.speaker_id, heard.text) == ("Brin", "game:brin", "Let me in.")
    assert llm.prompts[0].messages[-1].content == "[It is night.]\nLet me in."
    assert len(game.drain_audio()) / 2 / 44_100 == pytest.approx(2 * WORD_S, abs=0.03)
    assert [act.action for act in game.drain_actions()] == expected
    assert set(threading.enumerate()) <= threads


def test_a_failure_to_start_is_raised_in_the_games_thread():
    class Broken(ScriptedModel):
        async def open(self):
            raise ProviderError("No model.")

    with pytest.raises(ProviderError, match="No model"), SmartNPC("assistant", llm=Broken()).running(GameTransport()):
        pytest.fail("it should not have started")


def test_bad_and_excessive_input_is_refused():
    game = GameTransport(16_000)
    with pytest.raises(VoiceNPCError, match="even number"):
        game.feed_audio(b"abc")
    with pytest.raises(VoiceNPCError, match="60 s"):
        game.feed_audio(bytes(2 * 16_000 * 61))
    with pytest.raises(VoiceNPCError, match="already waiting"):
        for _ in range(100):
            game.feed_text("Hello")


def test_the_sample_with_a_recording():
    with quick_models() as models:
        done = run("game_loop.py", spoken_file(), **models)
    assert done.returncode == 0 and "heard: How much" in done.stdout and "said: " in done.stdout
    assert float(done.stdout.split()[-2]) > 0.2
