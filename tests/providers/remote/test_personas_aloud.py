"""Phases, roles, actions and a change of persona by voice, in the cascade and in realtime mode."""

import pytest

from tests.support.stand_ins import ScriptedModel
from voice_npc import Action, Scene, Visitor

both_modes = pytest.mark.parametrize("mode", [{}, {"mode": "realtime"}], ids=["cascade", "realtime"])


@both_modes
def test_the_coach_waits_out_a_three_minute_answer_with_three_second_pauses(on_cloud, mode):
    @on_cloud
    async def _(rig):
        await rig.join(persona="scenario_coach", **mode)
        await rig.probe.settle()
        for answer in ("Dana.", "a pitch.", "an investor.", "hard.", "my nerves.", "yes."):
            assert await rig.turn(answer)
        began = await rig.say(*["we sold twelve hives in our first year.", 3.0] * 35, "that is all.")
        await rig.probe.settle(5)
        assert not rig.probe.audible_between(began + 0.1, began + 175) and rig.probe.audible_between(began + 175)
        assert " ".join(rig.probe.texts("heard")).count("twelve hives") == 35
        stop_ends = await rig.say("stop the roleplay.") + 0.75
        await rig.probe.settle()
        assert rig.probe.audible_between(stop_ends)[0] < stop_ends + 1.5
        assert "hard facts" in rig.probe.texts("said")[-1]
        await rig.turn("no thanks.")
        assert [event.phase for event in rig.probe.of_type("phase")] == [
            "gathering",
            "roleplay",
            "feedback",
            "complete",
        ]
        assert not rig.errors


@both_modes
def test_an_action_follows_the_speech(on_cloud, mode):
    @on_cloud
    async def _(rig):
        rig.cloud.written = "open_gate"
        llm = ScriptedModel(lambda prompt: "open_gate" if prompt.choices else "Very well then.")
        await rig.join(**(mode or {"llm": llm}))
        rig.probe.scene = Scene(Visitor("v", certain=True), actions=(Action("open_gate", "open the gate"),))
        assert await rig.turn("let me in.") == "Very well then."
        assert [event.action for event in rig.probe.of_type("acted")] == ["open_gate"] and not rig.errors


def test_in_realtime_mode_prices_and_the_filter_hold_and_text_works(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.reply = rig.cloud.written = "Damn. The rope is one silver."
        await rig.join(persona="shopkeeper_ada", mode="realtime")
        assert await rig.turn("how much is the rope?") == "Damn. For the rope, 5 silver."
        rig.npc.filter(lambda sentence: None if "Damn" in sentence else sentence)
        rig.cloud.reply = rig.cloud.written = "Damn. Hello."
        assert await rig.turn("good day.") == (await rig.npc.ask("Good day.")).text == "Hello."


def test_set_persona_changes_the_voice(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(tts="deepgram")
        await rig.turn("hello?")
        await rig.npc.set_persona("hype_goblin")
        assert await rig.turn("hello?")
        assert [query["model"] for query in rig.cloud.requests["speak"]] == ["aura-2-apollo-en", "aura-2-aurora-en"]
