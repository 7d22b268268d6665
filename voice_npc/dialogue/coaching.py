"""Reads a learner's set-up, their turns against a counterpart, and what they want after the feedback.

Each sentence is judged once, as soon as it has been heard, so that neither the reply nor the feedback waits for it.
"""

import asyncio
import contextlib
import functools
from collections.abc import Sequence
from dataclasses import replace

from cachetools import LRUCache

from voice_npc.dialogue import briefing
from voice_npc.dialogue.classifier import Classes, Classifier, Label, Odds, with_last_word
from voice_npc.dialogue.impressions import ATTITUDE, Impressions
from voice_npc.dialogue.judge import Judge
from voice_npc.dialogue.likeness import Examples
from voice_npc.dialogue.questions import INSULT, quoted
from voice_npc.dialogue.reading_models import ReadingModels, recipe_for
from voice_npc.errors import ProviderError
from voice_npc.language import claims, figures, readers, wording
from voice_npc.language.intents import Confidence, Intent, Mention, RehearsalIntent, Remark, Setup
from voice_npc.personas.coaching.brief import FOLDER, GENERAL, Brief, ready_briefs
from voice_npc.personas.coaching.coach import RETRYING, Coach
from voice_npc.personas.phases.flow import Flow
from voice_npc.personas.phases.position import Position
from voice_npc.personas.steps import State
from voice_npc.providers.local.reader import LARGE_READER
from voice_npc.scene import Scene
from voice_npc.util.documents import read_toml

# Odds and cosines, set with `python -m benchmarks.coach --set tuning`.
_SUSPECTED, _ACCUSES = 0.5, 0.7  # for all serious moves together
_NO_INSULT = 0.1
_MADE, _HALF_MADE, _SURE = 0.4, 0.2, 0.75
_FITS_QUESTION, _FITS_STATEMENT, _COVERS, _NAMES_MOMENT = 0.5, 0.6, 0.55, 0.35
_CLEAR_LEAD, _OTHER_SIDES_LEAD = 0.12, 0.05
_MAX_REMARKS, _MAX_REMARK_WORDS, _MAX_AMOUNTS = 24, 30, 4
_MAX_BACKGROUND_LINES, _HIGHLIGHTS, _HIGHLIGHT_WORDS = 60, 3, range(5, 31)
_ASKS_OFFER = ("What can you offer?", "Name a figure.", "How much are you willing to give?", "What is your best offer?")
_TASKS = {
    "figure": f"Say what the figure {figures.MASK} is in the speaker's words.",
    "wish": "A learner has had feedback from a coach. Classify what they say.",
    "side": "Somebody wants to rehearse a conversation. Say whether they bargain over money in it.",
    "setup": "Somebody wants to rehearse a conversation. Say which kind it is.",
}


@functools.cache
def _classes(name: str) -> Classes:
    tables = read_toml(FOLDER / "readings.toml", "examples")[name]
    ready = [Label(key, each.means, each.suits) for key, each in ready_briefs().items() if each.suits]
    own = [Label(key, table["means"], tuple(table["examples"])) for key, table in tables.items()]
    return Classes(name, _TASKS[name], (*ready * (name == "setup"), *own))


def _moves(brief: Brief) -> Classes:
    labels = tuple(Label(name, move.means, move.examples) for name, move in brief.rubric.items() if move.examples)
    return Classes("move", "Classify what somebody says in a difficult conversation.", labels)


def _best(odds: Odds) -> str:
    return max(odds, key=odds.__getitem__)


class CoachingReader:
    def __init__(self, classifier: Classifier, examples: Examples, readers: ReadingModels) -> None:
        self._classifier, self._examples, self._readers = classifier, examples, readers
        self._judged = LRUCache[tuple[Classes, str], Odds](1024)
        self._objections = LRUCache[tuple[str, str], tuple[str, ...]](32)

    async def prepare(self, flow: Flow, text: str, state: State, judge: Judge) -> None:
        """`text` is what the learner has said so far."""
        at, phase = Position.model_validate(state), flow.current(state)
        if phase and phase.counterpart:
            brief = flow.coach(at).brief
            finished = [each for each in wording.sentences(text) if claims.is_finished(each)]
            await self._remarks(brief, " ".join(finished), judge)
            if judge.llm.capabilities.small and not (text or brief.objections or flow.coach(at).rehearsal.turns):
                await judge.llm.prepare(replace(flow.coach(at).improvising(), lasting=True))
        elif not state:
            for name in _TASKS:
                await self._classifier.odds(await asyncio.to_thread(_classes, name), [])
            impressions = await self._impressions(judge)
            await self._classifier.odds(_moves(flow.scenario.brief or ready_briefs()[GENERAL]), [], impressions)
            if not impressions:
                await judge.make_ready(INSULT)

    async def read(self, flow: Flow, text: str, intent: Intent, scene: Scene, state: State, judge: Judge) -> Intent:
        at, phase = Position.model_validate(state), flow.current(state)
        if phase and phase.counterpart and not intent.phase.leaves:
            return replace(intent, rehearsal=await self._turn(flow.coach(at).brief, text, judge))
        if phase and phase.rubric and not intent.phase.leaves:
            intent = replace(intent, rehearsal=await self._wish(flow.coach(at), text, judge))
        after = Position.model_validate(flow.step(text, intent, scene, state).state)
        begins = after.round in after.rehearsals and (after.session, after.round) != (at.session, at.round)
        if begins and intent.rehearsal.wish != "retry":
            setup = await self._setup(flow, after, judge)
            return replace(intent, rehearsal=replace(intent.rehearsal, setup=setup))
        return intent

    async def _impressions(self, judge: Judge) -> Impressions | None:
        is_large = recipe_for(judge.llm.capabilities) == LARGE_READER
        reader = await self._readers.optional(LARGE_READER) if is_large else None
        return Impressions(reader, ATTITUDE, judge.is_live) if reader else None

    async def _sorted(
        self, classes: Classes, texts: Sequence[str], judge: Judge, impressions: Impressions | None = None
    ) -> list[Odds]:
        async def judged(text: str, odds: Odds) -> Odds:
            if (classes, text) not in self._judged and not judge.llm.capabilities.small:
                verdict = await judge.ask(classes.question, quoted(text))
                self._judged[classes, text] = with_last_word(odds, verdict.answer) if verdict else odds
            return self._judged.get((classes, text), odds)

        pairs = list(zip(texts, await self._classifier.odds(classes, texts, impressions), strict=True))
        if judge.llm.capabilities.concurrency == 1:
            return [await judged(*pair) for pair in pairs]
        return await asyncio.gather(*(judged(*pair) for pair in pairs))

    async def _remarks(self, brief: Brief, text: str, judge: Judge) -> list[Remark]:
        parts, remarks = wording.remarks_in(text, _MAX_REMARK_WORDS, _MAX_REMARKS), []
        serious = [name for name, move in brief.rubric.items() if move.kind == "serious" and move.examples]
        impressions = await self._impressions(judge)
        for part, odds in zip(parts, await self._sorted(_moves(brief), parts, judge, impressions), strict=True):
            # Embeddings alone miss who said it of whom.
            if _best(odds) == "insult" and judge.llm.capabilities.small and not impressions:
                verdict = await judge.ask(INSULT, quoted(part))
                odds = odds | {"insult": 0} if verdict and verdict.odds.get("insult", 1) < _NO_INSULT else odds
            chance = sum(odds[name] for name in serious)
            rest = {name: each / max(1 - chance, 1e-6) for name, each in odds.items() if name not in serious}
            if chance >= _ACCUSES:
                remarks.append(Remark(part, max(serious, key=odds.__getitem__), chance))
            else:  # what is suspected of being a mistake earns no praise
                move = _best(rest) if rest[_best(rest)] >= _MADE and chance < _SUSPECTED else "other"
                also = tuple(name for name, each in rest.items() if each >= _HALF_MADE and name != move)
                remarks.append(Remark(part, move, odds[move], also))
        return remarks

    async def _mentions(self, sentences: Sequence[str], judge: Judge) -> list[Mention]:
        found = [(number, each) for number, text in enumerate(sentences) for each in figures.amounts_in(text)]
        found = found[-_MAX_AMOUNTS * max(1, len(sentences) // 2) :]
        odds = await self._sorted(_classes("figure"), [each.clause for _, each in found], judge)
        return [
            Mention(amount.value, _role(each, amount.clause), number, amount.is_percent)
            for (number, amount), each in zip(found, odds, strict=True)
        ]

    async def _turn(self, brief: Brief, text: str, judge: Judge) -> RehearsalIntent:
        remarks = await self._remarks(brief, text, judge)
        wishes = [each.move for each in remarks if each.move in ("hint", "retry") and each.chance >= _MADE]
        if wishes and len(remarks) <= 2:
            return RehearsalIntent(wishes[0])
        mentions = await self._mentions([each.text for each in remarks], judge) if brief.figure else []
        if (
            brief.figure and brief.figure.stakes and not brief.figure.current
        ):  # any sum that is no evidence is the price
            is_price = [each.move != "evidence" and not claims.denies(each.text) for each in remarks]
            mentions = [
                replace(m, role="current") if m.role == "other" and is_price[m.sentence] else m for m in mentions
            ]
        asking = [each.text for each in remarks if wording.asks(each.text)]
        groups = [*(each.hears for each in brief.replies), _ASKS_OFFER]
        closest = await self._examples.closest([each.text for each in remarks] or [text], groups)
        fitting = {
            number: each.score
            for number, each in enumerate(closest)
            if (each.score >= _FITS_QUESTION and each.part in asking)
            or (each.score >= _FITS_STATEMENT and not wording.asks(each.example))
        }
        told = [each.text for each in remarks if each.text not in asking]
        covering = await self._examples.likeness(told, brief.objections) if told and brief.objections else []
        reply = max(fitting, key=fitting.__getitem__, default=None)
        return RehearsalIntent(
            remarks=tuple(remarks),
            mentions=tuple(mentions),
            asks=any(each.move == "inquiry" and each.text in asking for each in remarks),
            proposes=bool(asking) or any(each.move == "proposal" for each in remarks),
            asks_offer=reply == len(brief.replies),
            reply=None if reply == len(brief.replies) else reply,
            covers=tuple(number for number, score in enumerate(covering) if score >= _COVERS),
            accepts=_acceptance(remarks, text),
            says_yes=readers.is_bare_yes(text),
        )

    async def _wish(self, coach: Coach, text: str, judge: Judge) -> RehearsalIntent:
        if readers.is_bare_yes(text):
            return RehearsalIntent("retry" if coach.at.asked == RETRYING else "round")
        if readers.is_bare_no(text):
            return RehearsalIntent("done")
        [odds] = await self._sorted(_classes("wish"), [text], judge)
        # To end the session, or leave its feedback behind, cannot be undone.
        wish = _best(odds) if odds[_best(odds)] >= _MADE else "question"
        if wish == "done" and wording.asks(text):
            wish = "question"
        subjects = [f"{each.move}: {each.quote}" for each in coach.feedback().moments]
        scores = await self._examples.likeness([text], subjects) if subjects else []
        *_, second, best = 0, 0, *sorted(scores)
        moment = scores.index(best) if best >= _NAMES_MOMENT and best - second >= _CLEAR_LEAD else None
        return RehearsalIntent(wish, moment=moment)

    async def _setup(self, flow: Flow, at: Position, judge: Judge) -> Setup:
        scenario, role, own = at.answers.get("scenario", ""), at.answers.get("role", ""), flow.scenario.brief
        case = f"{scenario}. You play {role}" if role and role != flow.default("role") else scenario
        [kinds] = await self._sorted(_classes("setup"), [figures.without_amounts(case)], judge)
        name = _best(kinds) if kinds[_best(kinds)] >= _MADE and not own else GENERAL
        if name != GENERAL and case != scenario:  # embeddings hardly tell who does what to whom
            plays, faces = await self._examples.closest(
                [role], [ready_briefs()[name].plays, ready_briefs()[name].faces]
            )
            name = GENERAL if faces.score > max(plays.score + _OTHER_SIDES_LEAD, _FITS_QUESTION) else name
        brief, side, objections = own or ready_briefs()[name], "", tuple[str, ...]()
        if name == GENERAL and not brief.figure:
            [sides] = await self._sorted(_classes("side"), [case], judge)
            side = "" if _best(sides) == "none" or sides[_best(sides)] < _SURE else _best(sides)
        if not (brief.objections or judge.llm.capabilities.small):  # a small model's are often the learner's own
            with contextlib.suppress(ProviderError):  # its greeting will meet the same fault, and report it
                if (scenario, role) not in self._objections:
                    self._objections[scenario, role] = await briefing.objections(judge.llm, scenario, role)
                objections = self._objections[scenario, role]
        given = [
            *flow.scenario.answers.values(),
            *(each.text for each in at.lines if each.by_visitor and not each.round),
        ]
        papers = flow.scenario.background_lines[:_MAX_BACKGROUND_LINES]
        sentences = [*(each for text in given for each in wording.sentences(text)), *papers]
        mentions = await self._mentions(sentences, judge) if brief.figure or side else []
        priced = {sentences[each.sentence] for each in mentions if each.role != "other"}
        lines = [each for each in papers if len(each.split()) in _HIGHLIGHT_WORDS and each not in priced]
        ranked = zip(await self._classifier.odds(_moves(brief), lines) if lines else [], lines, strict=True)
        highlights = [
            line for odds, line in sorted(ranked, key=lambda each: -each[0]["evidence"]) if _best(odds) == "evidence"
        ]
        return Setup(name, side, objections, tuple(mentions), tuple(highlights[:_HIGHLIGHTS]))


def _role(odds: Odds, clause: str) -> str:
    role = _best(odds)
    return "other" if odds[role] < _MADE or (role == "request" and claims.denies(clause)) else role


def _acceptance(remarks: Sequence[Remark], text: str) -> Confidence:
    """It is sure only of a turn that does nothing but accept."""
    chance = max((each.chance for each in remarks if each.move == "acceptance"), default=0)
    gives_up = any(each.move == "retreat" for each in remarks)
    if not (chance or gives_up) or any(each.move in ("evidence", "inquiry") for each in remarks):
        return Confidence.NO
    is_plain = not (readers.is_qualified(text) or claims.denies(text) or readers.is_bare_yes(text))
    is_all = all(each.move in ("acceptance", "other", "empathy") for each in remarks)
    return Confidence.SURE if chance >= _SURE and is_plain and is_all else Confidence.DOUBTFUL
