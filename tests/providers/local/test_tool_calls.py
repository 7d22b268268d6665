import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tests.providers.local.test_llama import opened
from tests.support.gguf_models import write_model
from tests.support.virtual_time import run_virtual
from voice_npc.providers.local.tool_calls import speech_before_calls
from voice_npc.providers.protocols import Message, Prompt, Tool, ToolCall

TEMPLATE = """{% if tools %}Call these in <tool_call> tags: {{ tools | tojson }}{% endif %}
{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}<assistant>"""


@given(st.text("ab <>_to", max_size=20), st.lists(st.text(max_size=8), max_size=3), st.lists(st.integers(0, 150)))
def test_speech_and_calls_come_apart_however_the_stream_is_cut(speech, items, cuts):
    calls = [{"name": "stock", "arguments": {"item": item}} for item in items]
    text, reports = f"{speech}." + "".join(f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls), []

    async def pieces():
        for start, end in pairwise([0, *sorted(cuts), None]):
            yield text[start:end]

    async def read():
        return "".join([each async for each in speech_before_calls(pieces(), Prompt((), report_calls=reports.append))])

    assert run_virtual(read()) == f"{speech}."
    assert [{"name": call.name, "arguments": json.loads(call.arguments)} for call in reports[0]] == calls


async def test_a_model_whose_template_has_tools_declares_them_and_is_shown_them():
    async with opened(write_model("plain.gguf", "gemma3")) as chat:
        assert chat.capabilities.small and not chat.capabilities.tools
    call, tool = ToolCall("", "stock", '{"item": "rope"}'), Tool("stock", "how many", {"type": "object"})
    messages = Message("user", "Rope?"), Message("assistant", "", calls=(call,)), Message("tool", "7", calls=(call,))
    async with opened(write_model("tools.gguf", "gemma3", TEMPLATE)) as chat:
        shown = chat._lease.model.text_of(chat._lease.model.tokenise(Prompt(messages, tools=(tool,)))).replace("▁", " ")
        assert chat.capabilities.tools
    assert all(each in shown for each in ("how many", '"arguments": {"item": "rope"}', "<tool>7"))
