"""Replies that are malformed, endless, cut off or full of reasoning, from the fake services."""

import asyncio
from pathlib import Path

import pytest

from voice_npc.errors import InputError, ProviderError
from voice_npc.personas.files import load_persona
from voice_npc.providers import registry
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.context import Context
from voice_npc.providers.defaults import NIM_CHAT
from voice_npc.providers.protocols import Message, Prompt
from voice_npc.settings import load_settings

CHATS = ["openai", "claude", "ollama"]


def test_content_in_parts_is_read_without_its_thinking(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(llm="openai")
        rig.cloud.faults["openai"].append("parts")
        assert await rig.turn("hello?") == "Very well then." and not rig.errors


@pytest.mark.parametrize("llm", CHATS)
def test_bytes_that_are_no_text_cost_one_try(on_cloud, llm):
    @on_cloud
    async def _(rig):
        await rig.join(llm=llm)
        rig.cloud.faults[llm].extend(["bytes"] * 3)
        assert await rig.turn("hello?") == load_persona("assistant").fault_line and len(rig.errors) == 1
        assert await rig.turn("again?") == "Very well then."


@pytest.mark.parametrize("llm", CHATS)
@pytest.mark.parametrize(("fault", "message", "limit_s"), [("spaces", "sent nothing", 21), ("endless", "still", 61)])
def test_a_reply_that_never_ends_is_given_up(on_cloud, llm, fault, message, limit_s):
    @on_cloud
    async def _(rig):
        npc, clock = await rig.start(llm=llm), asyncio.get_running_loop().time
        rig.cloud.faults[llm].append(fault)
        began = clock()
        with pytest.raises(ProviderError, match=message):
            await npc.ask("Hello")
        assert clock() - began < limit_s
        assert (await npc.ask("Hello")).text == "Very well then."


@pytest.mark.parametrize("llm", CHATS)
def test_a_word_that_the_limit_cut_is_not_said(on_cloud, llm):
    @on_cloud
    async def _(rig):
        await rig.join(llm=llm)
        rig.cloud.reply = "It is near. Take the nor"
        rig.cloud.faults[llm].append("length")
        assert await rig.turn("where?") == "It is near. Take the"


@pytest.mark.parametrize(("llm", "requests"), [("openai:qwen3", 3), ("openai:gpt-oss-20b", 4), ("nim", 2)])
def test_a_model_that_thinks_is_told_not_to_or_given_room(on_cloud, llm, requests):
    @on_cloud
    async def _(rig):
        npc = await rig.start(llm=llm)
        assert [(await npc.ask("Hello")).text for _ in range(2)] == ["Very well then."] * 2
        assert len(rig.cloud.requests["openai"]) <= requests + 1  # one for a switch that the server refuses


def test_a_reply_of_nothing_but_reasoning_is_an_error_and_the_fallback_answers(on_cloud, monkeypatch):
    monkeypatch.setattr("tests.support.cloud.chat.REASONING_TOKENS", 10_000)

    @on_cloud
    async def _(rig):
        await rig.join(llm="openai:gpt-oss-20b,claude")
        assert await rig.turn("hello?") == "Very well then."
        assert len(rig.errors) == 1 and "whole reply on reasoning" in rig.errors[0]


@pytest.mark.parametrize(
    "reply",
    [
        "Keep it short.</think>Two coppers.",
        "<think>\nA price. Be brief.\n</think>\n\nTwo coppers.",
        "[THINK]A price. Be brief.[/THINK]Two coppers.",
        "<|channel|>analysis<|message|>Be brief.<|end|><|start|>assistant<|channel|>final<|message|>Two coppers.",
        "analysisWe need a price. Be brief.assistantfinalTwo coppers.",
    ],
)
def test_reasoning_is_never_spoken(on_cloud, reply):
    @on_cloud
    async def _(rig):
        await rig.join(llm="openai:llama3.2")
        rig.cloud.reply = reply
        assert [await rig.turn("how much?") for _ in range(2)] == ["Two coppers."] * 2


def test_first_requests_at_once_all_get_past_a_refused_parameter(on_cloud):
    @on_cloud
    async def _(rig):
        llm = registry.create("llm", "openai:gpt-6-astra", Context(load_settings()))
        await llm.open()
        rig.stack.push_async_callback(llm.close)
        answers = await asyncio.gather(*(whole_answer(llm, Prompt((Message("user", "Hello"),))) for _ in range(3)))
        assert answers == ["Very well then."] * 3


def test_an_extra_body_is_sent_and_one_that_is_no_object_is_refused(on_cloud):
    @on_cloud
    async def _(rig):
        rig.setenv("OPENAI_EXTRA_BODY", '{"top_p": 0.5, "temperature": 0.1}')
        await (await rig.start(llm="openai")).ask("Hello")
        assert rig.cloud.requests["openai"][0].items() >= {"top_p": 0.5, "temperature": 0.1}.items()
        rig.setenv("OPENAI_EXTRA_BODY", "top_p=0.5")
        with pytest.raises(InputError, match="OPENAI_EXTRA_BODY must be a JSON object"):
            await rig.start(llm="openai")


def test_a_withdrawn_model_lists_those_on_offer(on_cloud):
    @on_cloud
    async def _(rig):
        npc = await rig.start(llm="nim:meta/llama-3.1-8b-instruct")
        with pytest.raises(ProviderError, match=f"withdrawn .* It offers: .*{NIM_CHAT}"):
            await npc.ask("Hello")


def test_an_empty_greeting_is_not_sent_as_a_message(on_cloud):
    @on_cloud
    async def _(rig):
        Path("mute.toml").write_text('name = "Ned"\ndescription = "A guard."\ngreeting = ""')
        await (await rig.start("mute.toml", llm="claude")).ask("Hello")
        assert [message["role"] for message in rig.cloud.requests["claude"][0]["messages"]] == ["user"]
