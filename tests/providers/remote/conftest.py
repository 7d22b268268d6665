import asyncio
import contextlib

import numpy as np
import pytest

from tests.support.cloud import Cloud
from tests.support.data import quiet
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import EnergyDetector, ToneLanguage
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.providers.defaults import warn_once


class Rig:
    """An NPC on the fake cloud. Stages that a test does not name are stand-ins."""

    def __init__(self, cloud, monkeypatch):
        self.cloud, self.probe, self.setenv = cloud, Probe(), monkeypatch.setenv
        self.stack = contextlib.AsyncExitStack()

    async def start(self, persona="assistant", **options):
        stand_ins = {"stt": self.cloud.language, "llm": ScriptedModel(), "tts": ToneSpeaker()}
        npc = SmartNPC(persona, data_dir="data", **(options if "mode" in options else stand_ins | options))
        self.npc = await self.stack.enter_async_context(npc)
        return npc

    async def join(self, **options):
        await (await self.start(**options)).join(self.probe)

    async def say(self, *parts):
        speech = self.cloud.language.speech
        return await self.probe.say(np.concatenate([speech(p) if isinstance(p, str) else quiet(p) for p in parts]))

    async def turn(self, *parts):
        """Returns what the NPC said to it."""
        before = len(self.probe.of_type("said"))
        await self.say(*parts)
        await self.probe.settle()
        return " ".join(self.probe.texts("said")[before:])

    async def interrupt_long_reply(self, after_s=1.5):
        self.cloud.reply, self.probe.audible = " ".join(["Cats sat, dogs ran far."] * 6), []
        await self.say("tell me a long story please?")
        await self.probe.until(lambda: self.probe.audible)
        await asyncio.sleep(after_s)
        self.cloud.reply = "Fine."
        await self.turn("stop that?")

    @property
    def errors(self):
        return [event.message for event in self.probe.of_type("error")]


@pytest.fixture
def on_cloud(monkeypatch):
    """Runs a test body on the virtual clock, with real sockets and real SDKs."""
    monkeypatch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
    warn_once.cache_clear()

    def run(body):
        async def play():
            async with Cloud(ToneLanguage()) as cloud:
                for name, value in cloud.environment.items():
                    monkeypatch.setenv(name, value)
                rig = Rig(cloud, monkeypatch)
                async with rig.stack:
                    await body(rig)

        run_virtual(play())

    return run
