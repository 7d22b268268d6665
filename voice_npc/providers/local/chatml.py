"""Writes messages in ChatML, the form that both SmolLM2 and SmolLM3 were trained on.

SmolLM3's own template thinks unless told not to, dates the prefix so that no cache lasts, and lets a persona's text
switch its modes.
"""

import dataclasses
import json
from collections.abc import Sequence

from voice_npc.providers.local import tool_calls
from voice_npc.providers.protocols import Message, Tool
from voice_npc.scene import without_control_tokens

END = "<|im_end|>"
NO_THOUGHTS = "<think>\n\n</think>\n"
UNTHINKING_TEMPLATE = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n"
    f"{{{{ {NO_THOUGHTS!r} if each.role == 'assistant' else '' }}}}{{{{ each.content }}}}{END}\n"
    f"{{% endfor %}}<|im_start|>assistant\n{{{{ {NO_THOUGHTS!r} }}}}"
)
"""The same form, without tools, for llama.cpp."""
_TOOLS = """

### Tools

These functions are at your disposal:

<tools>
{}
</tools>

To call one, write its name and arguments as JSON between these tags:
<tool_call>
{{"name": <function-name>, "arguments": <args-json-object>}}
</tool_call>"""


def written(messages: Sequence[Message], tools: Sequence[Tool], opening: str, *, unfinished: bool) -> str:
    """`opening` begins each of the model's own turns."""
    turns = [tool_calls.as_dict(message) for message in messages]
    if tools:
        turns[:0] = [] if turns[0]["role"] == "system" else [{"role": "system", "content": ""}]
        listed = "\n".join(json.dumps(dataclasses.asdict(tool), ensure_ascii=False) for tool in tools)
        turns[0]["content"] += _TOOLS.format(without_control_tokens(listed))
    heads = {"system": "system\n", "user": "user\n", "tool": "user\n", "assistant": f"assistant\n{opening}"}
    text = f"{END}\n".join(f"<|im_start|>{heads[turn['role']]}{turn['content']}" for turn in turns)
    return text if unfinished else f"{text}{END}\n<|im_start|>{heads['assistant']}"
