"""Our adapter: a SmartNPC on a game's transport, with its own voice detection and turn-taking."""

import asyncio
import contextlib

import harness
import numpy as np

from voice_npc import GameTransport, SmartNPC
from voice_npc.audio import TICKS_PER_S, from_pcm16
from voice_npc.personas.files import load_persona
from voice_npc.providers.protocols import FRAME_S, Clip, MaybeEnded, Partial, Resumed, Started, TurnEnded

GIVES_UP_FRAMES = round(1.5 / FRAME_S)  # on words for a sound that had none


async def start(caller):
    class Provider:
        async def open(self, *_):
            """There is nothing to load."""

        close = prepare = open

    class Recogniser(Provider):
        text, is_open, in_speech, is_current, quiet_frames = "", False, False, True, 0

        def listen(self, report, names):
            self.report, caller.on_final = report, self.announce
            return self

        def feed(self, frame):
            self.quiet_frames = 0 if frame.in_speech else self.quiet_frames + 1
            if frame.in_speech and not self.in_speech:
                self.report(Resumed() if self.is_open else Started())
                self.is_open, self.is_current = True, False
            elif self.quiet_frames == (1 if self.is_current else GIVES_UP_FRAMES) and self.is_open:
                self.report(MaybeEnded(self.text))
            self.in_speech = frame.in_speech

        async def announce(self, text):
            self.text, self.is_open, self.is_current = f"{self.text} {text}".lstrip(), True, True
            self.report(Partial(self.text) if self.in_speech else MaybeEnded(self.text))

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
                caller.note_sound(1 / TICKS_PER_S)

    async def hear(pcm):
        line.feed_audio(pcm)

    stack, line, caller.on_audio = contextlib.AsyncExitStack(), Line(harness.IN_RATE), hear
    persona = load_persona("assistant").model_copy(update={"wait_scale": harness.args.wait_scale})
    npc = SmartNPC(persona, stt=Recogniser(), llm=Model(), tts=Speaker(), memory=False)
    await (await stack.enter_async_context(npc)).join(line)
    return stack.aclose


harness.run("voice_npc", start)
