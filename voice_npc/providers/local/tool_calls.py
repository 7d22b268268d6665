"""Tool calls as SmolLM3, Qwen and Hermes write them: a JSON object between `<tool_call>` tags."""

import contextlib
import json
import re
from collections.abc import AsyncGenerator

import json_repair

from voice_npc.providers.protocols import Message, Prompt, ToolCall
from voice_npc.scene import without_control_tokens

_OPENS = "<tool_call>"


def is_in(template: str) -> bool:
    """Some templates have the same tags around XML."""
    return _OPENS in template and "<function=" not in template


def as_dict(message: Message) -> dict[str, str]:
    """Calls are written into the text, since not every template that asks for them shows them again."""
    calls = message.calls if message.role == "assistant" else ()
    written = (f'{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}' for call in calls)
    tagged = "".join(f"{_OPENS}\n{without_control_tokens(each)}\n</tool_call>" for each in written)
    return {"role": message.role, "content": without_control_tokens(message.content) + tagged}


async def speech_before_calls(pieces: AsyncGenerator[str, None], prompt: Prompt) -> AsyncGenerator[str, None]:
    held = ""
    async with contextlib.aclosing(pieces):
        async for piece in pieces:
            held += piece
            while held and not _OPENS.startswith(held[: len(_OPENS)]):
                speech, mark, rest = held[1:].partition("<")
                yield held[0] + speech
                held = mark + rest
    found = [json_repair.loads(text) for text in re.findall(rf"{_OPENS}(.*?)(?:</tool_call>|$)", held, re.DOTALL)]
    calls = [each if isinstance(each, dict) else {} for each in found]
    prompt.report_calls(
        [ToolCall("", str(each.get("name")), json.dumps(each.get("arguments") or {})) for each in calls]
    )
