"""People and NPCs in a local world, all over its real socket."""

import asyncio
import contextlib
from collections import deque

from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from voice_npc import Outbound, SmartNPC
from voice_npc.audio import TICKS_PER_S, peak
from voice_npc.audio.pacer import ticks
from voice_npc.audio.slicer import Slicer
from voice_npc.personas.persona import Persona
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.login import Account
from voice_npc.util.tasks import stop
from voice_npc.world.server import LocalWorld


async def until(condition, deadline_s=60):
    async with asyncio.timeout(deadline_s):
        while not condition():
            await asyncio.sleep(1 / TICKS_PER_S)


def cut_socket(avatar):
    avatar._reconnector.connection.link._socket.transport.abort()


class Person:
    def __init__(self, url, name, spot):
        self.name, self.avatar = name, Avatar(url, Account(f"{name}@example.com", "any", alias=name), spot)
        self._slices = deque()

    async def run(self):
        async for _ in ticks():
            self.avatar.read()
            self.avatar.write(Outbound(self._slices.popleft() if self._slices else None, "listening"))

    def face(self, spot):
        here = self.avatar.spot
        self.avatar.stand(here.moved(turn=here.heading_to(spot) - here.heading))

    def type(self, text):
        self.avatar._reconnector.connection.link.post("CHAT", {"bFinal": 1, "sText": text})

    async def say(self, clip):
        slicer = Slicer()
        self._slices.extend(slicer.push(clip) + slicer.flush())
        await until(lambda: not self._slices)


class Plaza(contextlib.AsyncExitStack):
    """`sounding` has, for each tick on which any NPC was audible, their names."""

    def __init__(self, rules=None):
        super().__init__()
        self.world, self.language = LocalWorld(0, rules), ToneLanguage()
        self.npcs, self.events, self.sounding = [], [], {}

    async def __aenter__(self):
        self._worlds = await self.enter_async_context(contextlib.AsyncExitStack())
        await self._worlds.enter_async_context(self.world)
        return self

    async def restart_world(self, after_s):
        await self._worlds.aclose()
        await asyncio.sleep(after_s)
        self.world = await self._worlds.enter_async_context(LocalWorld(self.world.port))

    def start(self, coroutine):
        self.push_async_callback(stop, asyncio.create_task(coroutine))

    async def npc(self, persona, at=START, login=None, keys=None, **options):
        """A plain name makes a character that neither greets nor chats, unless `keys` say so."""
        if persona.istitle():
            quiet = {"greets_newcomers": False, "banter_turns": 0, "actions": ()}
            persona = Persona(name=persona, description="You stand about.", **quiet | (keys or {}))
        stand_ins = {} if "mode" in options else {"stt": self.language, "llm": ScriptedModel(), "tts": ToneSpeaker()}
        npc = await self.enter_async_context(SmartNPC(persona, **{"memory": False} | stand_ins | options))
        await npc.spawn(self.world.url, at, **login or {})
        npc.taps.add(lambda _, heard, sent: self._note(npc, sent))
        self.start(self._follow(npc))
        self.npcs.append(npc)
        return npc

    async def person(self, name, spot, facing=None):
        person = Person(self.world.url, name, spot)
        person.face(facing or spot.ahead(1))
        await person.avatar.open()
        self.push_async_callback(person.avatar.close)
        self.start(person.run())
        await asyncio.sleep(0.3)
        return person

    async def turn(self, person, line, idle_s=0.6):
        """Says a line, in tones unless it is a clip. Returns the names of those who answered."""
        before = len(self.events)
        await person.say(self.language.speech(line) if isinstance(line, str) else line)
        await self.settle(idle_s)
        return [event.npc for event in self.events[before:] if event.type == "said"]

    async def settle(self, idle_s=0.6):
        idle_ticks = 0
        async with asyncio.timeout(120):
            while idle_ticks < idle_s * TICKS_PER_S:
                await asyncio.sleep(1 / TICKS_PER_S)
                idle_ticks = idle_ticks + 1 if all(npc.status.state == "listening" for npc in self.npcs) else 0

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def overlap_ticks(self):
        return sum(len(names) > 1 for names in self.sounding.values())

    def _note(self, npc, sent):
        if sent is not None and peak(sent) > 0.01:
            self.sounding.setdefault(round(asyncio.get_running_loop().time() * TICKS_PER_S), set()).add(npc.name)

    async def _follow(self, npc):
        with contextlib.suppress(Exception):  # a test that expects a failure asks `npc.wait()`
            async for event in npc.events():
                self.events.append(event)
