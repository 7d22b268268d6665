"""Writes messages in ChatML, the form that both SmolLM2 and SmolLM3 were trained on.

SmolLM3's own template thinks unless told not to, dates the prefix so that no cache lasts, and lets a persona's text
switch its modes. It is offered no tools: in character, it answers from its imagination rather than call one.
"""

from collections.abc import Sequence

from voice_npc.providers.local import tool_calls
from voice_npc.providers.protocols import Message

START, END = "<|im_start|>", "<|im_end|>"
NO_THOUGHTS = "<think>\n\n</think>\n"
UNTHINKING_TEMPLATE = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n"
    f"{{{{ {NO_THOUGHTS!r} if each.role == 'assistant' else '' }}}}{{{{ each.content }}}}{END}\n"
    f"{{% endfor %}}<|im_start|>assistant\n{{{{ {NO_THOUGHTS!r} }}}}"
)
"""The same form, for llama.cpp."""


def written(messages: Sequence[Message], opening: str, *, unfinished: bool) -> str:
    """`opening` begins each of the model's own turns."""
    turns = [tool_calls.as_dict(message) for message in messages]
    heads = {"system": "system\n", "user": "user\n", "tool": "user\n", "assistant": f"assistant\n{opening}"}
    text = f"{END}\n".join(f"{START}{heads[turn['role']]}{turn['content']}" for turn in turns)
    return text if unfinished else f"{text}{END}\n{START}{heads['assistant']}"
