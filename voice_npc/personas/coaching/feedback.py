"""What happened in a round: the outcome, the moments that mattered, the delivery and the scores. Only this quotes."""

import dataclasses
from dataclasses import dataclass

from voice_npc.language import figures, wording
from voice_npc.language.intents import Remark
from voice_npc.personas.coaching.bargain import written
from voice_npc.personas.coaching.brief import Brief, Move
from voice_npc.personas.coaching.rehearsal import Rehearsal

_MOMENTS, _MAX_QUOTE_WORDS = 3, 40
_PRAISED = 0.6  # the odds that a sentence is the good move that it is taken for
_STANDS_ALONE = 0.8  # a fainter mistake is named only in a round that has one as clear as this
_CERTAIN = 0.85  # below this, it admits that what it takes for a serious mistake may be none
_SLOW_WPM, _FAST_WPM, _MIN_SPEECH_S = 110, 190, 8
LONG_SILENCE_S = 2.5
_POINTS = {"serious": -2, "weak": -1, "good": 1, "plain": 0}


@dataclass(frozen=True)
class Moment:
    turn: int
    move: str
    quote: str
    why: str
    better: str
    is_mistake: bool

    @property
    def told(self) -> str:
        said = f'You {"said" if self.is_mistake else "did well to say"}, "{self.quote}"'
        return f"{said}{'' if self.quote.endswith(('.', '!', '?')) else '.'} {self.why} {self.instead}".strip()

    @property
    def instead(self) -> str:
        """Without quotation marks, which are kept for what was really said."""
        return self.better and f"A better line would be: {self.better}"


@dataclass(frozen=True)
class Feedback:
    outcome: str
    moments: list[Moment]
    further: list[Moment]
    """Mistakes that there is no time to speak of."""
    advice: str
    delivery: str
    scores: dict[str, int]

    @property
    def spoken(self) -> list[str]:
        return list(filter(None, (self.outcome, *(each.told for each in self.moments), self.advice, self.delivery)))


def feedback_on(rehearsal: Rehearsal, brief: Brief, aim: str = "") -> Feedback:
    remarks = _with_benefit_of_doubt(_judged(rehearsal), brief)
    moments = _moments(remarks, rehearsal, brief)
    mistakes = [each for each in moments if each.is_mistake]
    good = [each for each in moments if not each.is_mistake]
    serious = [each for each in mistakes if brief.rubric[each.move].kind == "serious"]
    chosen = list(dict.fromkeys([*serious, *good[:1], *mistakes, *good]))[:_MOMENTS]
    moves = [brief.rubric[each.move] for _, each in remarks]
    # A move that was half made is not said to be missing.
    shown = {name for _, each in remarks for name in (each.move, *each.also)}
    shown |= {"proposal"} if rehearsal.stance.bargain.asked else set()
    missing = (move.missing for name, move in brief.rubric.items() if move.kind == "good" and name not in shown)
    return Feedback(
        _outcome(rehearsal, brief, aim or brief.aim),
        sorted(chosen, key=lambda each: (not each.is_mistake, each.turn)),
        [each for each in mistakes if each not in chosen],
        next(filter(None, missing), "") if len(serious) < _MOMENTS else "",
        _delivery(rehearsal),
        _scores(moves, brief),
    )


def hint_for(rehearsal: Rehearsal, brief: Brief) -> str:
    bargain, made = rehearsal.stance.bargain, [each.move for turn in rehearsal.turns for each in turn.remarks]
    good = {name: move for name, move in brief.rubric.items() if move.kind == "good" and move.hint}
    order = sorted(good, key=lambda name: (made.count(name), not good[name].persuades))
    hint = rehearsal.stance.unused([good[name].hint for name in order], or_any=True)
    if bargain.offer is not None and bargain.alternative and bargain.is_better(bargain.alternative, bargain.offer):
        return f"{hint} And remember that you hold an offer of {written(bargain.alternative)}."
    return hint


def _judged(rehearsal: Rehearsal) -> list[tuple[int, Remark]]:
    """With each one's turn. Coming down below an offer that they hold is a mistake, however well it was put."""
    remarks = [(index, each) for index, turn in enumerate(rehearsal.turns) for each in turn.remarks]
    if (figure := _undersold_at(rehearsal)) is None:
        return remarks
    naming = [at for at, (_, each) in enumerate(remarks) if each.asks_for == figure]
    closing = [at for at, (turn, _) in enumerate(remarks) if rehearsal.turns[turn].before.bargain.agreed is None]
    turn, remark = remarks[at := (naming or closing)[-1]]
    remarks[at] = turn, dataclasses.replace(remark, move="undersell", chance=1)
    return remarks


def _with_benefit_of_doubt(remarks: list[tuple[int, Remark]], brief: Brief) -> list[tuple[int, Remark]]:
    """Sympathy and frank facts often read faintly like blame. From a learner who is civil otherwise, they are not."""
    serious = [each for _, each in remarks if brief.rubric[each.move].kind == "serious"]
    if any(each.chance >= _STANDS_ALONE for each in serious):
        return remarks
    return [(turn, dataclasses.replace(each, move="other") if each in serious else each) for turn, each in remarks]


def _undersold_at(rehearsal: Rehearsal) -> float | None:
    """A figure that is nearer to the counterpart's opening than to the learner's other offer."""
    bargain = rehearsal.stance.bargain
    figure = bargain.asked if bargain.agreed is None else bargain.agreed
    if figure is None or not bargain.alternative or not bargain.is_better(bargain.alternative, figure):
        return None
    return figure if bargain.is_better((bargain.alternative + bargain.opening) / 2, figure) else None


def _moments(remarks: list[tuple[int, Remark]], rehearsal: Rehearsal, brief: Brief) -> list[Moment]:
    """The clearest case of each move, and no words twice."""
    bargain, found = rehearsal.stance.bargain, dict[str, Moment]()
    amounts = {"request": bargain.request, "alternative": bargain.alternative, "figure": _undersold_at(rehearsal)}
    values = {key: written(amount) if amount else "my figure" for key, amount in amounts.items()}
    spoilt = {turn for turn, each in remarks if brief.rubric[each.move].kind == "serious"}
    for turn, remark in sorted(remarks, key=lambda each: (not brief.rubric[each[1].move].persuades, -each[1].chance)):
        move, quote = brief.rubric[remark.move], " ".join(remark.text.split()[:_MAX_QUOTE_WORDS])
        is_new = remark.move not in found and all(each.quote != quote for each in found.values())
        if (
            is_new
            and move.kind != "plain"
            and not (move.kind == "good" and (turn in spoilt or remark.chance < _PRAISED))
        ):
            why, better = wording.fill(move.why, values), wording.fill(move.better, values)
            why += " I may have misread this one." * (move.kind == "serious" and remark.chance < _CERTAIN)
            found[remark.move] = Moment(turn, remark.move, quote, why, better, move.kind != "good")
    # Feedback must not praise plain speaking beside telling them that they gave up.
    faulted = {brief.rubric[name].skill for name, each in found.items() if brief.rubric[name].kind == "serious"}
    return [each for name, each in found.items() if each.is_mistake or brief.rubric[name].skill not in faulted]


def _outcome(rehearsal: Rehearsal, brief: Brief, aim: str) -> str:
    bargain = rehearsal.stance.bargain
    if bargain.offer is None:
        if brief.figure:
            return f"Your goal was {aim}. We stopped before any figure was on the table."
        result = "You won me over." if rehearsal.stance.is_won else "You had not won me over when we stopped."
        return f"Your goal was {aim}. {result}"
    goal = f"You wanted {written(bargain.request)}." if bargain.request else f"Your goal was {aim}."
    if bargain.agreed is None:
        result = f"We reached no agreement, and my last offer was {written(bargain.offer)}."
    elif bargain.request and not bargain.is_better(bargain.request, bargain.agreed):
        return f"{goal} You got {'it' if bargain.agreed == bargain.request else written(bargain.agreed)}."
    else:
        result = f"You settled for {written(bargain.agreed)}."
    if bargain.is_better(bargain.limit, bargain.offer):
        return f"{goal} {result} With more reasons, I would have gone to {written(bargain.limit)}."
    return f"{goal} {result} That was my limit."


def _delivery(rehearsal: Rehearsal) -> str:
    spoken = [(" ".join(each.text for each in t.remarks), t.delivery) for t in rehearsal.turns if t.delivery]
    if (seconds := sum(delivery.speech_s for _, delivery in spoken)) < _MIN_SPEECH_S:
        return ""
    pace = round(6 * sum(len(text.split()) for text, _ in spoken) / seconds) * 10
    verdict = "on the slow side" if pace < _SLOW_WPM else "on the fast side" if pace > _FAST_WPM else "a good pace"
    fillers = sum(figures.count_fillers(text) for text, _ in spoken)
    silences = [each for _, delivery in spoken for each in delivery.silences_s if each >= LONG_SILENCE_S]
    notes = [
        f"You spoke at about {pace} words a minute, which is {verdict}.",
        f"I heard {fillers} fillers, where a short pause would sound surer." if fillers > 1 else "",
    ]
    if silences:
        count = "one long silence, of" if len(silences) == 1 else f"{len(silences)} long silences, the longest"
        notes.append(f"You left {count} {round(max(silences))} seconds.")
    return " ".join(filter(None, notes))


def _scores(moves: list[Move], brief: Brief) -> dict[str, int]:
    """From 1 to 5. A skill starts at 3, or at 5 if it can only be lost."""
    scores = {}
    for skill in dict.fromkeys(move.skill for move in brief.rubric.values() if move.kind != "plain"):
        points = [_POINTS[move.kind] for move in moves if move.skill == skill]
        can_gain = any(move.kind == "good" and move.skill == skill for move in brief.rubric.values())
        gained = min(2, sum(each for each in points if each > 0)) if can_gain else 2
        scores[skill] = max(1, 3 + gained + sum(each for each in points if each < 0))
    return scores
