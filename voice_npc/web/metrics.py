"""A cast's figures for Prometheus, and its health for whatever restarts it."""

from collections.abc import Callable, Mapping
from typing import Protocol

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from voice_npc.events import Error, Event, Timing

_STAGES = ("stt", "llm", "tts")
_SOURCES = (
    *_STAGES,
    "realtime",
    "reply",
    "action",
    "lookup",
    "filter",
    "lore",
    "memory",
    "transport",
    "connection",
    "story",
    "report",
    "fleet",
)
_RESPONSE_BUCKETS_S = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30)


class Watched(Protocol):
    restarts: int

    @property
    def health(self) -> str: ...

    @property
    def faults(self) -> Mapping[str, str]: ...


class Metrics:
    """`members` are by label, since two NPCs may share a name."""

    def __init__(self, members: Mapping[str, Watched]) -> None:
        self._members, self._registry = members, CollectorRegistry()
        registry = self._registry
        ProcessCollector(registry=registry)
        self._up = Gauge("voice_npc_up", "Whether the NPC stands in its world.", ["npc"], registry=registry)
        self._restarts = Gauge("voice_npc_restarts", "How often it has been started again.", ["npc"], registry=registry)
        self._events = Counter("voice_npc_events", "Its events.", ["npc", "type"], registry=registry)
        self._response = Histogram(
            "voice_npc_response_seconds",
            "From the end of speech to the first sound.",
            buckets=_RESPONSE_BUCKETS_S,
            registry=registry,
        )
        self._errors = Counter("voice_npc_errors", "Its error events.", ["npc", "source"], registry=registry)
        self._degraded = Gauge("voice_npc_degraded", "Whether a provider fails.", ["npc", "source"], registry=registry)
        for label in members:  # a counter that first appears at 1 has no rate
            for kind in Event.__subclasses__():
                self._events.labels(label, vars(kind)["type"])
            for source in _SOURCES:
                self._errors.labels(label, source)
        self.routes = [web.get("/metrics", self._metrics), web.get("/health", self._health)]

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, registry=self._registry).set_function(read)

    def count(self, label: str, event: Event) -> None:
        self._events.labels(label, event.type).inc()
        if isinstance(event, Error):
            self._errors.labels(label, event.source).inc()
        if isinstance(event, Timing):
            self._response.observe(event.response_ms / 1000)

    async def _metrics(self, request: web.Request) -> web.Response:
        for label, member in self._members.items():
            self._up.labels(label).set(member.health in ("up", "degraded"))
            for stage in _STAGES:
                self._degraded.labels(label, stage).set(stage in member.faults)
            self._restarts.labels(label).set(member.restarts)
        return web.Response(body=generate_latest(self._registry), content_type="text/plain", charset="utf-8")

    async def _health(self, request: web.Request) -> web.Response:
        """One NPC's trouble is no reason to restart them all."""
        npcs = {label: member.health for label, member in self._members.items()}
        faults = {label: dict(member.faults) for label, member in self._members.items() if member.faults}
        return web.json_response(
            {"npcs": npcs} | ({"faults": faults} if faults else {}), status=200 if "up" in npcs.values() else 503
        )
