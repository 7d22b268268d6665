"""Turns a character's decision into the game's terms. Where a model has not chosen, a fight is fought by rule."""

from collections.abc import Mapping, Sequence
from typing import Any

from voice_npc.dialogue.targets import Likeness, target_called
from voice_npc.language import orders, replies
from voice_npc.nwn.perception import actions_of, points_of, share_of, targets_of
from voice_npc.personas.actions import Decision, folded
from voice_npc.transports.nwn.messages import Answer, Player, Request

EMOTIONS = ("NOD", "BOW", "LAUGHING", "ANGRY", "TAUNT", "CHEER", "GREETING")
_RETREAT_BELOW = 0.25
_TONES = {"LAUGHING": replies.laughs, "GREETING": replies.greets, "BOW": replies.defers}


async def answer_for(
    request: Request,
    speech: str,
    decision: Decision,
    given: Mapping[str, Any],
    allowed: Sequence[str],
    likeness: Likeness,
) -> Answer:
    """`given` is what the model wrote besides its speech, if it answered in JSON."""
    action, target = decision.action.name if decision.action else None, decision.target
    named = given.get("target") or given.get("actiontarget")
    if (
        not action
        and "action" not in given
        and (request.kind == "pain" or (request.kind == "sense" and request.hostile))
    ):
        action, target = _reflex(request, allowed)
    elif action and not target:
        target = await _target(request, action, named if isinstance(named, str) else "", speech, likeness)
    if not action or target is None:
        action, target = "NONE", ""
    return Answer(speech, _emotion(request, speech, decision), action, target, decision.thought or "")


def _emotion(request: Request, speech: str, decision: Decision) -> str:
    if chosen := next((name for name in EMOTIONS if folded(name) == folded(decision.emotion)), None):
        return chosen
    if not speech:
        return "NOD"
    if request.hostile or request.kind == "pain":
        return "ANGRY"
    if request.kind == "emote":
        return next((name for name in ("BOW", "CHEER") if name in request.message.upper()), "ANGRY")
    return next((emotion for emotion, shows in _TONES.items() if shows(speech)), "NONE")


def _best_victim(request: Request) -> str:
    """Whoever does the most harm for the blows that it takes to fell them."""

    def worth(player: Player) -> float:
        harm = (player.damage + 5) * (2 if orders.names_caster(player.calling) else 1)
        return harm / max(points_of(player.health, 30), 1)

    standing = [each for each in request.attackers if (share := share_of(each.health)) is None or share > 0]
    return max(standing, key=worth, default=request.player).name


def _reflex(request: Request, allowed: Sequence[str]) -> tuple[str | None, str]:
    if "RETREAT" in allowed and (share_of(request.npc_health) or 1) < _RETREAT_BELOW:
        return "RETREAT", ""
    if "COMMAND" in allowed:
        return "COMMAND", _best_victim(request) or "DEFEND_ME"
    return "ATTACK" if "ATTACK" in allowed else None, request.player.name


def without_thought(request: Request) -> Answer | None:
    """For when the model is slow or away."""
    if request.kind != "pain":
        return None if request.kind == "sense" else Answer(emotion="BUSY")
    action, target = _reflex(request, [action.name for action in actions_of(request.npc)])
    return Answer(emotion="ANGRY", action=action, target=target) if action else None


async def _target(request: Request, action: str, named: str, speech: str, likeness: Likeness) -> str | None:
    """None if the model named something that it may not."""
    choices = targets_of(request, action)
    if not choices:
        return ""
    if named and folded(named) != "none":
        exact = next((each for each in choices if folded(each) == folded(named)), None)
        return exact or (await target_called(named, choices, likeness) if action in ("ATTACK", "COMMAND") else None)
    if action == "ATTACK":
        return request.player.name
    if action == "COMMAND":
        told = f"{speech} {request.message}"
        order = "RETREAT" if orders.calls_retreat(told) else "DEFEND_ME" if orders.calls_defence(told) else ""
        return order or (_best_victim(request) if request.hostile else "") or "DEFEND_ME"
    scores = await likeness([request.message], [each.replace("_", " ") for each in choices]) if choices[1:] else [0.0]
    return choices[scores.index(max(scores))]
