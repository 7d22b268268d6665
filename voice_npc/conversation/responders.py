"""The cascade and echo modes: how text becomes a spoken reply."""

import asyncio
import contextlib
import dataclasses
import functools
from collections.abc import AsyncGenerator, Iterator

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.audio.resampler import Resampler
from voice_npc.conversation.phrases import spoken_phrases
from voice_npc.conversation.reply import SpokenReply
from voice_npc.errors import ProviderError
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers.protocols import LanguageModel, TextToSpeech
from voice_npc.scene import Scene

_MAX_QUEUED_S = 30.0


@contextlib.contextmanager
def _blame(stage: str) -> Iterator[None]:
    try:
        yield
    except ProviderError as error:
        error.source = error.source or stage
        raise


async def _whole(text: str) -> AsyncGenerator[str, None]:
    yield text


async def _until_worthwhile(stream: AsyncGenerator[str, None], reply: SpokenReply) -> AsyncGenerator[str, None]:
    async with contextlib.aclosing(stream):
        async for text in stream:
            yield text
            await reply.worthwhile.wait()


class EchoResponder:
    """Says the reply's own text."""

    def __init__(self, engine: PersonaEngine, tts: TextToSpeech) -> None:
        self._engine, self._tts = engine, tts

    async def prepare(self, text: str, scene: Scene) -> None:
        """There is no prompt to warm."""

    async def respond(self, reply: SpokenReply) -> None:
        await self.speak(_whole(reply.text), reply)

    async def speak(self, stream: AsyncGenerator[str, None], reply: SpokenReply) -> str:
        """Synthesises each phrase as soon as it is written, while those before it play. Returns all the words."""
        playout, spoken = reply.playout, []
        phrases = spoken_phrases(stream, self._engine.persona.name, lambda: playout.queued_s)
        async with contextlib.aclosing(phrases):
            async for phrase in phrases:
                reply.note_text()
                with _blame("tts"):
                    await self._synthesise(phrase, reply)
                spoken.append(phrase)
                while playout.queued_s > _MAX_QUEUED_S:  # noqa: ASYNC110
                    await asyncio.sleep(1)
        playout.finish()
        return " ".join(spoken)

    async def _synthesise(self, phrase: str, reply: SpokenReply) -> None:
        resampler: Resampler | None = None
        reply.playout.begin_phrase(phrase)
        async with contextlib.aclosing(self._tts.speak(phrase, self._engine.persona.voice)) as clips:
            async for clip in clips:
                resampler = resampler or Resampler(clip.rate_hz, SAMPLE_RATE_HZ)
                # In half-second pieces with a breath between, so that a long clip cannot make the pacer late.
                for start in range(0, len(clip.samples), clip.rate_hz // 2):
                    reply.playout.add(resampler.push(clip.samples[start : start + clip.rate_hz // 2]))
                    reply.note_audio()
                    await asyncio.sleep(0)
        if resampler:
            reply.playout.add(resampler.flush())
        reply.playout.end_phrase()


class CascadeResponder:
    """Asks the persona engine and a language model what to say."""

    def __init__(self, engine: PersonaEngine, llm: LanguageModel, tts: TextToSpeech) -> None:
        self._engine, self._llm = engine, llm
        self._voice = EchoResponder(engine, tts)

    async def prepare(self, text: str, scene: Scene) -> None:
        await self._llm.prepare(self._engine.draft(text, scene).prompt)

    async def respond(self, reply: SpokenReply) -> None:
        if reply.scripted:
            reply.commit = functools.partial(self._engine.commit_line, reply.scene.speaker)
            return await self._voice.respond(reply)
        draft = self._engine.draft(reply.text, reply.scene)
        reply.commit = functools.partial(self._engine.commit, draft)
        stream = self._llm.stream(dataclasses.replace(draft.prompt, is_live=lambda: reply.live))
        with _blame("llm"):
            speech = await self._voice.speak(_until_worthwhile(stream, reply), reply)
            reply.action = await self._engine.choose_action(draft, speech, self._llm)
