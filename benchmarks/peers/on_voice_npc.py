"""Our adapter: a SmartNPC on a game's transport, with its own voice detection and turn-taking."""

import asyncio
import contextlib

import harness
import numpy as np

from voice_npc import GameTransport, SmartNPC
from voice_npc.audio import from_pcm16
from voice_npc.providers.protocols import Clip, MaybeEnded, Started, TurnEnded


async def start(caller):
    class Provider:
        async def open(self, *_):
            """There is nothing to load."""

        close = prepare = open

    class Recogniser(Provider):
        text, is_open = "", False

        def listen(self, report, names):
            self.report, caller.on_final = report, self.announce
            return self

        def feed(self, frame):
            if frame.in_speech and not self.is_open:
                self.is_open = True
                self.report(Started())

        async def announce(self, text):
            self.text = text
            self.report(MaybeEnded(text))

        def end_turn(self):
            self.report(TurnEnded(self.text))
            self.text, self.is_open = "", False

        async def run(self):
            await asyncio.Event().wait()

    class Model(Provider):
        def stream(self, prompt):
            return caller.tokens()

    class Speaker(Provider):
        async def speak(self, text, voice):
            yield Clip(from_pcm16(np.frombuffer(caller.speak(text), "<i2")), harness.OUT_RATE)

    class Line(GameTransport):
        def write(self, outbound):
            if outbound.audio is not None:
                caller.mark("audio")

    async def hear(pcm):
        line.feed_audio(pcm)

    stack, line, caller.on_audio = contextlib.AsyncExitStack(), Line(harness.IN_RATE), hear
    npc = SmartNPC("assistant", stt=Recogniser(), llm=Model(), tts=Speaker(), memory=False)
    await (await stack.enter_async_context(npc)).join(line)
    return stack.aclose


asyncio.run(harness.measure("voice_npc", start))
