"""The engine's routines that change the world, each under its NWScript name."""

import math

from tests.support.nwn.compiler import constant_name
from tests.support.nwn.things import Place

_STEP_S = 0.5
_STEP_M = 1.0
_TRANSITION_S = 5.0


class Deeds:
    """An action is a generator that yields how long to wait. Each is logged when it reaches the head of its queue."""

    def __init__(self, town, engine):
        self._town, self._engine = town, engine

    def _note(self, what, detail=None, who=None):
        self._town.note(who or self._engine.caller, what, detail)

    def _queue(self, what, detail=None, steps=()):
        actor = self._engine.caller
        assert actor.kind == "CREATURE", f"{actor} cannot {what}"

        def action():
            if what:
                self._note(what, detail, actor)
            yield from steps

        actor.actions.append(action())
        if len(actor.actions) == 1:
            self._resume(actor, 0)

    def _resume(self, actor, delay_s):
        action = actor.actions[0]

        def step():
            if not actor.actions or actor.actions[0] is not action:
                return
            wait_s = next(action, None)
            if actor.actions and actor.actions[0] is action:
                if wait_s is None:
                    actor.actions.popleft()
                if actor.actions:
                    self._resume(actor, wait_s or 0)

        self._town.schedule(delay_s, step)

    def _walk(self, actor, goal, within_m):
        if actor.area is not goal.area:
            if actor.stuck or {actor.area, goal.area} not in self._town.transitions:
                return
            yield _TRANSITION_S
            actor.area = goal.area
        while not actor.stuck and (left := actor.distance(goal)) > within_m + 1e-6 and left < math.inf:
            yield _STEP_S
            part = min(_STEP_M, left - within_m) / left
            actor.at = tuple(here + (there - here) * part for here, there in zip(actor.at, goal.at, strict=True))

    def _once(self, function):
        function()
        yield from ()

    def _until_cleared(self):
        while True:
            yield 3600

    def ClearAllActions(self, clear_combat, actor):
        actor.actions.clear()
        actor.attacking = None
        actor.in_combat &= not clear_combat
        self._note("clear", who=actor)

    def ActionMoveToLocation(self, place, run):
        self._queue("walk", place, self._walk(self._engine.caller, place, 0))

    def ActionMoveToObject(self, thing, run, within_m):
        self._queue("walk", thing, self._walk(self._engine.caller, thing, within_m))

    def ActionMoveAwayFromObject(self, thing, run, metres):
        actor = self._engine.caller
        away = Place(actor.area, (thing.at[0] + math.copysign(metres, actor.at[0] - thing.at[0]), actor.at[1]))
        self._queue("flee", thing, self._walk(actor, away, 0))

    def ActionJumpToLocation(self, place):
        actor = self._engine.caller
        self._queue("jump", place, self._once(lambda: vars(actor).update(area=place.area, at=place.at)))

    def ActionRandomWalk(self):
        self._queue("wander", None, self._until_cleared())

    def ActionRest(self, check_sight):
        self._queue("rest")

    def ActionSit(self, chair):
        self._queue("sit", chair, self._until_cleared())

    def ActionAttack(self, foe, passive):
        self._engine.caller.attacking, self._engine.caller.in_combat = foe, True
        self._queue("attack", foe, self._until_cleared())

    def ActionPlayAnimation(self, animation, speed, seconds):
        self._queue("animate", constant_name("ANIMATION_", animation), [seconds or 1.0])

    def ActionDoCommand(self, closure):
        actor = self._engine.caller
        self._queue(None, None, self._once(lambda: self._engine.start(closure, actor)))

    def PlayAnimation(self, animation, speed, seconds):
        self._note("animate", constant_name("ANIMATION_", animation))

    def SetFacingPoint(self, point, actor):
        pass

    def SpeakString(self, text, volume):
        self._note("say", text)

    def SendMessageToPC(self, player, text):
        self._note("message", text, player)

    def WriteTimestampedLogEntry(self, text):
        self._note("log", text, self._town.module)

    def EffectVisualEffect(self, visual, *looks):
        return constant_name("VFX_", visual)

    def ApplyEffectToObject(self, duration, effect, thing, seconds):
        self._note("glow", effect, thing)

    def OpenStore(self, store, player, mark_up, mark_down):
        assert store.kind == "STORE" and player.is_player
        self._note("store", store, player)

    def AddJournalQuestEntry(self, quest, entry, player, whole_party, everyone, allow_lower):
        assert not (whole_party or everyone)
        if allow_lower or entry > player.journal.get(quest, 0):
            player.journal[quest] = entry
            self._note("quest", quest, player)

    def SetActionMode(self, actor, mode, on):
        name = constant_name("ACTION_MODE_", mode)
        actor.modes = actor.modes | {name} if on else actor.modes - {name}
        if on:
            self._note("mode", name, actor)

    def SetAILevel(self, actor, level):
        actor.ai_level = "DEFAULT" if level == -1 else constant_name("AI_LEVEL_", level)

    def SetEventScript(self, thing, event, script):
        name = constant_name("EVENT_SCRIPT_", event)
        assert name.startswith(thing.kind), f"{thing} has no {name}"
        thing.scripts[name] = script
        return True

    def SetIsTemporaryEnemy(self, target, source, decays, seconds):
        source.feelings[target] = "enemy"

    def SetIsTemporaryFriend(self, target, source, decays, seconds):
        source.feelings[target] = "friend"

    def ClearPersonalReputation(self, target, source):
        source.feelings.pop(target, None)
