"""Whether a line is kind or rude, keeps a promise, or asks for a confidence.

A model judges. Where there is none, likeness to examples finds the plainest cases.
"""

from collections.abc import Sequence

from voice_npc.dialogue.consent import Ask
from voice_npc.dialogue.likeness import Examples
from voice_npc.dialogue.questions import CONFIDENCE, DONE, MANNER, quoted
from voice_npc.language import claims, readers, wording
from voice_npc.language.intents import Confidence, MannerIntent, Statement
from voice_npc.personas.trust import Standing

_MAX_CHARACTERS = 400
_KIND = (
    "Thank you so much, you have been very kind.",
    "I really appreciate your help.",
    "You are wonderful.",
    "You're very good at what you do.",
    "You are so clever and brave.",
    "You look lovely today.",
    "What a beautiful place you keep.",
    "I love spending time with you.",
    "You're my best friend.",
    "Good boy!",
    "I'm so sorry for your loss.",
    "That must have been hard for you.",
    "Don't be afraid, I'll keep you safe.",
    "Take your time, there's no hurry.",
    "Are you all right? I'm worried about you.",
    "I believe you, and it's not your fault.",
    "I brought you a gift.",
    "Here, have something to eat.",
    "Let me help you with that.",
)
_RUDE = (
    "You are a stupid idiot.",
    "You're useless and ugly.",
    "Shut your mouth.",
    "I hate you.",
    "Get lost, nobody likes you.",
    "Talk, or I'll hurt you.",
    "You'll regret this.",
    "Stop whining and answer me.",
    "This place is a filthy dump.",
    "Go to hell.",
    "Bad dog!",
)
_PLAIN = (
    "Hello.",
    "Good morning.",
    "Goodbye.",
    "Thanks.",
    "Yes.",
    "No.",
    "Okay, I see.",
    "How are you?",
    "Who are you?",
    "What do you do?",
    "Can you help me?",
    "What happened here?",
    "Tell me what you saw.",
    "Where can I get something to eat?",
    "I am tired.",
    "Nice weather today.",
    "He is a good man.",
    "Come here.",
)
_CONFIDING = (
    "Don't tell anyone.",
    "Keep this to yourself.",
    "This is just between you and me.",
    "Can you keep a secret?",
    "I'm telling you this in confidence.",
    "Please keep it quiet.",
    "Nobody else must know.",
    "Not a word to anybody.",
    "This is private.",
    "Promise you won't repeat it.",
    "This doesn't leave the room.",
    "Off the record.",
    "Don't spread it around.",
    "Forget I said that.",
    "I don't want her to find out.",
    "Don't mention it to him.",
    "No one can know about it.",
    "No blabbing.",
    "For your ears alone.",
    "Shh.",
)
# Cosines of the small embedding model, set with `python -m benchmarks.story.reading --set tuning`.
_ALIKE, _CLEAR_LEAD, _SAME = 0.5, 0.15, 0.8
_SAME_KINDNESS, _SAME_PROMISE = 0.7, 0.45
_MAY_CONFIDE, _CONFIDES = 0.33, 0.6


async def read_manner(
    line: str, statements: Sequence[Statement], standing: Standing, examples: Examples, ask: Ask | None
) -> MannerIntent:
    line, kinds = line[-_MAX_CHARACTERS:], {each.kind: each.words for each in statements}
    if "insult" in kinds or "apology" in kinds:
        return MannerIntent(is_rude="insult" in kinds, apologises="apology" in kinds)
    if _is_routine(line) or not (ask or claims.addresses_reader(line)):
        return MannerIntent(promise=kinds.get("promise", ""))
    kind, rude = await examples.closest(wording.parts_of(line), (_KIND, _RUDE))
    best = max(kind, rude)
    *_, runner_up, _ = sorted(each.score for each in await examples.closest([best.part], (_KIND, _RUDE, _PLAIN)))
    is_plain = max(await examples.likeness([line], _PLAIN)) >= _SAME
    if ask and not is_plain and (verdict := await ask(MANNER, quoted(line))):
        answer = verdict.answer if verdict.confidence else ""
    else:
        is_meant = best.score >= _SAME or (claims.addresses_reader(best.part) and not wording.asks(best.part))
        is_clear = best.score >= max(_ALIKE, runner_up + _CLEAR_LEAD) and not best.is_opposed
        answer = ("kind" if best is kind else "rude") * (is_meant and is_clear)
    if answer == "rude":
        return MannerIntent(is_rude=True)
    earlier = await examples.likeness([kind.part], standing.kindnesses) if answer and standing.kindnesses else []
    kindness = kind.part if answer == "kind" and max(earlier, default=0) < _SAME_KINDNESS else ""
    kept = await _kept(line, standing, examples, ask) if ask and "promise" not in kinds else ""
    return MannerIntent(kindness, promise=kinds.get("promise", ""), keeps=kept)


def _is_routine(line: str) -> bool:
    """Not worth a model's time. A comma may bring more than the question: "Where is it, you oaf?"."""
    is_open_question = readers.only_enquires(line) and "," not in line
    return is_open_question or readers.is_bare_yes(line) or readers.is_bare_no(line)


async def _kept(line: str, standing: Standing, examples: Examples, ask: Ask) -> str:
    if not standing.promises or wording.asks(line):
        return ""
    (closest,) = await examples.closest([line], [standing.promises])
    verdict = await ask(DONE, quoted(line)) if closest.score >= _SAME_PROMISE else None
    return closest.example if verdict and verdict.confidence is Confidence.SURE else ""


async def confides(line: str, examples: Examples, ask: Ask) -> bool:
    """In doubt it does, since a rumour that is lost costs less than a secret that is told."""
    if readers.speaks_of_secrets(line) or _is_routine(line):
        return readers.speaks_of_secrets(line)
    (closest,) = await examples.closest(wording.parts_of(line, clauses=True), [_CONFIDING])
    if closest.score >= _CONFIDES:
        return True
    # The model is not shown all of a long line, and what it has not seen may be the request.
    verdict = await ask(CONFIDENCE, quoted(line)) if len(line) <= _MAX_CHARACTERS else None
    if verdict and (verdict.confidence is not Confidence.DOUBTFUL or not verdict.by_small_model):
        return bool(verdict.confidence)
    return closest.score >= _MAY_CONFIDE
