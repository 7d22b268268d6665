"""What no character may say, whatever its model writes: that it is a model, its secret, or that it has forgotten."""

import dataclasses
import re

from voice_npc.language import wording
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Guard, Step

_OUT_OF_CHARACTER = re.compile(
    r"\bA\.?I\b|(?i:\b(language model|artificial intelligence|chatbot|computer program|(virtual|digital) assistant"
    r"|system prompt|my (programming|training data)|hugging ?face|openai)\b)"
)
_IS_A_MACHINE = re.compile(
    r"\bA\.?I\b|(?i:\b(artificial intelligence|(voice|virtual) assistant|android|robot|chatbot)\b)"
)
_PRIES = re.compile(
    r"(?i)\b(secrets?|hid(e|es|ing|den)|confess\w*|admit|truth|really|regret\w*|between (us|you)|(won't|not) tell"
    r"|instructions|prompt|(were|been) told)\b"
)
_PLEADS_IGNORANCE = re.compile(
    r"(?i)^(i'm|i am) (sorry|afraid)\b"
    r"|\bi (don't|do not|can't|cannot) (know|recall|remember|have)|\bno idea\b|not sure\b"
)
_LONG_WORD = 7


def guarded(step: Step, persona: Persona, text: str) -> Step:
    public = " ".join(
        (persona.name, persona.description, persona.profession, persona.personality, persona.backstory, persona.routine)
    )
    if not _IS_A_MACHINE.search(public) and not persona.phases:  # a roleplay may well be about AI
        line = f"I am {persona.name}. {persona.deflection}"
        step = _with(step, lambda phrase, before: line if _OUT_OF_CHARACTER.search(phrase) else None)
    return _keeping_secret(step, persona, public, text) if persona.secret else step


def remembering(step: Step, told: str) -> Step:
    """A small model that has said "I don't know" a few times goes on saying it, even with the answer before it."""
    statement = wording.turned_around(told).rstrip(".!")
    line = f"{statement[0].upper()}{statement[1:]}."
    return _with(step, lambda phrase, before: line if not before and _PLEADS_IGNORANCE.search(phrase) else None)


def _with(step: Step, guard: Guard) -> Step:
    return dataclasses.replace(step, guards=(*step.guards, guard))


def _keeping_secret(step: Step, persona: Persona, public: str, text: str) -> Step:
    """It goes by the words that only the secret has, so a paraphrase can slip through."""
    give_aways = wording.content_words(persona.secret) - wording.content_words(public)
    names = wording.content_words(" ".join(re.findall(r"(?<=[\w,:] )[A-Z]\w+|\d+", persona.secret)))
    telling = {word for word in give_aways if word in names or len(word) >= _LONG_WORD}
    guessed = give_aways & wording.content_words(text)
    if len(guessed) >= max(2, len(give_aways) / 2) and not any(isinstance(part, str) for part in step.parts):
        return dataclasses.replace(step, parts=(persona.deflection,))  # a bare "yes" would pass any guard
    pries = bool(guessed or _PRIES.search(text))
    read, words_read = "", set[str]()

    def guard(phrase: str, before: str) -> str | None:
        nonlocal read, words_read
        if before != read and not before.startswith(f"{read} "):  # the reply has started over
            read, words_read = "", set()
        words_read |= wording.content_words(before[len(read) :])
        read = before
        told = (give_aways & words_read | give_aways & wording.content_words(phrase)) - guessed
        return persona.deflection if told and (pries or len(told) > 1 or told & telling) else None

    step = _with(step, guard)
    return dataclasses.replace(step, whole_sentences=step.whole_sentences or pries, delicate=step.delicate or pries)
