"""A model's answer as a whole, for what is read and not spoken."""

from voice_npc.providers.protocols import LanguageModel, Prompt


def after_reasoning(answer: str) -> str:
    return answer.rpartition("</think>")[2]


async def whole_answer(llm: LanguageModel, prompt: Prompt) -> str:
    return after_reasoning("".join([piece async for piece in llm.stream(prompt)]))
