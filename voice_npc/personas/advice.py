"""What `personas check` remarks on in a persona that loads."""

import re
from collections.abc import Iterator

from voice_npc.language import claims, languages
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.personas import prompts
from voice_npc.personas.persona import Persona
from voice_npc.providers.defaults import warn_once
from voice_npc.providers.protocols import Capabilities
from voice_npc.providers.voices import language_of
from voice_npc.scene import Visitor

_LONG_PROMPT_CHARACTERS = 4000
_FOR_TOPICS = "unsure_line", "declined_line"


def unspoken(persona: Persona, model: Capabilities) -> str:
    if model.speaks((language := languages.load(persona.language)).code):
        return ""
    return (
        f"The language model does not speak {language.name}, so its replies will be poor, and only a plain yes will "
        "settle a sale or a quest. Choose another with --llm: local:large speaks Spanish, French, German, Italian and "
        "Portuguese."
    )


def missing_for_language(persona: Persona) -> Iterator[str]:
    language, voice = languages.load(persona.language), persona.voice_choice.name
    if not language.has_file:
        yield (
            f"{language.name} has no language file, so it is for plain talk: replies are not checked against the lore, "
            "no facts are picked out to remember, and only punctuation shows that a turn is over."
        )
        lines = [key for key in language.lines["persona"] if key not in (*persona.model_fields_set, *_FOR_TOPICS)]
        if lines:
            yield f"These lines stay in English until you set them: {', '.join(lines)}."
        if not voice:
            yield f"No voice is built in for {language.name}, so name one, except in Realtime mode."
    if voice and language_of(voice) not in ("", language.code):
        spoken = f"Its voice is for the language {language_of(voice)!r}, and its own is {language.name}."
        yield (
            f"{spoken} Set language, or choose another voice."
            if language.is_english
            else f"{spoken} Expect a strong accent."
        )
    if not language.is_english:
        with languages.speaking(language.code):
            facts = [topic.convey for topic in persona.topics]
            addressed = [each for each in facts if claims.addresses_reader(each) and not claims.speaks_of_self(each)]
        yield from (
            f'"{each}" may be said word for word, so write it as the character would say it.' for each in addressed
        )


def warn_of_language(persona: Persona, model: Capabilities) -> None:
    gaps = () if languages.load(persona.language).has_file else missing_for_language(persona)
    for remark in filter(None, (unspoken(persona, model), *gaps)):
        warn_once(f"{persona.name}: {remark}")


def advice(persona: Persona) -> Iterator[str]:
    yield from missing_for_language(persona)
    lore = read_lore(files_in(persona.lore), persona.lore_text, persona.lore)
    if passages := lore.passages:
        known = sum(passage.is_for(persona.names_and_factions) for passage in passages)
        yield f"It knows {known} of the {len(passages)} passages of its lore."
    if lore.omissions:
        yield lore.omissions
    if len(persona.examples) < 2 and not persona.phases:
        yield "With fewer than two [[examples]], a small model will ramble."
    size = sum(len(message.content) for message in prompts.opening(persona, Visitor()))
    if size > _LONG_PROMPT_CHARACTERS:
        yield f"Its prompt has {size:,} characters, which a CPU is slow to read. Move background into lore."
    keys = {question.key for phase in persona.phases for question in phase.questions}
    for phase in persona.phases:
        used = re.findall(r"\{(\w+)\}", " ".join((phase.opening, phase.confirm, phase.prompt, phase.cue, phase.note)))
        for key in sorted({key.lower() for key in used} - keys):
            yield f"The phase {phase.name} uses {{{key}}}, which no question sets."
