"""What somebody outside the project could have written against the release. Never adapt these to a later protocol."""

import asyncio
from collections import deque

import numpy as np

from voice_npc import Action, Inbound, Scene, SmartNPC, TypedMessage, Visitor
from voice_npc.providers.protocols import FRAME_S, FRAME_SAMPLES, Clip, Ended, MaybeEnded, Partial, Resumed, Started

SLICE = 375


class Provider:
    opened = closed = 0

    async def open(self):
        self.opened += 1

    async def close(self):
        self.closed += 1


class Model(Provider):
    """Of a closed question's choices, it takes the first that is among its `wishes`."""

    def __init__(self, reply="Very well then.", wishes=()):
        self.reply, self.wishes, self.prompts = reply, wishes, []
        self.fault, self.arguments = None, "{}"

    @property
    def read(self):
        return "\n".join(message.content for prompt in self.prompts for message in prompt.messages)

    async def prepare(self, prompt):
        assert prompt.messages

    async def stream(self, prompt):
        self.prompts.append(prompt)
        assert prompt.max_tokens > 0 and prompt.is_live() in (True, False)
        assert all(message.role in ("system", "user", "assistant") for message in prompt.messages)
        if self.fault:
            raise self.fault
        wished = [choice for choice in prompt.choices if any(wish in choice for wish in self.wishes)]
        answer = (wished or prompt.choices[-1:] or [self.arguments if prompt.schema else self.reply])[0]
        for start in range(0, len(answer), 3):
            yield answer[start : start + 3]


class Voice(Provider):
    """A third of a second of tone for each word, at a rate that is not the transport's."""

    def __init__(self):
        self.spoken, self.voices = [], set()

    async def prepare(self, voice):
        self.voices.add((voice.name, voice.pace, voice.pitch))

    async def speak(self, text, voice):
        self.spoken.append(text)
        for _ in text.split():
            yield Clip((0.3 * np.sin(np.arange(6000) * 2 * np.pi * 450 / 18_000)).astype(np.float32), 18_000)


class Recogniser(Provider):
    """Takes each stretch of speech for the next of its lines."""

    def __init__(self, *lines):
        self.lines = deque(lines)

    def listen(self, report, names):
        self.names = list(names)
        return Recognition(self.lines, report)


class Recognition:
    def __init__(self, lines, report):
        self._lines, self._report, self._text, self._quiet_s = lines, report, "", 0

    def feed(self, frame):
        assert len(frame.samples) == len(frame.raw) == FRAME_SAMPLES and 0 <= frame.speech_probability <= 1
        paused, self._quiet_s = self._quiet_s > 0.2, 0 if frame.voiced else self._quiet_s + FRAME_S
        if not self._text:
            if frame.in_speech and frame.voiced and not frame.overheard:
                self._text = self._lines.popleft()
                self._report(Started())
                self._report(Partial(self._text.split()[0]))
        elif paused and frame.voiced:
            self._report(Resumed())
        elif not paused and self._quiet_s > 0.2:
            self._report(MaybeEnded(self._text))

    def end_turn(self):
        text, self._text = self._text, ""
        self._report(Ended(text))

    async def run(self):
        await asyncio.Event().wait()


class Booth(Provider):
    """A transport with one visitor and a gate."""

    input_gain = 1.0
    scene = Scene(Visitor("booth:1", "Brin", True), "It is raining.", (Action("open_gate", "open the gate"),))

    def __init__(self):
        self.events, self.sound, self.states, self.captions = [], [], set(), set()
        self.state, self.over, self.fault = "listening", False, None
        self._waiting = deque()

    def say(self, samples):
        slices = np.pad(samples, (0, -len(samples) % SLICE)).reshape(-1, SLICE)
        self._waiting.extend(Inbound(each, self.scene) for each in slices)

    def type(self, text):
        self._waiting.append(Inbound(scene=self.scene, messages=(TypedMessage(text, self.scene),)))

    def read(self):
        if self.fault:
            raise self.fault
        if self.over:
            return None
        return self._waiting.popleft() if self._waiting else Inbound(np.zeros(SLICE, np.float32), self.scene)

    def write(self, outbound):
        self.state = outbound.state
        self.states.add(outbound.state)
        self.captions.add(outbound.caption)
        self.events += outbound.events
        if outbound.audio is not None:
            self.sound.append(outbound.audio)

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]


def npc_of(persona="assistant", **options):
    return SmartNPC(persona, **{"stt": Recogniser(), "llm": Model(), "tts": Voice()} | options)
