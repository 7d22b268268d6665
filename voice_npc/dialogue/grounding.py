"""Keeps a character to what it was given: the models that this takes, and the check that each reply gets."""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from voice_npc.dialogue import acts, probes
from voice_npc.dialogue.chat_reader import ChatReader
from voice_npc.dialogue.grounding_check import Check
from voice_npc.dialogue.grounding_reading import Reading
from voice_npc.dialogue.grounding_sources import sentences_in, sources_of
from voice_npc.dialogue.judge import Judge, judges_well
from voice_npc.dialogue.questions import ANSWERED, BORNE_OUT
from voice_npc.dialogue.reading_models import ReadingModels, recipe_for
from voice_npc.language import claims, languages, line_kinds, readers, wording
from voice_npc.language.line_kinds import Kind
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.persona import Persona
from voice_npc.personas.steps import Improvise
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.local.embeddings import Embedder, embedders
from voice_npc.providers.local.reader import Reader
from voice_npc.providers.protocols import Capabilities
from voice_npc.settings import Settings

_FACTUAL = {True: 0.35, False: 0.6}  # by whether the line has the form of a question
_FACTUAL_AS_READ = {True: 0.2, False: 0.35}  # for a question about the world, by whether grounding is strict
_REMARK_AS_READ = 0.7  # for any other line, since the lore is read for a stated need all the same
_FACTUAL_MULTILINGUAL = 0.2  # for a question in another language, of which there are fewer examples
_PERSONAL = {True: 0.25, False: 2}  # by whether it says "you"; the words for that suit most questions that do
_ENDS_IN_QUESTION = _SURELY_CLAIM = _GENERAL = 0.75
_MAY_BE_REQUEST, _ASKS_WITHOUT_MARK = 0.2, 0.8
_SURELY_FACTUAL = {True: 0.95, False: 0.75}  # by whether it is of a kind that is much like small talk
_SURELY_FACTUAL_OF_WORLD = 0.5  # for an open question about neither speaker
_SURELY_RUMOUR, _MAY_BE_RUMOUR, _BANTER = 0.93, 0.15, 0.85
_PLAINLY_NOT_FACTUAL, _MAY_BE_FAVOUR = 0.02, 0.2
_ASKS_REPEAT, _MAY_INSULT, _CALLS_FOR_HELP = 1, -4.5, 1.5  # the probes' log odds
_CALL_FOR_HELP = "I need some help."
_LARGE_SHARE = 0.6
_CHAT: tuple[Kind, float] = "chat", 0


def is_grounded(persona: Persona) -> bool:
    """In phases the character plays a part, which it has to make up. Checking needs a language file."""
    return persona.grounding != "free" and not persona.phases and languages.load(persona.language).has_file


def needs_reader(model: Capabilities) -> bool:
    """A larger model knows what it was not told. One that declares nothing counts as small, but may be any model."""
    return model.small and dataclasses.replace(model, concurrency=None) != Capabilities()


def is_read_for(persona: Persona, model: Capabilities) -> bool:
    return is_grounded(persona) and needs_reader(model)


def _reads_itself(model: Capabilities) -> bool:
    """The reading model knows little but English."""
    return judges_well(model) and not languages.current().is_english


def _is_first(draft: Draft) -> bool:
    return all(each.role != "user" for each in draft.history)


def _question_odds(odds: dict[Kind, float]) -> float:
    return odds["question"] + odds["personal"]


def _surely_factual(check: Check) -> float:
    """The odds from which a line is not left to the model as small talk."""
    line, is_probed = check.line, bool(check.reading and check.reading.is_probed)
    is_impersonal = not (claims.addresses_reader(line) or claims.speaks_of_self(line))
    if is_probed and check.asked == "question" and is_impersonal and claims.asks_openly(line):
        return _SURELY_FACTUAL_OF_WORLD
    return _SURELY_FACTUAL[check.is_own_news or (check.asked == "personal" and is_probed)]


async def _may_insult(reader: Reader, line: str, is_live: bool) -> bool:
    """A curse is as short as a cry of dismay, and "I know" is no reply to it."""
    return await probes.INSULTS.log_odds(reader, line, is_live=is_live) >= _MAY_INSULT


async def _calls_for_help(reader: Reader, check: Check, act: acts.Act, is_live: bool) -> bool:
    """It names nothing that could be refused, and a small model refuses it all the same."""
    is_wish = check.asked == "request" or check.may_decline
    is_wish = is_wish or (check.asked == "chat" and claims.speaks_of_self(check.line))
    if not (is_wish and act in ("other", "favour")) or claims.topic_words(check.line):
        return False
    return await probes.SAME.log_odds(reader, check.line, _CALL_FOR_HELP, is_live=is_live) >= _CALLS_FOR_HELP


async def _act_of(
    reader: Reader, check: Check, odds: dict[acts.Act, float], is_live: Callable[[], bool]
) -> acts.Occasion:
    act = acts.likeliest(odds, is_first=_is_first(check.draft))
    if act in acts.RESPONSES and await _may_insult(reader, check.line, is_live()):
        return "insult"
    if act == "greet" and wording.asks(check.line) and not _is_first(check.draft):
        return "other"  # a "How are you?" in mid-talk wants no second hello
    return "help" if await _calls_for_help(reader, check, act, is_live()) else act


class Grounder:
    """Characters may share one. Its `readers` also serve actions and the coach."""

    def __init__(self, settings: Settings) -> None:
        # The weights that tell kinds of line apart fit the default embeddings alone.
        self._embedder = Embedder(settings.model_copy(update={"voice_npc_embeddings": None}))
        _, self._large = embedders(settings)
        self.readers = ReadingModels(settings)

    async def close(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._embedder.close)
            if self._large:
                stack.push_async_callback(self._large.close)
            await self.readers.close()

    async def prepare(
        self, engine: PersonaEngine, draft: Draft, llm: FailoverChat, closest: Sequence[Evidence]
    ) -> None:
        if is_grounded(engine.persona):
            await self._embedder.open()
            if _reads_itself(llm.capabilities) and not draft.text:
                for question in (ANSWERED, BORNE_OUT):
                    await Judge(llm).make_ready(question)
            if reader := await self._reader_for(llm.capabilities):
                sources = *sources_of(engine, draft), *sentences_in(closest)
                await self._likeness(reader, "", [source.with_keywords for source in sources])
        else:
            await self._reader_for_openings(engine.persona, llm.capabilities)

    async def occasion_of(
        self, persona: Persona, draft: Draft, llm: FailoverChat, is_live: bool
    ) -> acts.Occasion | None:
        """For a free character that has openings of its own, since no check reads its visitors' lines."""
        line = prompts.bare(draft.text)
        if not (line and (reader := await self._reader_for_openings(persona, llm.capabilities))):
            return None
        act = acts.likeliest(await probes.ACT.odds(reader, line, is_live=is_live), is_first=_is_first(draft))
        odds = await probes.KIND.odds(reader, line, is_live=is_live)
        if odds["claim"] > _SURELY_CLAIM and claims.addresses_reader(line):
            return "rumour"
        is_general = odds["question"] + odds["aside"] > _GENERAL and claims.asks_openly(line)
        return "question" if act == "other" and is_general and not claims.addresses_reader(line) else act

    async def check(
        self, engine: PersonaEngine, draft: Draft, llm: FailoverChat, is_live: Callable[[], bool], is_cue: bool
    ) -> Check | None:
        """None if the model's words are free, or if it has none to write."""
        if not (is_grounded(engine.persona) and any(isinstance(part, Improvise) for part in draft.step.parts)):
            return None
        reader = await self._reader_for(llm.capabilities)
        is_strict = engine.persona.grounding == "strict"
        asks_nothing = is_cue or draft.step.conveys or (draft.intent.refuses_terms and not draft.intent.asks)
        kind, factual = _CHAT if asks_nothing else await self._kind(draft, reader, is_live, is_strict=is_strict)
        chat = ChatReader(Judge(llm, is_live)) if _reads_itself(llm.capabilities) else None
        if is_beyond_it := bool(reader and kind == "request" and is_strict and not draft.actions):
            kind = "question"  # it can do nothing but tell how things stand, and a small model would oblige
        line = prompts.bare(draft.text)
        reading = Reading(line, reader, partial(self._likeness, reader), is_live, chat) if reader else None
        check = Check(engine, draft, kind, reading)
        check.is_adapted = llm.capabilities.adapted and draft.prompt.adapted
        check.may_decline = check.is_adapted and is_beyond_it
        check.wants_no_fact = factual < _PLAINLY_NOT_FACTUAL
        check.may_be_chat = check.is_adapted and not is_strict and factual < _surely_factual(check)
        if reader and probes.suit(reader) and not asks_nothing and line:
            odds = await probes.ACT.odds(reader, line, is_live=is_live())
            if kind == "claim":
                is_like_chat = odds["tease"] + odds["leave"] > _BANTER or claims.speaks_of_self(line)
                check.may_be_remark = check.is_adapted and is_like_chat and factual < _SURELY_RUMOUR
                check.may_be_chat &= is_like_chat
            else:
                check.act, check.has_read_act = await _act_of(reader, check, odds, is_live), True
                if check.act == "help" and is_beyond_it:
                    check.kind, check.asked, check.is_factual = "chat", "chat", False
                elif is_beyond_it and odds["favour"] >= _MAY_BE_FAVOUR:  # "I don't know" is no reply to an order
                    check.act = "favour"
                repeat = await probes.ASKS_REPEAT.log_odds(reader, line, is_live=is_live())
                check.asks_repeat = repeat >= _ASKS_REPEAT
        return check

    async def _kind(
        self, draft: Draft, reader: Reader | None, is_live: Callable[[], bool], *, is_strict: bool
    ) -> tuple[Kind, float]:
        """With the odds that a fact is at stake."""
        if not (line := prompts.bare(draft.text)) or readers.exclaims(line):
            return _CHAT
        least = _FACTUAL[wording.asks(line)]
        is_of_world = (wording.asks(line) or claims.asks_openly(line)) and (
            is_strict or not claims.addresses_reader(line)
        )
        if is_of_world and not languages.current().is_english:
            least = _FACTUAL_MULTILINGUAL
        personal = _PERSONAL[claims.addresses_reader(line)]
        if reader and probes.suit(reader):
            personal = 1
            least = _FACTUAL_AS_READ[is_strict] if is_of_world else _REMARK_AS_READ
            odds, endings = await probes.KIND.odds(reader, line, is_live=is_live()), []
            if odds["claim"] >= _MAY_BE_RUMOUR and not (wording.asks(line) or claims.speaks_of_self(line)):
                least = _MAY_BE_RUMOUR  # it may take something for granted, as "Pity the mill burnt down" does
        else:
            odds, *endings = await self._odds_by_embedding(line)
        odds = max([odds, *(each for each in endings if _question_odds(each) > _ENDS_IN_QUESTION)], key=_question_odds)
        is_of_another = claims.leans_back(line) and not claims.addresses_reader(line)
        is_personal = odds["personal"] > personal * odds["question"] and not is_of_another
        asked: Kind = "personal" if is_personal else "question"
        odds = odds | {"question": _question_odds(odds)}
        if line.endswith(".") and odds["question"] < _ASKS_WITHOUT_MARK:
            odds = odds | {"question": 0, "chat": odds["chat"] + odds["question"]}
        if (factual := odds["question"] + odds["claim"]) < least:
            others: tuple[Kind, ...] = ("chat", "request", "aside")
            return max(others, key=odds.__getitem__), factual
        if draft.actions and max(each["request"] for each in (odds, *endings)) > _MAY_BE_REQUEST:
            return "request", factual
        if (wording.asks(line) and odds["question"]) or odds["question"] > odds["claim"]:
            return asked, factual
        is_own_news = draft.intent.statements and claims.speaks_of_self(line) and odds["claim"] < _SURELY_CLAIM
        return "chat" if is_own_news else "claim", factual

    async def _odds_by_embedding(self, line: str) -> list[dict[Kind, float]]:
        """For the line, and then for each of its endings that could be a question."""
        parts = [line, *line_kinds.endings(line)]
        vectors = await self._embedder.embed_cached(list(map(line_kinds.as_heard, parts)))
        odds, *endings = map(line_kinds.odds_of_kinds, parts, vectors)
        # "When she was little" has the form of a personal question, but is put to nobody.
        return [odds] + [
            each if claims.addresses_reader(part) or claims.speaks_of_self(part) else each | {"personal": 0}
            for part, each in zip(parts[1:], endings, strict=True)
        ]

    async def _reader_for(self, model: Capabilities) -> Reader | None:
        return await self.readers.required(recipe_for(model)) if needs_reader(model) else None

    async def _reader_for_openings(self, persona: Persona, model: Capabilities) -> Reader | None:
        is_wanted = persona.grounding == "free" and persona.openings.text and not persona.phases
        if not (is_wanted and model.adapted and languages.current().is_english):
            return None
        return await self.readers.optional(recipe_for(model))

    async def _likeness(self, reader: Reader, text: str, others: Sequence[str]) -> list[float]:
        """The probes find an oblique answer, so it is worth a second model's time to put that among the closest."""
        shares, scores = {self._embedder: 1.0}, np.zeros(len(others))
        if self._large and probes.suit(reader):
            shares = {self._embedder: 1 - _LARGE_SHARE, self._large: _LARGE_SHARE}
        for embedder, share in shares.items():
            vectors = await embedder.embed_cached([text, *others])
            scores += share * np.einsum("od,d->o", vectors[1:], vectors[0])
        return list(map(float, scores))
