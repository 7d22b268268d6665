"""Providers with no model behind them, for when only timing and plumbing are in question."""

import asyncio
import re

import numpy as np

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.providers.protocols import Clip

WORD_S = 0.3
_BEEP = (0.3 * np.sin(2 * np.pi * 440 * np.arange(0, WORD_S, 1 / SAMPLE_RATE_HZ))).astype(np.float32)


class StandIn:
    users = 0

    async def open(self):
        self.users += 1

    async def close(self):
        self.users -= 1

    async def prepare(self, _):
        await asyncio.sleep(0)


class ScriptedModel(StandIn):
    """`reply` is a text, or a function of the prompt."""

    def __init__(self, reply="Very well then.", delay_s=0.0, token_s=0.0):
        self.prompts = []
        self.reply, self.delay_s, self.token_s = reply, delay_s, token_s

    async def stream(self, prompt):
        self.prompts.append(prompt)
        await asyncio.sleep(self.delay_s)
        for token in re.findall(r"\s*(?:\w+|\S)", self.reply(prompt) if callable(self.reply) else self.reply):
            yield token
            await asyncio.sleep(self.token_s)


class ToneSpeaker(StandIn):
    """A beep for each word."""

    def __init__(self, delay_s=0.0):
        self.spoken = []
        self.delay_s = delay_s

    async def speak(self, text, voice):
        self.spoken.append(text)
        await asyncio.sleep(self.delay_s)
        yield Clip(np.tile(_BEEP, len(text.split())), SAMPLE_RATE_HZ)
