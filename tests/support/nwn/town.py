"""A small module on a virtual game clock, running the compiled scripts against a real Redis server."""

import heapq
import itertools
import json

from tests.support.nwn.compiler import constant
from tests.support.nwn.engine import Engine
from tests.support.nwn.plugin import RedisPlugin
from tests.support.nwn.things import Entry, Thing

REQUESTS, REPLIES = "nwn_to_llm", "llm_to_nwn"
HEARTBEAT_S = 6


class Town:
    """Add things, `start()`, then make things happen. Time passes only in `advance`.

    Things take the fields of `Thing` as keywords, and toolset variables as keywords in capitals. They stand in the
    first area unless given another, and a tag defaults to the name in lower case, with underscores.
    """

    def __init__(self, redis_url):
        self.things, self.log, self.transitions = {}, [], []
        self.hour = 10
        self._now_ms, self._agenda, self._order = 0, [], itertools.count()
        self.plugin = RedisPlugin(redis_url)
        self.redis = self.plugin.client
        self.engine = Engine(self, self.plugin)
        self.module = self._add("MODULE", "Module", area=None)
        self.square = self.area("Square")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.redis.close()

    # Building

    def _add(self, kind, name, **details):
        variables = {key: details.pop(key) for key in list(details) if key[0].isupper()}
        details.setdefault("tag", name.lower().replace(" ", "_"))
        if "area" not in details:
            details["area"] = self.square
        thing = Thing(0x100 + len(self.things), kind, name, **details)
        thing.set(**variables)
        self.things[thing.id] = thing
        return thing

    def area(self, name, **details):
        return self._add("AREA", name, area=None, **details)

    def connect(self, one, other):
        """Lets creatures walk between two areas."""
        self.transitions.append({one, other})

    def creature(self, name, **details):
        return self._add("CREATURE", name, **details)

    def player(self, name, **details):
        return self.creature(name, **{"is_player": True, "faction": "players", "classes": ("FIGHTER",)} | details)

    def placeable(self, name, **details):
        return self._add("PLACEABLE", name, **details)

    def waypoint(self, name, **details):
        return self._add("WAYPOINT", name, **details)

    def store(self, name, **details):
        return self._add("STORE", name, **details)

    def script(self, name, source):
        """Adds a script of the module's own."""
        self.engine.sources[name] = source

    # Time

    @property
    def now(self):
        return self._now_ms / 1000

    def schedule(self, seconds, function):
        heapq.heappush(self._agenda, (self._now_ms + round(seconds * 1000), next(self._order), function))

    def advance(self, seconds):
        end_ms = self._now_ms + round(seconds * 1000)
        while self._agenda and self._agenda[0][0] <= end_ms:
            self._now_ms, _, function = heapq.heappop(self._agenda)
            function()
        self._now_ms = end_ms

    def start(self, heartbeats=True):
        """Loads the module. Without heartbeats, characters sense only if a player is near them at this moment."""
        self.run("llm_install")
        if heartbeats:
            self.schedule(HEARTBEAT_S, self._heartbeat)

    def _heartbeat(self):
        self.schedule(HEARTBEAT_S, self._heartbeat)
        self._fire(self.module, "MODULE_ON_HEARTBEAT")

    def lose_delayed_commands(self):
        self._agenda = [item for item in sorted(self._agenda) if item[2] == self._heartbeat]

    # Happenings

    def run(self, script, caller=None, event=None):
        self.engine.start(self.engine.script(script), caller or self.module, event)
        self.advance(0)

    def _fire(self, thing, event_name, event=None):
        if script := thing.scripts.get(event_name):
            self.engine.start(self.engine.script(script), thing, event)

    def chat(self, player, text, volume="TALK"):
        """Returns the line as others see it, which is empty if a script hid it."""
        event = {"speaker": player, "text": text, "volume": constant(f"TALKVOLUME_{volume}")}
        self._fire(self.module, "MODULE_ON_PLAYER_CHAT", event)
        self.advance(0)
        return event["text"]

    def attack(self, attacker, victim, damage=0):
        """One swing, which misses if it does no damage."""
        attacker.attacking, attacker.in_combat = victim, True
        victim.feelings[attacker], victim.in_combat = "enemy", victim.kind == "CREATURE"
        attacked = "CREATURE_ON_MELEE_ATTACKED" if victim.kind == "CREATURE" else "PLACEABLE_ON_MELEEATTACKED"
        self._fire(victim, attacked, {"attacker": attacker})
        self.advance(0)
        if damage:
            self.damage(attacker, victim, damage)

    def damage(self, attacker, victim, damage):
        """Harm without a swing, as from a spell."""
        victim.health -= damage
        victim.feelings[attacker] = "enemy"
        self._fire(victim, f"{victim.kind}_ON_DAMAGED", {"attacker": attacker, "damage": damage})
        self.advance(0)

    # Watching

    def note(self, who, what, detail):
        self.log.append(Entry(self.now, who, what, detail))

    def did(self, who, what):
        """The details of the log's entries of one kind: see `Entry`."""
        return [entry.detail for entry in self.log if entry.who is who and entry.what == what]

    def said(self, who):
        return self.did(who, "say")

    # Standing in for the bridge

    def requests(self, kind=None):
        """Takes every waiting request, and returns those of that kind."""
        taken = [json.loads(raw.decode("ascii")) for raw in self.redis.lpop(REQUESTS, 10_000) or []]
        return [request for request in taken if kind in (None, request["kind"])]

    def reply(self, request, **fields):
        routing = {"v": 1, "id": request["id"], "boot": request["boot"], "object": request["npc"]["object"]}
        content = {"thought": "", "speech": "", "emotion": "NONE", "action": "NONE", "action_target": ""}
        player = {"player": request["player"].get("object", "")}
        self.redis.rpush(REPLIES, json.dumps(routing | content | player | fields))

    def answer(self, player, text="Hello.", **fields):
        """Has a player speak, gives the first listener this reply, and waits until it is being carried out."""
        self.chat(player, text)
        self.reply(self.requests("chat")[0], **fields)
        self.advance(0.5)
