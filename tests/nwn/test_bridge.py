"""Order, fairness and faults, through a real Redis."""

import asyncio
import json
import re

import pytest

from tests.support.bridge import Game, bridged, request
from tests.support.cloud import chat_server
from tests.support.commands import run, started, wait_for_text
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc.errors import ProviderError


class Parrot(ScriptedModel):
    """Repeats the last word that it was told, once `go` is set."""

    def __init__(self, capacity=3):
        super().__init__(lambda prompt: "none" if prompt.choices else re.findall(r"\w+", text_of(prompt))[-1])
        self.capacity, self.go, self.waiting, self.most = capacity, asyncio.Event(), 0, 0
        self.go.set()

    async def stream(self, prompt):
        self.waiting += 1
        self.most = max(self.most, self.waiting)
        try:
            await self.go.wait()
            async for piece in super().stream(prompt):
                yield piece
        finally:
            self.waiting -= 1

    async def hold(self, game, *requests):
        """The first is being thought about, and the rest wait."""
        self.go.clear()
        await game.send(requests[0])
        while not self.waiting:
            await asyncio.sleep(0.01)
        await game.send(*requests[1:], b"end")
        await game.redis.blpop("nwn_to_llm:rejected")


async def test_a_crowd_is_answered_in_order_three_at_a_time_and_never_mixed(server):
    sent = [request(f"Say p{player}x{line}", player=f"P{player}") for line in range(3) for player in range(30)]
    async with bridged(server.url, llm := Parrot(), grounding="free") as game:
        await llm.hold(game, *sent)
        async with asyncio.timeout(30):
            while llm.waiting < 3:
                await asyncio.sleep(0.01)
        llm.go.set()
        replies = await game.drained()
    assert {reply["id"]: reply["speech"] for reply in replies} == {each["id"]: each["message"][4:] for each in sent}
    for player in range(30):
        assert [each["speech"][-1] for each in replies if each["speech"].startswith(f"p{player}x")] == list("012")
    assert all(len(set(re.findall(r"p(\d+)x", text_of(prompt)))) == 1 for prompt in llm.prompts) and llm.most == 3
    assert {prompt.temperature for prompt in llm.prompts if not prompt.choices} == {0.2}


@pytest.mark.parametrize(("options", "invents"), [({}, False), ({"grounding": "free"}, True)])
async def test_a_creature_makes_things_up_only_if_the_bridge_lets_it(server, options, invents):
    async with bridged(server.url, ScriptedModel("That is King Harald."), **options) as game:
        assert ("Harald" in (await game.ask("Who rules here?"))["speech"]) == invents


async def test_pain_goes_before_chat_and_chat_before_sensing_and_stale_sensing_is_dropped(server):
    guard, dog = {"id": "guard", "object": "2"}, {"id": "dog", "object": "3"}
    sent = [
        request("First"),
        request(kind="sense", npc=dog),
        request(kind="sense", npc=dog),
        request("Second", player="Cass"),
        request(kind="pain", npc=guard),
    ]
    async with bridged(server.url, llm := Parrot(1)) as game:
        await llm.hold(game, *sent)
        llm.go.set()
        assert [reply["id"] for reply in await game.drained()] == [sent[index]["id"] for index in (0, 4, 3, 2)]


async def test_pain_interrupts_a_thought_which_is_taken_up_again(server):
    chat, pain = request("Say ale"), request(kind="pain", player="Orc")
    async with bridged(server.url, llm := Parrot(1)) as game:
        await llm.hold(game, chat, pain)
        await asyncio.sleep(0.05)
        llm.go.set()
        first, second = await game.drained()
    assert (first["id"], first["action"], first["action_target"], second["speech"]) == (
        pain["id"],
        "ATTACK",
        "Orc",
        "ale",
    )


async def test_a_flood_starves_nobody_and_its_excess_gets_the_busy_gesture(server):
    flood, other = [request(f"Line {number}") for number in range(120)], request("Hello", player="Cass")
    async with bridged(server.url, llm := Parrot(1)) as game:
        await llm.hold(game, *flood, other)
        llm.go.set()
        replies = await game.drained()
    assert len(replies) == 121 and sum(reply["emotion"] == "BUSY" for reply in replies) == 19
    assert [reply["id"] for reply in replies if reply["speech"]][1] == other["id"]


async def test_a_line_past_its_deadline_gets_the_busy_gesture_and_leaves_no_history(server):
    async with bridged(server.url, llm := Parrot(1), deadline_s=1) as game:
        await llm.hold(game, request("Say lost"), request(player="Cass"), request(kind="sense"))
        assert [(reply["speech"], reply["emotion"]) for reply in await game.drained()] == [("", "BUSY")] * 2
        llm.go.set()
        await game.ask("Say found")
    assert "lost" not in text_of(llm.prompts[0])


async def test_it_survives_the_model_and_redis_going_away(server):
    def model(prompt):
        if "fail" in prompt.messages[-1].content:
            raise ProviderError("The model is away.")
        return "Aye"

    async with bridged(server.url, llm := Parrot()) as game:
        await llm.hold(game, request("Say before"), request("Say during", player="Cass"))
        server.stop()
        llm.go.set()
        await asyncio.sleep(0.7)
        server.start()
        await game.redis.connection_pool.disconnect()
        assert sorted(reply["speech"] for reply in await game.drained()) == ["before", "during"]
        llm.reply = model
        assert (await game.ask(kind="pain", player="fail"))["action"] == "ATTACK"
        assert (await game.ask("fail"))["emotion"] == "BUSY" and (await game.ask("Well?"))["speech"] == "Aye"
    assert [error.split()[0] for error in game.errors[1:]] == ["Redis", "The"]


async def test_a_bridge_killed_mid_reply_loses_no_chat_and_answers_none_twice(server):
    game, sent = Game(server.url), [request(f"Line {number}", player=f"P{number % 7}") for number in range(80)]
    async with game.redis:
        with (
            chat_server("Aye.") as llm,
            started("nwn", "run", "--redis", server.url, "--llm", "openai", **llm) as process,
        ):
            wait_for_text("ready")
            await game.send(*sent)
            replies = await game.replies(5)
            process.kill()
            process.wait()
        assert await game.redis.llen("nwn_to_llm:taken")
    async with bridged(server.url, Parrot()) as game:
        replies += await game.drained()
    assert sorted(reply["id"] for reply in replies) == sorted(each["id"] for each in sent)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"\xff{", "Invalid JSON"),
        (b"[" * 5000, "Invalid JSON"),
        (b" " * 70_000, "the limit is 64,000"),
        (request(v=2), "v: Input should be 1"),
        (request(kind="shout"), "kind: "),
        (request(npc={"strategy": 9}), "npc.strategy"),
        (request(" "), "a chat has words"),
        (request(npc={"file": "../../secret.toml"}), "neither built in"),
    ],
    ids=range(8),
)
async def test_a_bad_message_is_set_aside_with_its_reason(server, message, reason):
    async with bridged(server.url, Parrot(), memory=False) as game:
        await game.send(message, request("Say next"))
        assert [reply["speech"] for reply in await game.drained()] == ["next"]
        assert reason in json.loads(await game.redis.lpop("nwn_to_llm:rejected"))["reason"]
    assert reason in game.errors[0]


def test_the_sample_chats_from_a_terminal(server):
    with chat_server("Aye.") as llm, started("nwn", "run", "--redis", server.url, "--llm", "openai", **llm):
        done = run("nwn_chat.py", server.url, stdin=b"Hello\n/bow\n/attack\n")
    assert done.returncode == 0 and done.stdout.count("Elrendur: Aye.") == 3 and "ATTACK" in done.stdout


@pytest.mark.parametrize("options", [("--redis", "hush"), ("--code-page", "utf-8"), ("--lore", "missing.md")])
def test_bad_options_are_refused(options):
    assert run("nwn", "run", *options).returncode == 2
