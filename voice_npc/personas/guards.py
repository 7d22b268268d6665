"""What no character may say, whatever its model writes: that it is human, its secret, or that it has forgotten.

Nor does it speak of being a model unasked. A sincere question is answered by rule, before any of this.
"""

import dataclasses

from voice_npc.language import claims, languages, replies, wording
from voice_npc.language.intents import Intent
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Guard, Step

_LONG_WORD, _TELLING_WORDS = 7, 4


def guarded(step: Step, persona: Persona, text: str, intent: Intent) -> Step:
    public = " ".join(
        (persona.name, persona.description, persona.profession, persona.personality, persona.backstory, persona.routine)
    )
    if not persona.phases:
        step = _with(step, lambda phrase, before: persona.disclosure if replies.claims_humanity(phrase) else None)
    if handoff := persona.handoff:  # only the rule hands over, so the model must not copy its line
        step = _with(step, lambda phrase, before: "" if _is_part_of(phrase, handoff.line) else None)
    if not replies.names_machine(public) and not persona.phases:  # a roleplay may well be about AI
        line = out_of_character_line(persona)
        step = _with(step, lambda phrase, before: line if replies.breaks_character(phrase) else None)
    return _keeping_secret(step, persona, public, text, intent) if persona.secret and not step.conveys else step


def out_of_character_line(persona: Persona) -> str:
    return f"{wording.fill(languages.line('own_name'), {'name': persona.name})} {persona.deflection}"


def recalled(told: str) -> str:
    """The visitor's words about themselves, as the character says them back."""
    words = {"words": told.rstrip(".!"), "turned": wording.turned_around(told).rstrip(".!")}
    return wording.as_sentences(wording.fill(languages.line("recalled"), words))


def remembering(step: Step, told: str) -> Step:
    """A small model that has said "I don't know" a few times goes on saying it, even with the answer before it."""
    line = recalled(told)
    return _with(step, lambda phrase, before: line if not before and replies.pleads_ignorance(phrase) else None)


def naming_teller(step: Step, rumour: str, teller: str, text: str, *, exactly: bool) -> Step:
    """Hearsay is told with its source, or else as it stands. A model that muddles "you" and "I" tells it `exactly`."""
    named = wording.content_words(teller)
    telling = claims.topic_words(rumour) - named - wording.content_words(text)

    def guard(sentence: str, before: str) -> str | None:
        is_told = len(telling & wording.content_words(sentence)) >= max(1, len(telling) / 2)
        return rumour if is_told and (exactly or not named & wording.content_words(f"{before} {sentence}")) else None

    return dataclasses.replace(_with(step, guard), whole_sentences=True, delicate=True)


def _is_part_of(phrase: str, line: str) -> bool:
    return len(phrase.split()) >= _TELLING_WORDS and phrase in line


def _with(step: Step, guard: Guard) -> Step:
    return dataclasses.replace(step, guards=(*step.guards, guard))


def _keeping_secret(step: Step, persona: Persona, public: str, text: str, intent: Intent) -> Step:
    """It goes by the words that only the secret has, so a paraphrase can slip through."""
    give_aways = wording.content_words(persona.secret) - wording.content_words(public)
    names = wording.names_and_numbers(persona.secret)
    telling = {word for word in give_aways if word in names or len(word) >= _LONG_WORD}
    guessed = give_aways & wording.content_words(text)
    if len(guessed) >= max(2, len(give_aways) / 2) and not any(isinstance(part, str) for part in step.parts):
        return dataclasses.replace(step, parts=(persona.deflection,))  # a bare "yes" would pass any guard
    pries = bool(guessed) or intent.pries
    read, words_read = "", set[str]()

    def guard(phrase: str, before: str) -> str | None:
        nonlocal read, words_read
        if before != read and not before.startswith(f"{read} "):  # the reply has started over
            read, words_read = "", set()
        words_read |= wording.content_words(before[len(read) :])
        read = before
        told = (give_aways & words_read | give_aways & wording.content_words(phrase)) - guessed
        is_telling = pries or len(told) > 1 or told & telling or claims.denies(phrase)  # "Never mind the ruby."
        is_half_of_it = 2 * len(told) >= len(give_aways) and claims.speaks_of_self(phrase)
        return persona.deflection if told and (is_telling or is_half_of_it) else None

    step = _with(step, guard)
    return dataclasses.replace(step, whole_sentences=step.whole_sentences or pries, delicate=step.delicate or pries)
