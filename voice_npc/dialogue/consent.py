"""How surely a line orders goods, accepts terms, takes a quest or reports a task done.

A bare yes or no needs no model. Anything else is sure only if a model finds it so; without one, it is doubtful at most.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from voice_npc.dialogue import probes
from voice_npc.dialogue.judge import Verdict
from voice_npc.dialogue.questions import ANSWER, BID, DONE, ORDER, REPEATED_YES, UNNAMED_ORDER, Question, quoted
from voice_npc.language import claims, languages, readers, trade, wording
from voice_npc.language.intents import Confidence, QuestIntent, ShopIntent, TopicIntent
from voice_npc.personas.roles.quest import Progress, Quest
from voice_npc.personas.roles.shop import Bargain, Shop
from voice_npc.personas.topics import Topic
from voice_npc.providers.local.reader import Reader

Ask = Callable[[Question, str], Awaitable[Verdict | None]]

_MAX_CHARACTERS = 600  # a model is not shown more, and what it has not seen could take everything back
_MAX_PLAIN_WORDS, _MAX_CURT_WORDS = 8, 2
_HINT_WORDS = _MAX_GOODS_READ = 3
_UNWANTED_GAP = 4.5  # the probe's log odds
_IS_HAGGLING = "Is the customer haggling over the price?"
_HAGGLES = {True: -1.25, False: 0}  # the reader's log odds, by whether any goods are being talked of
_SEEKS_WORK, _SEEKS_WORK_AGAIN, _BIDS = 0.4, 2, 1.5  # the same
_REMIND = "remind the visitor of their task"
_TASK_ANSWERS, _MAY_WANT_REMINDER = 2.5, -4  # the same
_MAY_ACCEPT, _ACCEPTS, _ACCEPTS_LATE, _ORDERS, _ASKS_SUM = 0.1, 0.7, 0.9, 0.8, 0.8  # the probe's odds
_ACCEPTS_AGAIN, _PLAINLY_ACCEPTS, _ASSENTS = 0.995, 0.999, 0.5
_DECLINES = {True: 0.4, False: 0.9}  # by whether the chat model finds so too
NO, DOUBTFUL, SURE = Confidence


async def read_shop(
    line: str, shop: Shop, deal: Bargain, last_reply: str, ask: Ask, reader: Reader | None = None
) -> ShopIntent:
    wish = trade.read_shop(line, shop.goods, shop.currency)
    if wish.haggles and wish.offer is None and reader and probes.suit(reader):
        is_of_goods = bool(wish.items) or deal.at_hand or deal.on_offer
        wish = replace(wish, haggles=await _haggling(line, reader) > _HAGGLES[is_of_goods])
    if bid := await _overlooked_bid(line, wish, deal, reader):
        return replace(wish, offer=bid, is_vague=False, consent=DOUBTFUL)
    if deal.is_answered_by(wish):
        consent, refuses = await read_answer(line, ask, reader, again=deal.confirming)
        meets_price = wish.offer is not None and not (refuses or deal.confirming or wording.asks(line))
        return replace(wish, consent=max(consent, Confidence(meets_price)), refuses=refuses)
    if deal.item and wish.offer is not None and not (wish.items or trade.names_sum(line, shop.currency)):
        if not deal.on_offer and await _is_count(line, wish.offer, deal, reader):
            return replace(wish, offer=None, quantity=int(wish.offer), consent=DOUBTFUL)
        if not await _may_be_bid(line, ask, reader):
            return ShopIntent()
    is_probed = reader and wish.items and probes.suit(reader)
    odds = await probes.TRADE.odds(reader, line, is_live=True) if reader and is_probed else {}
    if odds.get("asks_sum", 0) >= _ASKS_SUM and wish.offer is None and not wish.haggles:
        return replace(wish, about_money=True, asks_sum=True, is_for_all=_is_one_of_each(wish))
    if readers.only_enquires(line) and wish.offer is None:
        return wish
    most = SURE if wish.items else DOUBTFUL
    is_ordered = odds.get("orders", 0) >= _ORDERS
    if wanted := await _wanted(line, wish.items, reader, is_ordered=is_ordered):
        wish, most = trade.read_shop(line, {each: shop.goods[each] for each in wanted}, shop.currency), DOUBTFUL
        wish = replace(wish, is_for_all=_is_one_of_each(wish))
    if not wish.items:
        if not (deal.on_offer or deal.at_hand or (deal.item and wish.offer is not None)):
            return wish
        if readers.is_bare_yes(line) or readers.is_bare_no(line):  # the model may have asked "Will you have one?"
            return replace(wish, consent=Confidence(readers.is_bare_yes(line) and last_reply.endswith("?")))
    # A sum under the price is a bid unless it is turned down, and at worst it costs a question back.
    is_bid = wish.offer is not None and (deal.on_offer or wish.offer < shop.list_price(wish, deal))
    least = Confidence((is_bid and not wording.declines(line)) or is_ordered)
    if verdict := await ask(ORDER if wish.items else UNNAMED_ORDER, quoted(line[-_MAX_CHARACTERS:])):
        return replace(wish, consent=max(least, min(_capped(verdict, line), most)))
    meant = bool(wish.items) or wish.offer is not None or (readers.points_back(line) and not wording.asks(line))
    is_order = meant and not (wording.declines(line) or readers.only_enquires(line))
    return replace(wish, consent=max(least, Confidence(is_order)))


async def _overlooked_bid(line: str, wish: ShopIntent, deal: Bargain, reader: Reader | None) -> float | None:
    """The rules take a number for a sum only with a coin or a pause after it, and so miss "would six be an insult"."""
    numbers, is_unread = claims.numbers(line), wish.offer is None and wish.quantity is None
    is_of_goods = len(wish.items) == 1 or (deal.item and not wish.items)
    is_new = len(numbers) == 1 and not (deal.on_offer and numbers & {deal.quantity, deal.price * deal.quantity})
    if not (is_unread and is_of_goods and is_new and reader and probes.suit(reader)):
        return None
    return numbers.pop() if await probes.BIDS.log_odds(reader, line, is_live=True) >= _BIDS else None


async def _may_be_bid(line: str, ask: Ask, reader: Reader | None) -> bool:
    """A number alone may be an age or a room's."""
    if reader and probes.suit(reader) and await probes.BIDS.log_odds(reader, line, is_live=True) >= _BIDS:
        return True
    verdict = await ask(BID, quoted(line[-_MAX_CHARACTERS:]))
    return not verdict or bool(verdict.confidence)


async def _haggling(line: str, reader: Reader) -> float:
    """Its log odds. The words for it have other uses, as in "lower your voice"."""
    question = f"{quoted(line[-_MAX_CHARACTERS:], 'A customer says to a shopkeeper:')}\n{_IS_HAGGLING}"
    return await reader.says_yes(question)


async def _is_count(line: str, number: float, deal: Bargain, reader: Reader | None) -> bool:
    """Whether a bare number says how many are wanted, and is no bid. Either reading gets a question back."""
    may_count = 1 <= number <= deal.price / 2 and number == int(number) and not wording.asks(line)
    if not (may_count and reader and probes.suit(reader)):
        return False
    return (await probes.TRADE.odds(reader, line, is_live=True))["orders"] >= _ORDERS


async def _wanted(line: str, items: Sequence[str], reader: Reader | None, *, is_ordered: bool) -> list[str]:
    """Of several goods that are named, as in "Forget the rope, I'll have the map". Empty unless it is plain."""
    if not (1 < len(items) <= _MAX_GOODS_READ and reader and probes.suit(reader)):
        return []
    odds = [await probes.WANTS.log_odds(reader, line, f"sell the visitor the {each}", is_live=True) for each in items]
    # The probe shares its odds out between goods that are all wanted, so only a wide gap leaves one out.
    wanted = [item for item, each in zip(items, odds, strict=True) if max(odds) - each < _UNWANTED_GAP]
    return wanted if is_ordered or (len(wanted) < len(items) and max(odds) > 0) else []


def _is_one_of_each(wish: ShopIntent) -> bool:
    return len(wish.items) > 1 and wish.quantity in (None, 1) and not wish.is_vague


async def read_quest(
    line: str, quest: Quest, now: Progress, ask: Ask, replies: Sequence[str] = (), reader: Reader | None = None
) -> QuestIntent:
    """`replies` are the character's so far."""
    wish, task = readers.read_quest(line, quest.reward, quest.deeds), quest.task(now)
    if now.rewarded:
        return wish
    is_heard = any(quest.offer in each for each in replies)
    if reader and probes.suit(reader) and not now.accepted:
        odds = await probes.SEEKS_WORK.log_odds(reader, line[-_MAX_CHARACTERS:], is_live=True)
        if is_heard:  # the model can talk about an offer that has been made
            wish = replace(wish, seeks_work=odds >= _SEEKS_WORK_AGAIN, wants_reward=False)
        else:
            wish = replace(wish, seeks_work=odds >= _SEEKS_WORK)
    if now.on_offer or now.confirming:
        consent, refuses = await read_answer(line, ask, reader, again=now.confirming)
        if now.on_offer and consent and await _only_assents(line, reader, _PLAINLY_ACCEPTS):
            consent = SURE
        wish = replace(wish, consent=consent, refuses=refuses, choice=now.choosing)
    elif now.open_turns and not wording.asks(line):
        # The talk has moved on, so a yes may be to something else.
        consent, refuses = await read_answer(line, ask, reader, again=True)
        is_of_quest = len(line.split()) > _MAX_CURT_WORDS and not "".join(replies[-1:]).endswith("?")
        is_sure = consent and is_of_quest and await _only_assents(line, reader, _PLAINLY_ACCEPTS)
        wish = replace(wish, consent=SURE if is_sure else min(consent, DOUBTFUL), refuses=refuses)
    elif not (now.accepted or wording.asks(line)) and await _takes_up(line, quest, replies, ask, reader):
        # It takes nothing, but brings the real offer, or a question back if that has been heard.
        wish = replace(wish, consent=DOUBTFUL) if is_heard else replace(wish, seeks_work=True)
    if now.accepted and not (wish.asks_next or wish.claims or task.is_question):
        wish = replace(wish, asks_next=await _has_forgotten(line, task.ask, reader))
    if not now.accepted or wish.consent is SURE or wish.claims.isdisjoint(task.done_when_said):
        return wish
    wish = replace(wish, choice="")
    if readers.says_only(line, task.done_when_said, guessing=task.is_question):
        return replace(wish, consent=SURE)
    if task.is_question:
        return replace(wish, consent=Confidence(not readers.only_enquires(line)))
    verdict = await ask(DONE, quoted(line[-_MAX_CHARACTERS:]))
    return replace(wish, consent=_capped(verdict, line) if verdict else Confidence(not wording.asks(line)))


async def _has_forgotten(line: str, ask: str, reader: Reader | None) -> bool:
    """As in "Where do I go again?", which any place in the lore would seem to answer."""
    if not (reader and probes.suit(reader) and claims.asks_openly(line) and claims.speaks_of_self(line)):
        return False
    if await probes.ANSWERS.log_odds(reader, ask, claims.as_question(line), is_live=True) < _TASK_ANSWERS:
        return False
    return await probes.WANTS.log_odds(reader, line, _REMIND, is_live=True) >= _MAY_WANT_REMINDER


async def _takes_up(line: str, quest: Quest, replies: Sequence[str], ask: Ask, reader: Reader | None) -> bool:
    """Whether it is a yes to an offer that has lapsed, or that the model has made in its own words."""
    told = " ".join(replies[-1:] if readers.is_bare_yes(line) else replies)
    is_known = len(claims.topic_words(told) & claims.topic_words(quest.offer)) >= _HINT_WORDS
    if is_known and reader and probes.suit(reader) and len(line.split()) > _MAX_CURT_WORDS:
        return (await probes.TAKES_OFFER.odds(reader, line, is_live=True))["accepts"] >= _ACCEPTS_LATE
    return is_known and (await read_answer(line, ask, again=False))[0] is SURE


async def read_confirmation(line: str, topic: Topic, ask: Ask) -> TopicIntent:
    consent, refuses = await read_answer(line, ask, again=True)
    return TopicIntent(topic.key, consent, refuses) if consent or refuses else TopicIntent()


async def read_answer(line: str, ask: Ask, reader: Reader | None = None, *, again: bool) -> tuple[Confidence, bool]:
    """How surely it is a yes, and whether it is a refusal. Asked `again`, only what sounds like a yes is doubtful."""
    if readers.is_bare_yes(line) or readers.is_bare_no(line):
        return (NO, True) if readers.is_bare_no(line) else (SURE, False)
    # The lower bar was set on English. In the other languages it would pass "Yes, I know that it is a good room".
    is_repeated = (
        again and (wording.agrees(line) or len(line.split()) <= _MAX_CURT_WORDS) and languages.current().is_english
    )
    if verdict := await ask(REPEATED_YES if is_repeated else ANSWER, quoted(line[-_MAX_CHARACTERS:])):
        consent, refuses = _capped(verdict, line), verdict.answer == "decline"
        if reader and probes.suit(reader):
            odds = await probes.TAKES_OFFER.odds(reader, line, is_live=True)
            consent, refuses = _with_second_opinion(consent, odds["accepts"]), odds["declines"] >= _DECLINES[refuses]
            if again and verdict.confidence and await _only_assents(line, reader, _ACCEPTS_AGAIN):
                consent = SURE  # two models agree on a second yes
        return consent, refuses and not consent
    return Confidence(not wording.asks(line) and (wording.agrees(line) or not again)), False


async def _only_assents(line: str, reader: Reader | None, least: float) -> bool:
    """One probe alone is as sure of "Okay, I'll buy one elsewhere", so another must find nothing but the yes in it."""
    if not (reader and probes.suit(reader)) or _goes_on(line) or wording.asks(line):
        return False
    accepts = (await probes.TAKES_OFFER.odds(reader, line, is_live=True))["accepts"]
    return accepts >= least and (await probes.ACT.odds(reader, line, is_live=True))["noted"] >= _ASSENTS


def _with_second_opinion(consent: Confidence, accepts: float) -> Confidence:
    """The probe can bring a question back or spare one, but alone it makes no yes sure."""
    if accepts >= _ACCEPTS:
        return max(consent, DOUBTFUL)
    return Confidence(max(consent - 1, 0)) if accepts < _MAY_ACCEPT else consent


def _capped(verdict: Verdict, line: str) -> Confidence:
    """A small model goes by how a line begins, and overlooks a question, a condition or a twist that follows."""
    is_risky = verdict.by_small_model and _goes_on(line)
    return min(verdict.confidence, DOUBTFUL) if is_risky or len(line) > _MAX_CHARACTERS else verdict.confidence


def _goes_on(line: str) -> bool:
    return readers.is_qualified(line) or len(line.split()) > _MAX_PLAIN_WORDS or len(line) > _MAX_CHARACTERS
