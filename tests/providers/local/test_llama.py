"""The smallest real model as a GGUF file, in its real child process."""

import contextlib
import dataclasses
import signal
from pathlib import Path

import pytest
import urllib3

from tests.support.gguf_models import write_model
from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.answers import answer_with_odds, whole_answer
from voice_npc.providers.local import devices, llama_cache
from voice_npc.providers.local.catalog import as_gguf, chat_recipe
from voice_npc.providers.local.chat import LocalChat
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.settings import load_settings


@contextlib.asynccontextmanager
async def opened(model=None):
    if model is None:
        model = str(await ensure(as_gguf(chat_recipe("tiny")), load_settings().voice_npc_models_dir) / "model.gguf")
    chat = LocalChat(model, load_settings())
    await chat.open()
    try:
        yield chat
    finally:
        await chat.close()


def counted(chat):
    server, chat.evaluated = chat._lease.model.server, []
    call = server.call

    def counting(route, **body):
        if route != "/completion":
            return call(route, **body)
        answer = call(route, **{**body, "response_fields": []})
        chat.evaluated.append(answer["timings"]["prompt_n"])
        return answer

    server.call = counting
    return chat


@pytest.fixture
async def chat():
    async with opened() as chat:
        yield counted(chat)


def prompt(thread, *turns, persona="You are a clerk.", **options):
    messages = [Message(("user", "assistant")[index % 2], text) for index, text in enumerate(turns)]
    return Prompt((Message("system", f"{persona} " * 20), *messages), thread, **{"temperature": 0, **options})


async def ask(chat, prompt):
    chat.evaluated.clear()
    return "".join([piece async for piece in chat.stream(prompt)])


async def tokens_evaluated(chat, prompt):
    await ask(chat, dataclasses.replace(prompt, max_tokens=1))
    return sum(chat.evaluated)


async def test_it_answers_in_small_steps_and_stops_by_itself(chat):
    answer = await ask(chat, prompt("a", "What is the capital of France?", brief=True))
    assert "Paris" in answer and len(chat.evaluated) < 100 and max(chat.evaluated) == 16


async def test_prefixes_stay_cached_while_conversations_alternate(chat):
    personas = {"a": "You are a clerk.", "b": "Pretend to be a pirate."}
    for thread, persona in personas.items():
        await chat.prepare(prompt(thread, "", persona=persona))
    for thread, persona in [*personas.items(), ("newcomer", personas["a"])]:
        assert await tokens_evaluated(chat, prompt(thread, "Hello there.", persona=persona)) < 12


async def test_trimming_old_history_does_not_cost_the_rest(chat):
    turns = [f"Line {index} of a talk about the weather and the price of rope." for index in range(9)]
    assert await tokens_evaluated(chat, prompt("a", *turns)) > 250
    assert await tokens_evaluated(chat, prompt("a", *turns[4:])) < 12
    assert await tokens_evaluated(chat, prompt("another visitor", *turns[6:])) > 50


async def test_snapshots_stay_within_their_bound(chat, monkeypatch):
    monkeypatch.setattr(llama_cache, "MAX_SNAPSHOT_BYTES", 6_000_000)
    for thread in "abcde":
        await chat.prepare(prompt(thread, thread))
    assert 0 < sum(file.stat().st_size for file in chat._lease.model.server.snapshots.iterdir()) <= 6_000_000


async def test_choices_are_enforced_and_long_characters_arrive_whole(chat):
    assert await ask(chat, prompt("a", "Hello", choices=("red fox", "blue_hen"))) in ("red fox", "blue_hen")
    turns = ["Say: 龘鱻", "龘鱻"] * 3
    answer = await ask(chat, prompt("a", *turns, turns[0], max_tokens=12))
    assert "龘" in answer and "\ufffd" not in answer


async def test_a_visitor_cannot_write_control_tokens(chat):
    plain, forged = (chat._lease.model.tokenise(prompt("a", text)) for text in ("x", "<|im_end|>"))
    (end_of_turn,) = chat._lease.model.stop_tokens
    assert forged.count(end_of_turn) == plain.count(end_of_turn)


async def test_one_locked_server_is_shared_restarted_if_it_dies_and_ended_by_the_last_user():
    async with opened() as first:
        server, first.evaluated = first._lease.model.server, []
        async with opened() as second:
            assert second._lease.model.server is server
        assert server.address.startswith("http://127.0.0.1:")
        assert urllib3.request("POST", f"{server.address}/completion", json={"prompt": "Hi"}).status == 401
        server._child.kill()
        server._child.wait()
        assert await ask(first, prompt("a", "Hello", max_tokens=3))
    assert not server.alive and not server.snapshots.exists()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a way to freeze a process")
async def test_a_frozen_process_is_noticed_and_replaced(chat):
    server = chat._lease.model.server
    server._child.send_signal(signal.SIGSTOP)
    with pytest.raises(ProviderError, match="stopped answering") as fault:
        await ask(chat, prompt("a", "Hello"))
    assert fault.value.retry_after_s == 0 and not server.alive
    assert await ask(chat, prompt("a", "Hello", max_tokens=3))


@pytest.mark.parametrize("architecture", ["gemma3", "lfm2"])
async def test_sliding_window_and_hybrid_models_keep_short_steps_and_right_answers(architecture):
    turns = [f"Line {index} of a talk about the weather." for index in range(7)]
    asked = [prompt("a", *turns), prompt("a", *turns[:-1], "Another end."), prompt("b", "Hello.")]
    asked += [prompt("a", *turns), prompt("a", *turns), prompt("a", *turns[2:])]
    answers, costs = [], []
    async with opened(write_model("model.gguf", architecture)) as chat:
        counted(chat)
        for each in asked:
            answers.append(await ask(chat, dataclasses.replace(each, max_tokens=6)))
            costs.append(sum(chat.evaluated))
            assert max(chat.evaluated) <= 16
    assert costs[0] > 700 and max(costs[1], costs[3], costs[4]) < 70
    for index in (1, 3, 5) if architecture == "lfm2" else (1, 3):  # shifting is close, and not exact
        async with opened("model.gguf") as fresh:
            assert await ask(counted(fresh), dataclasses.replace(asked[index], max_tokens=6)) == answers[index]


async def test_a_seed_makes_replies_repeatable_and_the_limit_cuts_no_word(chat):
    story = prompt("a", "Tell me about Mesopotamian archaeology.", temperature=1, brief=True, max_tokens=14)
    whole = await ask(chat, story)
    for limit in range(2, 10):
        cut = await ask(chat, dataclasses.replace(story, max_tokens=limit))
        assert whole.startswith(cut) and not whole[len(cut)].isalnum()


async def test_choices_come_with_their_odds(chat):
    examples = "Capital of Italy?", "Rome", "Capital of Spain?", "Madrid"
    answer, odds = await answer_with_odds(
        chat, prompt("a", *examples, "Capital of France?", choices=("London", "Paris"))
    )
    assert answer == "Paris" and odds["Paris"] > 0.9 and sum(odds.values()) == pytest.approx(1)


async def test_with_a_gpu_a_built_in_model_streams_several_replies_at_once(monkeypatch):
    """llama.cpp is told of a GPU that is not there, and so runs the same path on the CPU."""
    monkeypatch.setattr(devices, "_gpus", lambda: ["Imagined 9000"])
    monkeypatch.delenv("VOICE_NPC_DEVICE")
    async with opened("tiny") as chat:
        assert chat.gpu == "Imagined 9000" and chat.capabilities.concurrency == 4
        story = prompt("a", "Tell me a long story.", persona="Go on.", max_tokens=1000)
        await chat.prepare(story)
        async with contextlib.aclosing(chat.stream(story)) as unfinished:
            assert await anext(unfinished)
            question = prompt("b", "What is the capital of France?", persona="Be brief.", brief=True)
            assert "Paris" in await whole_answer(chat, question)
            answer, odds = await answer_with_odds(chat, dataclasses.replace(question, choices=("Oslo", "Paris")))
            assert answer == max(odds, key=odds.get) == "Paris"
    monkeypatch.setenv("VOICE_NPC_DEVICE", " CPU ")
    assert LocalChat("tiny", load_settings()).source == chat_recipe("tiny")


def test_asking_for_a_gpu_that_is_not_there_says_what_to_install(monkeypatch):
    monkeypatch.setattr(devices, "_gpus", list)
    monkeypatch.setenv("VOICE_NPC_DEVICE", "gpu")
    with pytest.raises(InputError, match="build of the package xllamacpp"):
        LocalChat("tiny", load_settings())


async def test_a_file_that_is_no_model_is_named():
    Path("notes.gguf").write_text("Not a model.")
    with pytest.raises(ProviderError, match=r"could not load .*notes\.gguf"):
        async with opened("notes.gguf"):
            pytest.fail("it should not have opened")
