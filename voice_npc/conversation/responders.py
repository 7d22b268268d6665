"""The cascade and echo modes: how a reply's words are found."""

import functools

from voice_npc.conversation.output.reply import SpokenReply
from voice_npc.conversation.output.synthesiser import ReplySynthesiser
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.errors import ProviderError
from voice_npc.providers.failover import FailoverChat
from voice_npc.scene import Scene


class EchoResponder:
    """Says the reply's own text."""

    def __init__(self, synthesiser: ReplySynthesiser) -> None:
        self._synthesiser = synthesiser

    async def prepare(self, text: str, scene: Scene) -> None:
        """There is no prompt to warm."""

    def forget(self, text: str) -> None:
        """Nothing is kept."""

    async def respond(self, reply: SpokenReply) -> None:
        await self._synthesiser.say(reply.text, reply)


class CascadeResponder:
    """Asks the turn runner what to say."""

    def __init__(self, runner: TurnRunner, llm: FailoverChat, synthesiser: ReplySynthesiser) -> None:
        self._runner, self._llm, self._synthesiser = runner, llm, synthesiser

    async def prepare(self, text: str, scene: Scene) -> None:
        await self._runner.prepare(text, scene, self._llm)

    def forget(self, text: str) -> None:
        """Only a commit keeps anything."""

    async def respond(self, reply: SpokenReply) -> None:
        runner = self._runner
        if reply.scripted and reply.text:
            reply.commit = functools.partial(runner.commit_line, reply.scene.speaker)
            return await self._synthesiser.say(reply.text, reply)
        turn = reply.turn = await runner.draft(reply.text, reply.scene, self._llm, reply.audience, is_cue=reply.is_cue)
        reply.commit = functools.partial(runner.commit, turn)
        try:
            await self._synthesiser.speak(turn.phrases(), reply)
        except ProviderError as fault:
            if not fault.in_mid_stream or reply.first_text is not None:
                raise
            await self._synthesiser.speak(turn.phrases(), reply)  # cut before a word was spoken, so nobody need know
        reply.deciding = runner.decisions.start(runner.decide(turn, background=True))
