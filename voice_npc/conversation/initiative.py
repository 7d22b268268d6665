"""Lines that an NPC begins by itself: a greeting, small talk with another NPC, or an answer to what another relayed."""

import math
from dataclasses import replace

from voice_npc.conversation.attention import Attention, Remark
from voice_npc.conversation.calling import called
from voice_npc.conversation.lines import Line
from voice_npc.conversation.mind import Mind
from voice_npc.crowd import Crowd
from voice_npc.events import Said
from voice_npc.personas.prompts import note
from voice_npc.scene import Scene, Visitor

GREETS_WITHIN_M = 3.5
BANTER_AFTER_S, BANTER_EVERY_S = 25.0, 180.0
_GREETS_WITHIN_DEGREES = 60
_DWELL_S = 1.0  # somebody who walks past, or speaks at once, needs no greeting
_LULL_S = 5.0
_BANTER_WITHIN_M, _AUDIENCE_WITHIN_M = 6.0, 12.0


class Initiative:
    def __init__(self, mind: Mind, attention: Attention) -> None:
        self._mind, self._attention = mind, attention
        self._greeted: object = None
        self._lingering: dict[str, float] = {}
        self._audience_since = math.inf

    def next_line(self, scene: Scene, now: float) -> Line | None:
        """Asked on every tick. Nothing is used up before `begin`."""
        attention, crowd = self._attention, self._attention.crowd
        if attention.muted:
            return None
        if crowd is None:
            is_new = (self._mind.engine, scene.speaker) != self._greeted  # tried once, even if the greeting fails
            return Line("", scene, scripted=True) if is_new and self._mind.owes_greeting(scene.speaker) else None
        self._look_around(crowd, now)
        if relayed := attention.relayed:
            return Line(relayed.text, replace(scene, speaker=relayed.speaker), speech_end=relayed.ended)
        if remark := attention.remark:
            return self._to_peer(remark.text, remark.by, remark.turns_left, scene)
        if not self._lingering and self._audience_since > now - BANTER_AFTER_S:
            return None
        lull_s = now - max(each.last_stir for each in (attention, *attention.peers().values()))
        if lull_s > _LULL_S:
            for newcomer, since in self._lingering.items():
                if now - since >= _DWELL_S:
                    return Line("", replace(scene, speaker=crowd.visitor(newcomer)), scripted=True)
        if min(lull_s, now - self._audience_since) > BANTER_AFTER_S and now > attention.next_banter:
            for someone, peer in attention.peers(_BANTER_WITHIN_M).items():
                if (turns := min(attention.banter_turns, peer.banter_turns)) and not peer.muted:
                    cue = note(f"{peer.name()} stands beside you, and all is quiet. Ask {peer.name()} something.")
                    return self._to_peer(cue, someone, turns, scene)
        return None

    def begin(self, line: Line, now: float) -> None:
        attention = self._attention
        if line.text and not line.peer:
            attention.take_relayed()
        elif line.peer:
            attention.remark = None
            attention.attend(line.peer)
            for each in (attention, *attention.peers().values()):  # the others are next to begin
                each.next_banter = now + BANTER_EVERY_S + (each is attention)
        elif attention.crowd and (newcomer := attention.crowd.find(line.scene.speaker.id)):
            attention.greet(newcomer)
        self._greeted = self._mind.engine, line.scene.speaker

    def pass_on(self, line: Line, said: Said) -> None:
        """A scripted line that calls another NPC by name starts an exchange too. A reply to a visitor never does."""
        attention, peers = self._attention, self._attention.peers()
        if said.interrupted or not said.text or attention.crowd is None:
            return
        named = called(said.text, attention.names) if line.scripted and line.text else ()
        to = line.peer or next((someone for someone in peers if someone in named), None)
        if peer := peers.get(to or ""):
            turns = line.turns_left if line.peer else min(attention.banter_turns, peer.banter_turns)
            peer.remark = Remark(said.text, attention.crowd.own_id, turns - 1) if turns > 1 else None

    def must_yield(self, now: float) -> bool:
        """Whether a person is speaking, as far as any of the NPCs here can hear."""
        return any(now - each.voice_at < 0.1 for each in (self._attention, *self._attention.peers().values()))

    def _look_around(self, crowd: Crowd, now: float) -> None:
        attention, persona = self._attention, self._mind.persona
        people = [each for each in crowd.people if not each.is_npc and each.id not in attention.blocked]
        has_audience = any(each.distance_m <= _AUDIENCE_WITHIN_M for each in people)
        self._audience_since = min(self._audience_since, now) if has_audience else math.inf
        attention.banter_turns = 0 if persona.phases else persona.banter_turns
        if attention.remark and (
            not has_audience or self.must_yield(now) or attention.remark.by not in attention.peers()
        ):
            attention.remark = None
        self._lingering = {
            each.id: self._lingering.get(each.id, now)
            for each in (people if persona.greets_newcomers or persona.speaks_first else ())
            if each.distance_m <= GREETS_WITHIN_M
            and each.gaze < _GREETS_WITHIN_DEGREES
            and each.looks_at in (None, crowd.own_id)
            and (persona.name, each.id) not in attention.greeted
        }

    def _to_peer(self, text: str, peer: str, turns_left: int, scene: Scene) -> Line:
        name = self._attention.peers()[peer].name()
        return Line(
            text, replace(scene, speaker=Visitor(f"npc:{name}", name)), is_cue=True, peer=peer, turns_left=turns_left
        )
