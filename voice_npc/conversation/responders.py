"""The cascade and echo modes: how a reply's words are found."""

import contextlib
import dataclasses
import functools
from collections.abc import AsyncGenerator

from voice_npc.conversation.reply import SpokenReply
from voice_npc.conversation.voice import Voice, whole
from voice_npc.errors import ProviderError, blame
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers.protocols import LanguageModel, Prompt
from voice_npc.scene import Scene


class EchoResponder:
    """Says the reply's own text."""

    def __init__(self, voice: Voice) -> None:
        self._voice = voice

    async def prepare(self, text: str, scene: Scene) -> None:
        """There is no prompt to warm."""

    async def respond(self, reply: SpokenReply) -> None:
        await self._voice.speak(whole(reply.text), reply)


class CascadeResponder:
    """Asks the persona engine and a language model what to say."""

    def __init__(self, engine: PersonaEngine, llm: LanguageModel, voice: Voice) -> None:
        self._engine, self._llm, self._voice = engine, llm, voice

    async def prepare(self, text: str, scene: Scene) -> None:
        await self._llm.prepare(self._engine.draft(text, scene).prompt)

    async def respond(self, reply: SpokenReply) -> None:
        if reply.scripted:
            reply.commit = functools.partial(self._engine.commit_line, reply.scene.speaker)
            await self._voice.speak(whole(reply.text), reply)
            return
        draft = self._engine.draft(reply.text, reply.scene)
        reply.commit = functools.partial(self._engine.commit, draft)
        prompt = dataclasses.replace(draft.prompt, is_live=reply.live.is_set)
        with blame("llm"):
            try:
                speech = await self._voice.speak(self._written(prompt, reply), reply)
            except ProviderError as fault:
                if not fault.in_mid_stream or reply.first_text is not None:
                    raise
                # Cut before a word was spoken, so nobody need know.
                speech = await self._voice.speak(self._written(prompt, reply), reply)
            reply.action = await self._engine.choose_action(draft, speech, self._llm)

    async def _written(self, prompt: Prompt, reply: SpokenReply) -> AsyncGenerator[str, None]:
        async with contextlib.aclosing(self._llm.stream(prompt)) as stream:
            async for text in stream:
                yield text
                await reply.worthwhile.wait()
