"""A model's answer as a whole, for what is read and not spoken."""

import dataclasses

from voice_npc.providers.protocols import LanguageModel, Prompt


async def whole_answer(llm: LanguageModel, prompt: Prompt) -> str:
    return "".join([piece async for piece in llm.stream(dataclasses.replace(prompt, whole=True))])
