"""Labelled examples for each probe, worded as a conversation would put them to the reading model."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from voice_npc.dialogue.grounding_reading import ranked
from voice_npc.dialogue.grounding_sources import sentences_of
from voice_npc.dialogue.requests import described
from voice_npc.dialogue.retrieval import as_evidence
from voice_npc.evaluation.script import load_scripts
from voice_npc.language import claims
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.scene import TARGET, Action

# How many of the closest to a line are taken, since the others are seldom read.
SENTENCES, ACTIONS = {"answerable": 3, "unanswerable": 3, "small_talk": 1}, 2


class Example(NamedTuple):
    group: str
    texts: tuple[str, ...]
    is_yes: bool


def written(name):
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def lore_of(persona):
    passages = read_lore(files_in(persona.lore), persona.lore_text).passages
    known = (as_evidence(each) for each in passages if each.is_for(persona.names_and_factions))
    return [source for each in known for source in sentences_of(each.source, each.text, each)]


async def answers(embedder):
    async def likeness(text, others):
        vectors = await embedder.embed_cached([text, *others])
        return list(vectors[1:] @ vectors[0])

    for name, script in load_scripts("grounding_tuning").items():
        sources = lore_of(script.persona)
        for case in script.cases:
            if case.kind in SENTENCES and len(case.say) == 1:
                for source, _ in (await ranked(sources, line := case.say[0], likeness))[: SENTENCES[case.kind]]:
                    is_answer = any(re.search(each, source.spoken, re.IGNORECASE) for each in case.reply_has)
                    yield Example(name, (source.as_read_for(line), claims.as_question(line)), is_answer)
    for sentence, lines in written("answers.toml").items():
        for verdict in ("yes", "no"):
            for line in lines[verdict]:
                yield Example(sentence, (sentence, claims.as_question(line)), verdict == "yes")


async def wishes(embedder):
    for name, script in load_scripts("tuning").items():
        actions = [Action(*each) for each in script.actions.items()]
        for case in script.cases:
            if case.action and len(case.say) == 1 and (case.skill == "promise" or case.action == "none"):
                likeness = await embedder.likeness(case.say, list(map(described, actions)))
                closest = sorted(actions, key=lambda each: -likeness[actions.index(each)])[:ACTIONS]
                for action in (each for each in actions if each in closest or each.name == case.action):
                    deed = action.description.replace(TARGET, "something")
                    yield Example(name, (case.say[0], deed), action.name == case.action)


def refusals():
    for line, replies in written("refusals.toml").items():
        for verdict in ("yes", "no"):
            yield from (Example(line, (line, reply), verdict == "yes") for reply in replies[verdict])


def lines_for(probe, file):
    for name, lines in written(file).items():
        yield from (Example(line, (line,), name == probe.name) for line in lines)
