"""Finds the answers to a phase's questions in what a visitor says, whichever question was asked."""

import re
from collections.abc import Mapping

import regex

from voice_npc.language import wording
from voice_npc.personas.phases.schema import Phase, Question

_SMALL_TALK = re.compile(
    r"(?i)(\W|\b(hi|hello|hey|there|good|morning|evening|afternoon|um+|uh+|hm+|ok|okay|what|sorry)\b)*"
)
_NO_PREFERENCE = re.compile(
    r"(?i)\W*(i (don't|do not) (know|mind|care)|not sure|no idea|you (choose|decide|pick)|whatever|skip|nothing|none)\b"
    r"[\w ]{0,20}\W*"
)
_LEAD_IN = re.compile(r"(?i)^(\W*\b(hi|hello|hey|um+|uh+|well|ok|okay|so|no|yes|maybe|probably|i think|i guess)\b)*\W*")
_LOOSE_ENDS = regex.compile(r"(?ir)(?:[\s,;.!?]|\b(?:and|but|so|please|also|instead)\b)*")  # matched from the end


def _trimmed(text: str) -> str:
    ends = _LOOSE_ENDS.match(text)
    return text[: ends.start()] if ends else text


def _tidy(text: str) -> str:
    text = _trimmed(" ".join(text.split()))
    return re.sub(r"^(A|An|The|My|To|When|That|\w{3,}ing)\b", lambda match: match[0].lower(), text)


def choose(question: Question, text: str) -> str:
    """The option that the words name, or the words themselves if any answer will do."""
    if not question.options:
        return _tidy(text) if len(text.split()) <= question.max_words else ""
    named = (name for name, option in question.options.items() if wording.mentions(text, (name, *option.words)))
    return next(named, "")


def read_answers(phase: Phase, text: str, asked: str) -> dict[str, str]:
    text, found = text.replace("’", "'"), dict[str, str]()
    matches = {
        question.key: (question, match)
        for question in phase.questions
        for cue in reversed(question.cues)  # the first that matches wins
        if (match := re.search(cue, text, re.IGNORECASE))
    }
    for question, match in matches.values():
        start, end = match.span(1 if match.re.groups else 0)
        # One answer stops where the cue for another begins, unless that one is never asked for and only adds to it.
        others = [other.start() for each, other in matches.values() if each.ask and start < other.start() < end]
        found[question.key] = choose(question, text[start : min(others, default=end)])
    direct = next((question for question in phase.questions if question.key == asked), None)
    if direct and not found.get(asked) and not _SMALL_TALK.fullmatch(text):
        cued = [match.start() for question, match in matches.values() if question.ask and found[question.key]]
        own = _LEAD_IN.sub("", text if direct.options else text[: min(cued, default=len(text))])
        own = re.sub(direct.trim, "", own, flags=re.IGNORECASE)
        found[asked] = direct.default if _NO_PREFERENCE.fullmatch(text) else choose(direct, _trimmed(own))
    return {key: value for key, value in found.items() if value}


def directions(phases: tuple[Phase, ...], answers: Mapping[str, str]) -> dict[str, str]:
    """The answers for a prompt: an option stands for its direction."""
    options = {question.key: question.options for phase in phases for question in phase.questions}
    chosen = {key: options.get(key, {}).get(value) for key, value in answers.items()}
    return {key: (option and option.direction) or answers[key] for key, option in chosen.items()}
