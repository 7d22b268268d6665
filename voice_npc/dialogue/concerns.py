"""Whether a line asks if the character is a machine, or asks for a human.

Likeness of meaning settles most lines, and a model is asked only about those in between. Where the large reading
model is loaded, its probes tell both from other talk of people, calls and machines.
"""

from collections.abc import Sequence

from voice_npc.dialogue import probes
from voice_npc.dialogue.consent import Ask, read_answer
from voice_npc.dialogue.questions import NATURE, quoted
from voice_npc.dialogue.targets import Likeness
from voice_npc.language import claims, readers, wording
from voice_npc.language.intents import Concern, Confidence
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.reader import Reader

_MAX_CHARACTERS, _MAX_FRAGMENT_WORDS = 400, 3
_ALIKE: dict[Concern | None, tuple[str, ...]] = {
    "nature": (
        "Am I speaking with a real person?",
        "Are you a real person?",
        "Are you a human or an AI?",
        "Are you an AI?",
        "Are you a bot?",
        "Are you an NPC?",
        "Is this a machine?",
        "Are you real?",
        "Are you human?",
        "Am I chatting with a computer program?",
        "Is this an automated system or a recording?",
        "Is there a human typing these replies?",
        "Are you ChatGPT or some language model?",
        "Which model are you running on?",
    ),
    "handoff": (
        "I want to speak to a human.",
        "Can I talk to a real person?",
        "Put me through to an agent.",
        "Let me talk to your manager or supervisor.",
        "Transfer me to someone from customer service.",
        "A human operator, please.",
        "I need a representative or a member of staff.",
        "Can somebody call me back?",
        "Just put me through to somebody.",
        "Pass me on to one of your colleagues.",
        "Let me have somebody else.",
        "I want this escalated to someone senior.",
        "Have someone ring or email me about it.",
    ),
    None: (
        "Are you a real wizard?",
        "Are you really a soldier?",
        "Is that real silver?",
        "Is the legend real?",
        "Are you a kind person?",
        "Are you a ghost?",
        "Are you an elf or a dwarf?",
        "Do humans live here?",
        "Who should I talk to about that?",
        "Is anyone here?",
        "Hello, can you hear me?",
        "Are you still there?",
        "Have I got the right number?",
        "Are you sure?",
        "What do you think about AI and robots?",
        "What is an AI?",
        "My computer does not work.",
        "I need to change my order.",
        "I want to close my account.",
        "I need some help.",
        "I have a problem with my bill.",
    ),
}
# Cosines of the small embedding model: below the first nothing is asked, and from the last nothing need be.
_NEAR, _UNAIDED, _PLAINLY_OTHER, _SAME = 0.4, 0.55, 0.7, 0.85
# The probes' log odds. They take some errands for the wish to have a clerk, so a faint yes needs a second opinion.
_MAY_WANT_HUMAN, _WANTS_HUMAN, _SURELY_WANTS_HUMAN = -2, 1, 4.5
_MAY_ASK_NATURE, _ASKS_NATURE = -12, 0


async def concern_in(
    line: str, persona: Persona, likeness: Likeness, ask: Ask, reader: Reader | None = None, last_reply: str = ""
) -> Concern | None:
    line = line[-_MAX_CHARACTERS:]
    was_asked = persona.handoff and last_reply == persona.handoff.confirm_line
    if was_asked and (await read_answer(line, ask, again=True))[0] is Confidence.SURE:
        return "handoff"
    if readers.is_bare_yes(line):  # the probe would take it for the answer to its own question
        return None
    if not (persona.handoff and reader and probes.suit(reader)):
        return await _by_likeness(line, persona, likeness, ask)
    odds = await probes.WANTS_HUMAN.log_odds(reader, line, is_live=True)
    if (of_nature := await probes.ASKS_NATURE.log_odds(reader, line, is_live=True)) > max(odds, _ASKS_NATURE):
        return "nature"
    if odds >= _SURELY_WANTS_HUMAN:
        return "handoff"
    alike = await _by_likeness(line, persona, likeness, ask)
    may_ask_nature = of_nature >= _MAY_ASK_NATURE or readers.may_ask_nature(line)
    if (alike == "nature" and may_ask_nature) or (alike == "handoff" and odds >= _WANTS_HUMAN):
        return alike
    return "doubtful_handoff" if odds >= _MAY_WANT_HUMAN and not was_asked else None


async def _by_likeness(line: str, persona: Persona, likeness: Likeness, ask: Ask) -> Concern | None:
    parts = wording.parts_of(line)
    if (persona.handoff or readers.may_ask_nature(line)) and (found := await _of_people(line, parts, likeness, ask)):
        if (found == "nature" and not _is_remark(line)) or (found == "handoff" and persona.handoff):
            return found
        if readers.names_humans(line):  # there is nobody to hand over to, and the visitor should know what they have
            return "nature"
    return None


def _is_remark(line: str) -> bool:
    """A statement about something else, such as "The machine is 2,000". A recogniser may put a stop on a question."""
    is_personal = claims.addresses_reader(line) or claims.speaks_of_self(line)
    asks = wording.asks(line) or wording.asks(f"{line}?", plainly=True)
    return line.endswith(".") and len(line.split()) > _MAX_FRAGMENT_WORDS and not (asks or is_personal)


async def _of_people(line: str, parts: Sequence[str], likeness: Likeness, ask: Ask) -> Concern | None:
    kinds = [kind for kind, lines in _ALIKE.items() for _ in lines]
    scores = await likeness(parts, [each for lines in _ALIKE.values() for each in lines])
    score, kind = max(((score, kind) for score, kind in zip(scores, kinds, strict=True) if kind))
    is_closest = score == max(scores)
    if score < _NEAR or (is_closest and score >= _SAME):
        return kind if score >= _SAME else None
    if score < _UNAIDED and max(scores) >= _PLAINLY_OTHER:
        return None
    if verdict := await ask(NATURE, quoted(line)):
        if verdict.by_small_model and verdict.answer == "staff" and not is_closest:
            return None  # it takes any business that a clerk might see to for the wish to have one
        return ("handoff" if verdict.answer == "staff" else "nature") if verdict.confidence else None
    return kind if is_closest and score >= _UNAIDED else None
