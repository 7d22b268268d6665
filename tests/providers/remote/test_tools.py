"""Actions and look-ups as each service's own tool calls."""

import asyncio
import enum
import json

import pytest

from voice_npc import Action, Scene, Visitor

SERVICES = [{"llm": "openai"}, {"llm": "claude"}, {"llm": "ollama"}, {"mode": "realtime"}]
everywhere = pytest.mark.parametrize("options", SERVICES, ids=lambda options: next(iter(options.values())))
SCENE = Scene(
    Visitor("v", certain=True),
    actions=(Action("open gate", "open the gate"), Action("go_to", "walk to {target}")),
    nearby=("Stool", "Fireplace"),
)


class Drink(enum.Enum):
    ALE = "ale"


async def shop(rig, **options):
    rig.cloud.ollama_model["capabilities"].append("tools")
    npc, rig.asked, rig.poured = await rig.start(**options), [], []

    @npc.lookup
    def stock(item: str) -> int:
        """How many of an item are in stock."""
        rig.asked.append(item)
        return 7171

    @npc.action
    def pour(drink: Drink, guest: Visitor, mugs: int = 1) -> None:
        """Pour the visitor a drink."""
        rig.poured.append((drink, guest.id, mugs))

    rig.probe.scene = SCENE
    return npc


def everything_sent(rig):
    return str([*rig.cloud.requests.values(), *(session.seen_by_responses for session in rig.cloud.sessions)])


@everywhere
def test_a_look_up_reaches_the_reply_aloud_and_in_text(on_cloud, options):
    @on_cloud
    async def _(rig):
        npc = await shop(rig, **options)
        calls = [("stock", '{"item": "arrow"}'), ("stock", '{"item": "bow"}')]
        rig.cloud.script += [("", calls), ("Plenty.", []), ("Let me see.", calls[:1]), ("Plenty.", [])]
        assert (await npc.ask("Any arrows?")).text == "Plenty." and "7171" in everything_sent(rig)
        rig.cloud.requests.clear()
        await npc.join(rig.probe)
        assert await rig.turn("any arrows?") == "Let me see. Plenty." and "7171" in everything_sent(rig)
        assert rig.asked == ["arrow", "bow", "arrow"] and not rig.errors
        assert rig.probe.of_type("said")[0].sources == ("lookup:stock",)


@everywhere
def test_a_call_stands_whatever_the_words_and_runs_only_once_they_are_said(on_cloud, options):
    @on_cloud
    async def _(rig):
        await (await shop(rig, **options)).join(rig.probe)
        rig.cloud.script.append(("No, I cannot stay sober either.", [("pour", '{"drink": "ale", "mugs": 2}')]))
        await rig.say("open the gate?")
        await rig.probe.until(lambda: rig.probe.audible)
        assert not rig.poured
        await rig.probe.settle()
        assert rig.poured == [(Drink.ALE, "v", 2)]
        assert await rig.turn("please open the gate?") == "Very well then."
        assert [event.action for event in rig.probe.of_type("acted")] == ["pour"] and not rig.errors


@everywhere
def test_an_interrupted_reply_does_nothing(on_cloud, options):
    @on_cloud
    async def _(rig):
        await (await shop(rig, **options)).join(rig.probe)
        rig.cloud.script.append(("Cats sat, dogs ran far. " * 6, [("pour", '{"drink": "ale"}')]))
        await rig.interrupt_long_reply()
        assert rig.probe.of_type("said")[0].interrupted and not rig.poured and not rig.probe.of_type("acted")


@everywhere
@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (("pour", '{"drink": "poison"}'), "drink"),
        (("go_to", '{"target": "Vault"}'), "target"),
        (("give_crown", "{}"), "not offered"),
    ],
)
def test_a_call_that_is_not_allowed_is_refused_and_can_be_put_right(on_cloud, options, call, problem):
    @on_cloud
    async def _(rig):
        npc = await shop(rig, **options)
        rig.cloud.script += [("", [call]), ("", [("go_to", '{"target": "stool"}')]), ("Coming.", [])]
        reply = await npc.ask("Sit down.", situation=SCENE)
        assert (reply.text, reply.action, reply.target) == ("Coming.", "go_to", "Stool")
        await npc.join(rig.probe)
        rig.cloud.script += [("", [call]), ("I cannot.", [])]
        assert await rig.turn("do it?") == "I cannot." and not rig.probe.of_type("acted") and not rig.poured
        assert len(rig.errors) == 1 and problem in rig.errors[0]


@pytest.mark.parametrize("arguments", ['{"drink": "al', "[1]", "null"])
def test_arguments_that_are_no_object_run_nothing(on_cloud, arguments):
    @on_cloud
    async def _(rig):
        npc = await shop(rig, llm="openai")
        rig.cloud.script.append(("Here.", [("pour", arguments)]))
        assert (await npc.ask("An ale.")).action is None and not rig.poured


def test_a_model_that_calls_for_ever_is_stopped(on_cloud):
    @on_cloud
    async def _(rig):
        await (await shop(rig, llm="openai")).join(rig.probe)
        rig.cloud.script += [("", [("stock", '{"item": "x"}')] * 20)] * 20
        assert "lost my thread" in await rig.turn("any?") and len(rig.asked) == 32 and len(rig.errors) == 1


def test_an_action_that_a_guard_stopped_is_not_done(on_cloud):
    @on_cloud
    async def _(rig):
        npc = await shop(rig, persona="shopkeeper_ada", llm="openai")
        rig.cloud.script.append(("The rope is free of charge. Take it.", [("pour", '{"drink": "ale"}')]))
        assert "5 silver" in (await npc.ask("Nice rope.")).text and not rig.poured


@pytest.mark.parametrize("how", ["refused", "fallback", "switched off"])
def test_without_tools_the_closed_questions_take_over(on_cloud, how):
    @on_cloud
    async def _(rig):
        rig.setenv("VOICE_NPC_TOOLS", "off" if how == "switched off" else "on")
        npc = await shop(
            rig, llm={"refused": "openai:gemma3", "fallback": "openai:gpt-0,openai:gemma3"}.get(how, "openai")
        )
        rig.cloud.script += [(text, []) for text in ('stock("rope")', "I have 7171.", "go_to", "Stool")]
        reply = await npc.ask("Any rope? Then sit.", situation=SCENE)
        assert (reply.text, reply.action, reply.target, rig.asked) == ("I have 7171.", "go_to", "Stool", ["rope"])


def test_tools_have_names_and_schemas_that_every_service_takes(on_cloud):
    @on_cloud
    async def _(rig):
        await (await shop(rig, llm="ollama")).ask("Hello.", situation=SCENE)
        tools = {each["function"]["name"]: each["function"] for each in rig.cloud.requests["ollama"][-1]["tools"]}
        assert list(tools) == ["open_gate", "go_to", "pour", "stock"] and "guest" not in json.dumps(tools)
        assert tools["pour"]["parameters"]["properties"]["drink"]["enum"] == ["ale"]
        assert tools["go_to"]["parameters"]["properties"]["target"]["enum"] == ["Stool", "Fireplace"]


@pytest.mark.parametrize(("parameters", "said"), [(3e9, "Your goat is called Thistle."), (70e9, "I don't know.")])
def test_only_a_small_model_on_ollama_gets_a_small_models_help(on_cloud, parameters, said):
    @on_cloud
    async def _(rig):
        rig.cloud.ollama_model["model_info"]["general.parameter_count"], rig.cloud.reply = parameters, "I don't know."
        npc = await rig.start(llm="ollama")
        lines = ("My goat is called Thistle.", "Is the road open?", "What's the name of my goat?")
        assert [(await npc.ask(line, speaker="Brin")).text for line in lines][-1] == said


def test_an_ollama_model_that_could_not_be_described_at_the_start_is_described_later(on_cloud):
    @on_cloud
    async def _(rig):
        described, rig.cloud.ollama_model = rig.cloud.ollama_model | {"capabilities": ["tools"]}, {}
        npc = await rig.start(llm="ollama")
        rig.cloud.ollama_model = described
        for _ in range(2):
            await npc.ask("Hello.", situation=SCENE)
        assert len(rig.cloud.requests["ollama"][-1]["tools"]) == 2


def test_two_hundred_speakers_fill_the_endpoints_slots_and_none_is_refused(on_cloud):
    @on_cloud
    async def _(rig):
        rig.cloud.delay_s, npc = 0.05, await rig.start(llm="openai", memory=False)
        replies = await asyncio.gather(*(npc.ask("Hello", speaker=f"P{number}") for number in range(200)))
        assert {reply.text for reply in replies} == {"Very well then."} and rig.cloud.most_at_once == 3
