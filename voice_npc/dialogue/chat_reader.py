"""Has the chat model itself do the reading model's work. One of three billion parameters is surer, and reads more
languages, but takes ten times as long."""

from dataclasses import dataclass

from voice_npc.dialogue.judge import Judge
from voice_npc.dialogue.questions import ANSWERED, BORNE_OUT, Question, quoted


@dataclass(frozen=True)
class ChatReader:
    judge: Judge

    async def answers(self, text: str, question: str) -> float | None:
        """None if the model cannot say."""
        return await self._odds(ANSWERED, quoted(question, f"{quoted(text, 'Text:')} Question:"))

    async def bears_out(self, text: str, statement: str) -> float | None:
        return await self._odds(BORNE_OUT, quoted(statement, f"{quoted(text, 'Text:')} Claim:"))

    async def _odds(self, question: Question, case: str) -> float | None:
        verdict = await self.judge.ask(question, case)
        return verdict.odds.get("yes", 0) if verdict and verdict.odds else None
