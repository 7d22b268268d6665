"""What `personas check` remarks on in a persona that loads."""

import re
from collections.abc import Iterator

from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.personas import prompts
from voice_npc.personas.persona import Persona
from voice_npc.scene import Visitor

_LONG_PROMPT_CHARACTERS = 4000


def advice(persona: Persona) -> Iterator[str]:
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
