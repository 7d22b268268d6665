"""Turns a request into what the persona engine is told: words, and a scene with the actions on offer."""

import re
from dataclasses import replace

from voice_npc.language.orders import shrine_alignment
from voice_npc.nwn.casting import ARCHETYPES
from voice_npc.personas.actions import ARCHETYPE_ACTIONS
from voice_npc.scene import Action, Scene, Visitor
from voice_npc.transports.nwn.messages import Creature, Player, Request

_DESCRIPTIONS = {
    "WANDER": "wander about",
    "PATROL": "patrol the area",
    "INTERACT": "go and talk to {target}",
    "USE_OBJECT": "sit on or use {target}",
    "GO_TO": "walk to {target}",
    "RETURN_TO_POST": "return to your post",
    "REST": "lie down and rest",
    "STEALTH": "hide",
    "SEARCH": "search the area",
    "ATTACK": "attack the visitor",
    "PEACE": "make peace with the visitor",
    "OPEN_STORE": "show the visitor goods to buy",
    "GIVE_QUEST": "give the visitor work or a quest",
    "COMMAND": "give your minions an order",
    "RETREAT": "retreat",
}
_OF_AN_AGENT = tuple(name for name in _DESCRIPTIONS if name not in ("COMMAND", "RETREAT"))


def points_of(health: str, default: int) -> int:
    return int(points[0]) if (points := re.match(r"\d{1,9}", health)) else default


def share_of(health: str) -> float | None:
    points = re.fullmatch(r"(-?\d{1,9}) ?/ ?([1-9]\d{0,8})", health)
    return int(points[1]) / int(points[2]) if points else None


def _condition(health: str) -> str:
    """In words, since a small model makes nothing of "7/40"."""
    if (share := share_of(health)) is None:
        return health
    return "" if share > 0.9 else "wounded" if share > 0.5 else "badly wounded" if share > 0.25 else "near death"


def actions_of(creature: Creature) -> tuple[Action, ...]:
    lacking = {
        name for name, listed in (("OPEN_STORE", creature.stores), ("GIVE_QUEST", creature.quests)) if listed == ()
    }
    names = map(str.upper, ARCHETYPE_ACTIONS[ARCHETYPES[creature.strategy]] or _OF_AN_AGENT)
    return tuple(Action(name, _DESCRIPTIONS[name]) for name in names if name not in lacking)


def targets_of(request: Request, action: str) -> tuple[str, ...]:
    """For the actions that are done to something other than a thing nearby."""
    foes = tuple(name for name in dict.fromkeys(each.name for each in (request.player, *request.attackers)) if name)
    stores, quests = request.npc.stores or (), request.npc.quests or ()
    targets = {"ATTACK": foes, "COMMAND": (*foes, "RETREAT", "DEFEND_ME"), "OPEN_STORE": stores, "GIVE_QUEST": quests}
    return targets.get(action, ())


def _described(player: Player) -> str:
    looks = " ".join(filter(None, (player.alignment, player.race, player.calling)))
    return ", ".join(filter(None, (looks, _condition(player.health))))


def _regard(creature: Creature, player: Player) -> str:
    """Spelt out, since a small model will not work it out from two alignments."""
    own = (creature.alignment or shrine_alignment(creature.prompt or creature.persona)).lower()
    for mine, other in (("good", "evil"), ("evil", "good")):
        if ARCHETYPES[creature.strategy] == "shrine" and mine in own and other in player.alignment.lower():
            return f"You despise this {other} wretch. Refuse them with cold scorn, and tell them to be gone."
    return ""


def scene_of(request: Request) -> Scene:
    player = request.player
    # What a creature idly senses is nothing to remember a player by.
    certain = bool(player.id) and player.is_person and request.kind != "sense"
    attackers = (
        f"{each.name} ({_described(each)}) has dealt you {each.damage} damage." for each in request.attackers[:6]
    )
    situation = (
        request.time_of_day and f"It is {request.time_of_day}.",
        _described(player) and f"The visitor: {_described(player)}.",
        request.player_state,
        *attackers,
    )
    return Scene(
        Visitor(f"nwn:{player.id or player.name}", player.name or None, certain),
        " ".join(filter(None, situation)),
        tuple(replace(action, targets=targets_of(request, action.name)) for action in actions_of(request.npc)),
        request.location_context,
        _condition(request.npc_health),
        request.hostile or request.kind == "pain",
        nearby=tuple(dict.fromkeys(filter(None, (*request.nearby, *request.places, player.name)))),
    )


def words_of(request: Request) -> tuple[str, str]:
    """What a player typed, and a note of what happened."""
    who = request.player.name or "Somebody"
    regard = _regard(request.npc, request.player)
    if request.kind == "chat":
        return request.message, regard
    happenings = {
        "emote": f"{who} {request.message.rstrip('.') or 'makes a gesture'}. {regard or 'Answer that.'}",
        "pain": f"{who} attacks you! Shout at them in a few words.",
        "sense": f"You see your enemy {who}. Shout a threat."
        if request.hostile
        else "Nobody is talking to you. Say to yourself, in one short sentence, what you will do now.",
    }
    return "", happenings[request.kind]
