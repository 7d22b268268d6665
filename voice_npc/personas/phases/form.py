"""Finds the answers to a phase's questions in what a visitor says, whichever question was asked."""

import re
from collections.abc import Mapping

from voice_npc.language import forms, wording
from voice_npc.personas.phases.schema import Phase, Question


def choose(question: Question, text: str) -> str:
    """The option that the words name, or the words themselves if any answer will do."""
    if not question.options:
        return forms.tidied(text) if len(text.split()) <= question.max_words else ""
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
    if direct and not found.get(asked) and not forms.is_small_talk(text):
        cued = [match.start() for question, match in matches.values() if question.ask and found[question.key]]
        own = forms.without_lead_in(text if direct.options else text[: min(cued, default=len(text))])
        own = re.sub(direct.trim, "", own, flags=re.IGNORECASE)
        found[asked] = direct.default if forms.has_no_preference(text) else choose(direct, forms.trimmed(own))
    return {key: value for key, value in found.items() if value}


def directions(phases: tuple[Phase, ...], answers: Mapping[str, str]) -> dict[str, str]:
    """The answers for a prompt: an option stands for its direction."""
    options = {question.key: question.options for phase in phases for question in phase.questions}
    chosen = {key: options.get(key, {}).get(value) for key, value in answers.items()}
    return {key: (option and option.direction) or answers[key] for key, option in chosen.items()}
