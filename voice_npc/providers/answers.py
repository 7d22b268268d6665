"""A model's answer as a whole, for what is read and not spoken."""

import dataclasses

from voice_npc.providers.protocols import LanguageModel, Prompt


async def whole_answer(llm: LanguageModel, prompt: Prompt) -> str:
    return "".join([piece async for piece in llm.stream(dataclasses.replace(prompt, whole=True))])


async def answer_with_odds(llm: LanguageModel, prompt: Prompt) -> tuple[str, dict[str, float]]:
    """The answer, and the probability of each of the prompt's choices. That is empty if the model cannot give it."""
    odds: dict[str, float] = {}
    return await whole_answer(llm, dataclasses.replace(prompt, report_odds=odds.update)), odds
