"""Whether a line is kind or rude, keeps a promise, or asks for a confidence.

Likeness of meaning finds the lines that may be, and a model is asked about those alone.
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
)
# Cosines of the small embedding model, set with `python -m benchmarks.story.reading --set tuning`.
_NEAR, _UNAIDED = 0.3, 0.55
_PLAINER = 0.1
_SAME_KINDNESS, _SAME_PROMISE = 0.7, 0.45
_MAY_CONFIDE, _CONFIDES = 0.33, 0.55


async def read_manner(
    line: str, statements: Sequence[Statement], standing: Standing, examples: Examples, ask: Ask | None
) -> MannerIntent:
    """With no model to `ask`, only a line that is plainly kind or rude counts."""
    line, kinds = line[-_MAX_CHARACTERS:], {each.kind: each.words for each in statements}
    if "insult" in kinds or "apology" in kinds:
        return MannerIntent(is_rude="insult" in kinds, apologises="apology" in kinds)
    parts = wording.parts_of(line)
    kind, rude, plain = await examples.closest(parts, (_KIND, _RUDE, _PLAIN))
    best, answer = max(kind, rude), ""
    plain = (await examples.closest([best.part], (_KIND, _RUDE, _PLAIN)))[-1]
    if best.score >= max(_NEAR, plain.score - _PLAINER):
        if ask and (verdict := await ask(MANNER, quoted(line))):
            answer = verdict.answer if verdict.confidence else ""
        elif best.score >= max(_UNAIDED, plain.score) and claims.denies(best.part) == claims.denies(best.example):
            answer = "kind" if best is kind else "rude"
    if answer == "rude":
        return MannerIntent(is_rude=True)
    earlier = await examples.likeness([kind.part], standing.kindnesses) if answer and standing.kindnesses else []
    kindness = kind.part if answer == "kind" and max(earlier, default=0) < _SAME_KINDNESS else ""
    kept = await _kept(line, standing, examples, ask) if ask and "promise" not in kinds else ""
    return MannerIntent(kindness, promise=kinds.get("promise", ""), keeps=kept)


async def _kept(line: str, standing: Standing, examples: Examples, ask: Ask) -> str:
    if not standing.promises or wording.asks(line):
        return ""
    (closest,) = await examples.closest([line], [standing.promises])
    verdict = await ask(DONE, quoted(line)) if closest.score >= _SAME_PROMISE else None
    return closest.example if verdict and verdict.confidence is Confidence.SURE else ""


async def confides(line: str, examples: Examples, ask: Ask) -> bool:
    """In doubt it does, since a rumour that is lost costs less than a secret that is told."""
    (closest,) = await examples.closest(wording.parts_of(line, clauses=True), [_CONFIDING])
    if closest.score >= _CONFIDES or readers.speaks_of_secrets(line):
        return True
    if closest.score < _MAY_CONFIDE:
        return False
    verdict = await ask(CONFIDENCE, quoted(line if len(line) <= _MAX_CHARACTERS else closest.part[-_MAX_CHARACTERS:]))
    return verdict is None or bool(verdict.confidence)
