"""The cascade and echo modes: how a reply's words are found."""

import functools

from voice_npc.conversation.mind import Mind
from voice_npc.conversation.reply import SpokenReply
from voice_npc.conversation.voice import Voice
from voice_npc.errors import ProviderError, blame
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Scene


class EchoResponder:
    """Says the reply's own text."""

    def __init__(self, voice: Voice) -> None:
        self._voice = voice

    async def prepare(self, text: str, scene: Scene) -> None:
        """There is no prompt to warm."""

    def forget(self, text: str) -> None:
        """Nothing is kept."""

    async def respond(self, reply: SpokenReply) -> None:
        await self._voice.say(reply.text, reply)


class CascadeResponder:
    """Asks the persona engine and a language model what to say."""

    def __init__(self, mind: Mind, llm: LanguageModel, voice: Voice) -> None:
        self._mind, self._llm, self._voice = mind, llm, voice

    async def prepare(self, text: str, scene: Scene) -> None:
        await self._mind.prepare(text, scene, self._llm)

    def forget(self, text: str) -> None:
        """Only a commit keeps anything."""

    async def respond(self, reply: SpokenReply) -> None:
        if reply.scripted and reply.text:
            reply.commit = functools.partial(self._mind.commit_line, reply.scene.speaker)
            await self._voice.say(reply.text, reply)
            return
        draft = await self._mind.draft(reply.text, reply.scene, is_cue=reply.is_cue)
        speech = self._mind.speech(reply.audience)
        reply.commit = functools.partial(self._mind.commit, draft)
        with blame("llm"):
            try:
                words = await self._voice.speak(speech.reply(draft, self._llm), reply)
            except ProviderError as fault:
                if not fault.in_mid_stream or reply.first_text is not None:
                    raise
                # Cut before a word was spoken, so nobody need know.
                words = await self._voice.speak(speech.reply(draft, self._llm), reply)
        reply.decision = await self._mind.decide(draft, words, speech, self._llm)
