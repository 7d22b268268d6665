"""Lines that an NPC begins by itself: a greeting, small talk with another NPC, or an answer to what another relayed."""

import math
from dataclasses import replace

from voice_npc.conversation.addressing.floor import Remark
from voice_npc.conversation.addressing.tracker import AddresseeTracker
from voice_npc.conversation.output.queued_line import QueuedLine
from voice_npc.crowd import Crowd
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.events import Said
from voice_npc.language.calling import called
from voice_npc.personas.prompts import note
from voice_npc.scene import Scene, Visitor

GREETS_WITHIN_M = 3.5
BANTER_AFTER_S, BANTER_EVERY_S = 25.0, 180.0
_GREETS_WITHIN_DEGREES = 60
_DWELL_S = 1.0  # somebody who walks past, or speaks at once, needs no greeting
_LULL_S = 5.0
_BANTER_WITHIN_M, _AUDIENCE_WITHIN_M = 6.0, 12.0


class Initiative:
    def __init__(self, runner: TurnRunner, addressing: AddresseeTracker) -> None:
        self._runner, self._addressing = runner, addressing
        self._greeted: object = None
        self._lingering: dict[str, float] = {}
        self._audience_since = math.inf

    def next_line(self, scene: Scene, now: float) -> QueuedLine | None:
        """Asked on every tick. Nothing is used up before `begin`."""
        addressing, crowd = self._addressing, self._addressing.crowd
        if addressing.own.muted:
            return None
        if crowd is None:
            is_new = (self._runner.engine, scene.speaker) != self._greeted  # tried once, even if the greeting fails
            return (
                QueuedLine("", scene, scripted=True) if is_new and self._runner.owes_greeting(scene.speaker) else None
            )
        self._look_around(crowd, now)
        if relayed := addressing.relayed:
            return QueuedLine(relayed.text, replace(scene, speaker=relayed.speaker), speech_end=relayed.ended)
        if remark := addressing.own.remark:
            return self._to_peer(remark.text, remark.by, remark.turns_left, scene)
        if not self._lingering and self._audience_since > now - BANTER_AFTER_S:
            return None
        lull_s = now - max(each.last_active_at for each in addressing.everyone())
        if lull_s > _LULL_S:
            for newcomer, since in self._lingering.items():
                if now - since >= _DWELL_S:
                    return QueuedLine("", replace(scene, speaker=crowd.visitor(newcomer)), scripted=True)
        if min(lull_s, now - self._audience_since) > BANTER_AFTER_S and now > addressing.own.next_banter:
            for someone, peer in addressing.peers(_BANTER_WITHIN_M).items():
                if (turns := min(addressing.own.banter_turns, peer.banter_turns)) and not peer.muted:
                    cue = note(f"{peer.name()} stands beside you, and all is quiet. Ask {peer.name()} something.")
                    return self._to_peer(cue, someone, turns, scene)
        return None

    def begin(self, line: QueuedLine, now: float) -> None:
        addressing = self._addressing
        if line.text and not line.peer:
            addressing.take_relayed()
        elif line.peer:
            addressing.own.remark = None
            addressing.attend(line.peer)
            for each in addressing.everyone():  # the others are next to begin
                each.next_banter = now + BANTER_EVERY_S + (each is addressing.own)
        elif addressing.crowd and (newcomer := addressing.crowd.find(line.scene.speaker.id)):
            addressing.greet(newcomer)
        self._greeted = self._runner.engine, line.scene.speaker

    def pass_on(self, line: QueuedLine, said: Said) -> None:
        """A scripted line that calls another NPC by name starts an exchange too. A reply to a visitor never does."""
        addressing, peers = self._addressing, self._addressing.peers()
        if said.interrupted or not said.text or addressing.crowd is None:
            return
        named = called(said.text, addressing.names) if line.scripted and line.text else ()
        to = line.peer or next((someone for someone in peers if someone in named), None)
        if peer := peers.get(to or ""):
            turns = line.turns_left if line.peer else min(addressing.own.banter_turns, peer.banter_turns)
            peer.remark = Remark(said.text, addressing.crowd.own_id, turns - 1) if turns > 1 else None

    def must_yield(self, now: float) -> bool:
        """Whether a person is speaking, as far as any of the NPCs here can hear."""
        return any(now - each.voice_at < 0.1 for each in self._addressing.everyone())

    def _look_around(self, crowd: Crowd, now: float) -> None:
        addressing, persona = self._addressing, self._runner.persona
        people = [each for each in crowd.people if not each.is_npc and each.id not in addressing.blocked]
        has_audience = any(each.distance_m <= _AUDIENCE_WITHIN_M for each in people)
        self._audience_since = min(self._audience_since, now) if has_audience else math.inf
        addressing.own.banter_turns = 0 if persona.phases else persona.banter_turns
        if addressing.own.remark and (
            not has_audience or self.must_yield(now) or addressing.own.remark.by not in addressing.peers()
        ):
            addressing.own.remark = None
        self._lingering = {
            each.id: self._lingering.get(each.id, now)
            for each in (people if persona.greets_newcomers or persona.speaks_first else ())
            if each.distance_m <= GREETS_WITHIN_M
            and each.gaze < _GREETS_WITHIN_DEGREES
            and each.looks_at in (None, crowd.own_id)
            and (persona.name, each.id) not in addressing.greeted
        }

    def _to_peer(self, text: str, peer: str, turns_left: int, scene: Scene) -> QueuedLine:
        name = self._addressing.peers()[peer].name()
        return QueuedLine(
            text, replace(scene, speaker=Visitor(f"npc:{name}", name)), is_cue=True, peer=peer, turns_left=turns_left
        )
