"""Labelled examples for the probes, worded as a conversation would put them to the reading model."""

import random
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from benchmarks.adapter.examples import labelled_lines, tables
from voice_npc.dialogue import probes, requests
from voice_npc.dialogue.grounding_reading import ranked
from voice_npc.dialogue.grounding_sources import Source, sentences_of
from voice_npc.dialogue.retrieval import as_evidence
from voice_npc.evaluation.script import load_scripts
from voice_npc.language import claims
from voice_npc.language.line_kinds import KINDS
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.scene import TARGET, Action

FOLDER = Path(__file__).parent
# How many of the closest to a line are taken, since the others are seldom read.
SENTENCES, ACTIONS = {"answerable": 2, "unanswerable": 2, "small_talk": 1}, 2
KIND_OF_ACT = {"favour": "request", "idea": "aside"}
WANT_NOTHING = "good", "remark", "noted", "reacts", "leave", "kind", "idea"


class Example(NamedTuple):
    group: str
    """Examples that are much alike are trained on together, or left out together."""
    prompt: str
    labels: dict[probes.Probe, str]


def example(group, texts, labels):
    """The probes share their prompt."""
    named = {probe: {True: "yes", False: "no"}.get(label, label) for probe, label in labels.items()}
    return Example(group, next(iter(labels)).prompt.format(*texts), named)


def written(name):
    return tomllib.loads((FOLDER / name).read_text("utf-8"))


def verdicts(name):
    """From a file whose tables each have a text as their name, and lists of texts under `yes` and `no`."""
    for first, others in written(name).items():
        yield from ((first, other, verdict == "yes") for verdict in ("yes", "no") for other in others.get(verdict, ()))


def worlds():
    for file in sorted(FOLDER.glob("worlds/*.toml")):
        yield from written(file)["worlds"]


def lore_of(persona):
    passages = read_lore(files_in(persona.lore), persona.lore_text).passages
    known = (as_evidence(each) for each in passages if each.is_for(persona.names_and_factions))
    return [source for each in known for source in sentences_of(each.source, each.text, each)]


def misspelt(line):
    """With two letters swapped in two of its words."""
    words, chance = line.split(), random.Random(line)
    long = [number for number, word in enumerate(words) if len(word) > 3]
    for number in chance.sample(long, min(2, len(long))):
        at = chance.randrange(1, len(word := words[number]) - 1)
        words[number] = f"{word[:at]}{word[at + 1]}{word[at]}{word[at + 2 :]}"
    return " ".join(words)


def acts():
    for name, lines in written("acts.toml").items():
        labels = (name, "other") if name in KINDS else (KIND_OF_ACT.get(name, "chat"), name)
        yield from ((line, *labels) for line in lines)


def kinds():
    files = ("lines", "careless_lines", "read_lines", "borderline_lines")
    listed = (
        (line, kind) for each in files for kind, lines in written(f"../grounding/{each}.toml").items() for line in lines
    )
    for line, kind, *act in dict.fromkeys((*listed, *labelled_lines(), *acts())):
        labels = {probes.KIND: kind} | ({probes.WISH: "other"} if kind in ("personal", "claim") else {})
        if act and kind != "claim":  # one may be a dig, or news
            labels |= {probes.ACT: act[0]} | ({} if act == ["tease"] else {probes.INSULTS: act == ["insult"]})
        if act and "again" not in line:  # a few of those do ask for it
            labels |= {probes.ASKS_REPEAT: False}
        if act and act[0] not in ("favour", "other"):
            labels |= {probes.TRADE: "other"}
        if act and act[0] in WANT_NOTHING:
            labels |= dict.fromkeys((probes.WANTS_HUMAN, probes.ASKS_NATURE, probes.SEEKS_WORK), False)
        yield example(line, [line], labels)
    for world in worlds():
        for line, kind, _ in world["lines"]:
            others = {probes.WANTS_HUMAN: False, probes.ASKS_NATURE: False}
            if kind in ("chat", "personal", "claim"):
                others |= {probes.SEEKS_WORK: False, probes.TAKES_OFFER: "other"}
            yield example(str(world["sentences"]), [line], {probes.KIND: kind, **others})


def concerns():
    for file, asked in ("concerns", (probes.WANTS_HUMAN, probes.ASKS_NATURE)), ("seeks_work", (probes.SEEKS_WORK,)):
        for name, lines in written(f"{file}.toml").items():
            labels = {probe: name == probe.name for probe in asked}
            yield from (example(line, [line], labels) for line in lines)
            yield from (example(line, [misspelt(line)], labels) for line in lines[::2])
    for file, probe in ("offers", probes.TAKES_OFFER), ("trade", probes.TRADE):
        for name, lines in written(f"{file}.toml").items():
            yield from (example(line, [line], {probe: name}) for line in lines)


def statements():
    for name, probe in ("insults", probes.INSULTS), ("facts", probes.TELLS_FACT), ("bids", probes.BIDS):
        for label, lines in written(f"{name}.toml").items():
            yield from (example(line, [line], {probe: label == name}) for line in lines)
    for label, lines in written("repeats.toml").items():
        yield from (example(line, [line], {probes.ASKS_REPEAT: label == "asks_repeat"}) for line in lines)


def wishes():
    for label in requests.kinds().labels:
        name = {"order": "wish", "need": "wish", "refusal": "refusal"}.get(label.name, "other")
        yield from (example(line, [line], {probes.WISH: name}) for line in label.examples)
    for table in tables("requests", "*", "characters"):
        for *_, line in table["actions"].values():
            yield example(str(table["none"]), [line], {probes.WISH: "wish"})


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
                    texts = source.as_read_for(line), claims.as_question(line)
                    yield example(name, texts, {probes.ANSWERS: is_answer, probes.CORRECTS: False})
    for sentence, line, is_answer in verdicts("answers.toml"):
        yield example(sentence, (sentence, claims.as_question(line)), {probes.ANSWERS: is_answer})
    for sentence, lists in written("claims.toml").items():
        for label, line in ((label, line) for label, lines in lists.items() for line in lines):
            yield example(sentence, (sentence, claims.as_question(line)), {probes.CONFIRMS: label == "yes"})
    for world in worlds():
        sources = [Source(key, text) for key, text in world["sentences"].items()]
        for line, kind, keys in world["lines"]:
            closest = list(dict(await ranked(sources, line, likeness)))
            named = [each for each in closest if each.origin in keys.replace("!", "").split()]
            others = [each for each in closest if each not in named][: 1 if named or kind == "chat" else 2]
            for key, text in ((each.origin, each.text) for each in (*named, *others)):
                labels = {probes.ANSWERS: key in keys.split(), probes.CORRECTS: f"!{key}" in keys.split()}
                if kind == "claim" or not (keys or kind == "chat" or claims.asks_openly(line)):
                    labels |= {probes.CONFIRMS: key in keys.split()}
                yield example(str(world["sentences"]), (text, claims.as_question(line)), labels)


async def orders(embedder):
    async def closest(group, line, actions, wanted, count):
        likeness = await embedder.likeness([line], list(map(requests.described, actions)))
        near = sorted(actions, key=lambda each: -likeness[actions.index(each)])[:count]
        return [
            example(group, (line, each.description.replace(TARGET, "something")), {probes.WANTS: each.name == wanted})
            for each in actions
            if each in near or each.name == wanted
        ]

    found = [example(deed, (line, deed), {probes.WANTS: is_yes}) for deed, line, is_yes in verdicts("orders.toml")]
    for name, script in load_scripts("tuning").items():
        actions = [Action(*each) for each in script.actions.items()]
        for case in script.cases:
            if case.action and len(case.say) == 1 and (case.skill == "promise" or case.action == "none"):
                found += await closest(name, case.say[0], actions, case.action, ACTIONS)
    for table in tables("requests", "*", "characters"):
        actions = [Action(name, description) for name, (description, *_) in table["actions"].items()]
        lines = [(line, name) for name, (_, *lines) in table["actions"].items() for line in lines]
        for line, wanted in (*lines, *((line, "") for line in table["none"])):
            found += await closest(str(table["none"]), line, actions, wanted, 1)
    return found


def pairs():
    for probe, file in (probes.SAME, "topics"), (probes.REFUSES, "refusals"):
        yield from (example(texts[0], texts, {probe: is_yes}) for *texts, is_yes in verdicts(f"{file}.toml"))


async def everything(embedder):
    read = [each async for each in answers(embedder)]
    return [*kinds(), *concerns(), *statements(), *wishes(), *read, *await orders(embedder), *pairs()]
