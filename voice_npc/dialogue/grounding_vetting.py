"""Whether a piece of a reply may be said, and when a small model has said enough."""

from voice_npc.dialogue import grounding_fallback as fallback
from voice_npc.dialogue.grounding_inquiry import Inquiry
from voice_npc.dialogue.grounding_sources import words_of
from voice_npc.language import claims, replies, trade, wording

_BORNE_OUT = {True: 0.9, False: 0.5}  # the reader's odds for a sentence, by whether the reply can do without it
_FRAGMENT_WORDS, _SENTENCE_WORDS, _MAX_SENTENCES = 2, 5, 2
_REMARK_WORDS = {True: 4, False: 7}  # by whether it is an adapted model's small talk, whose first sentence is its best
_OPENING_MESSAGES = 1


async def allows(inquiry: Inquiry, piece: str, before: str, *, admits: bool) -> bool:
    if admits and inquiry.reading and not inquiry.has_looked_up:  # a small model goes on to guess, or overlooks a fact
        return False
    # A small model that has admitted ignorance goes on doing so, even where nothing was asked.
    is_remark = _is_remark(inquiry) and not before
    if (is_remark and claims.admits_ignorance(piece)) or (replies.is_helpless(piece) and await inquiry.will_act()):
        return False
    if is_remark and _repeats_itself(inquiry, piece):
        return False
    if not before and _nods_along(inquiry, piece):
        return False
    if not (before or inquiry.lacks_opinion) and _has_no_opinion(inquiry, piece):
        inquiry.lacks_opinion = True
        return False
    if await inquiry.will_act() and await inquiry.deeds.refused_idly(piece):
        inquiry.has_refused_idly = True
        return False
    if await inquiry.deeds.promised_unasked(piece):
        return False
    names, numbers, asked = claims.names(piece, before), claims.numbers(piece), claims.numbers(inquiry.line)
    if totals := {count * number for count in asked for number in inquiry.numbers} & numbers:
        numbers -= totals | asked
    if admits or claims.denies(piece):
        names, numbers = names - wording.content_words(inquiry.line), numbers - asked
    if names - inquiry.words or (numbers - inquiry.numbers and inquiry.kind != "aside"):
        return False
    if not before and _only_declines(inquiry, piece):
        return True
    promises = _promises(inquiry, piece) and (inquiry.is_factual or not inquiry.draft.actions)
    words = claims.topic_words(claims.after_verdict(piece))
    if admits or not words:
        return admits or not promises
    if not (before or inquiry.has_looked_up) and (_is_bare_guess(inquiry, words) or _strays(inquiry, piece, words)):
        return False
    if not (before or inquiry.has_looked_up) and _plays_along(inquiry, words):
        return False
    if _takes_anothers_part(inquiry, piece, words):
        return False
    is_doubtful = (inquiry.is_doubtful or await _may_embellish(inquiry, piece, before)) and not inquiry.has_looked_up
    sentence = piece if claims.is_finished(before) else f"{wording.sentences(before)[-1]} {piece}"
    if (promises or is_doubtful) and not await _is_borne_out(inquiry, sentence):
        return False
    if is_doubtful and not claims.topic_words(before) and await _is_beside_the_point(inquiry, sentence):
        return False
    if inquiry.is_factual and not inquiry.origins:
        source = max(inquiry.sources, key=lambda source: len(words & words_of(source.text)))
        inquiry.origins = [source.origin] * bool(words & words_of(source.text))
    return True


def is_lost(inquiry: Inquiry, opening: str) -> bool:
    """Whether a reply that begins so is refused however it goes on."""
    is_overruled = _is_remark(inquiry) or (inquiry.reading and inquiry.is_factual and not inquiry.has_looked_up)
    is_first_clause = not any(mark in opening for mark in ".,;:!?")
    return bool(is_overruled) and is_first_clause and claims.admits_ignorance(opening)


def _is_remark(inquiry: Inquiry) -> bool:
    return bool(inquiry.reading) and inquiry.kind == "chat" and not wording.asks(inquiry.line)


async def price_if_denied(inquiry: Inquiry, piece: str) -> str:
    """A small model that has missed an order may say that it does not sell the thing."""
    if (shop := inquiry.engine.persona.shop) and inquiry.reading and claims.denies(piece):
        for item in trade.named_in(piece, shop.goods)[:1]:
            if await inquiry.reading.denies_selling(piece, item):
                return shop.price_of(item)
    return ""


def _only_declines(inquiry: Inquiry, piece: str) -> bool:
    """It says that it cannot do what was asked, and its main clause is largely in the visitor's words."""
    words, asked = claims.topic_words(max(piece.split(", "), key=len)), claims.topic_words(inquiry.line)
    is_echo = len(words - asked) <= min(1, len(words & asked))
    return inquiry.may_decline and is_echo and replies.refuses(piece) and not claims.speaks_for_others(piece)


def _nods_along(inquiry: Inquiry, piece: str) -> bool:
    """A small model says yes to a rumour or a guess, and goes on with something true that does not bear it out."""
    is_unfounded = inquiry.kind == "claim" and inquiry.unsourced and not (inquiry.answer or inquiry.has_looked_up)
    is_guess = inquiry.kind == "question" and inquiry.is_doubtful and inquiry.unsourced and not inquiry.has_looked_up
    is_unfounded = is_unfounded or bool(is_guess and inquiry.reading and not inquiry.reading.found)
    is_remark = inquiry.kind == "chat" and not (wording.asks(inquiry.line) or claims.addresses_reader(inquiry.line))
    lore = (words_of(each.spoken) for each in inquiry.sources if each.is_line)
    is_unfounded = is_unfounded or (is_remark and any(claims.topic_words(inquiry.line) & each for each in lore))
    return bool(inquiry.reading and is_unfounded) and claims.gives_verdict(piece)


def _plays_along(inquiry: Inquiry, words: set[str]) -> bool:
    """Told of something that never was, a small model is sorry or glad of it. It may speak only to say what is so."""
    if not (inquiry.kind == "claim" and inquiry.is_doubtful and inquiry.reading and inquiry.reading.is_probed):
        return False
    given = (each for each in inquiry.sources if each.origin != "conversation" and not each.is_own_talk)
    news = words - claims.topic_words(inquiry.line)
    return not (inquiry.reading.found or any(news & words_of(each.text) for each in given))


def _takes_anothers_part(inquiry: Inquiry, piece: str, words: set[str]) -> bool:
    """A small model says "I teach the night sky" of a professor in its lore, and the reader overlooks the "I"."""
    is_of_itself = claims.speaks_of_self(piece) and not claims.speaks_for_others(piece)
    if not (inquiry.reading and is_of_itself and len(words) > _FRAGMENT_WORDS) or inquiry.draft.step.conveys:
        return False
    telling = [each for each in inquiry.sources if words <= words_of(each.text) and each.origin != "conversation"]
    return bool(telling) and all(
        inquiry.can_quote(each) and (names := claims.capitalised(each.text)) and not names & words for each in telling
    )


def _has_no_opinion(inquiry: Inquiry, piece: str) -> bool:
    """Told to make nothing up, a small model does not know whether it is afraid of the dark."""
    is_of_itself = claims.addresses_reader(inquiry.line) and not claims.speaks_of_self(inquiry.line)
    is_bare = claims.is_finished(piece) and claims.admits_ignorance(piece)
    return bool(inquiry.reading) and inquiry.kind == "chat" and is_of_itself and is_bare


def _repeats_itself(inquiry: Inquiry, piece: str) -> bool:
    """As a small model does when it has no idea what to say."""
    return len(piece.split()) >= _SENTENCE_WORDS and piece in fallback.said_so_far(inquiry.draft)


def _promises(inquiry: Inquiry, piece: str) -> bool:
    """What a strict character says of "us" binds the business behind it, even in small talk."""
    binds = (inquiry.kind != "chat" and claims.undertakes(piece)) or (
        inquiry.reading and claims.speaks_for_others(piece) and not piece.endswith("?")
    )
    return claims.commits(piece) or bool(inquiry.is_strict and binds)


async def _may_embellish(inquiry: Inquiry, piece: str, before: str) -> bool:
    """A small model pads a right answer with details of its own. They are refused where the answer survives."""
    if inquiry.has_quote and inquiry.answer and _has_other_number(piece, inquiry.answer.whole, inquiry.line):
        return True
    if not (inquiry.reading and claims.topic_words(piece) - inquiry.words) or piece.endswith("?"):
        return False
    if not inquiry.is_factual:  # even small talk must not tell tales of what the lore names, or borrow its numbers
        is_tale = inquiry.kind != "aside" and _draws_on_lore(inquiry, piece)
        if is_tale and inquiry.draft.actions:  # it may name the place that it sets off for
            is_tale = inquiry.kind == "chat" and inquiry.deeds.come_after and not await inquiry.will_act()
        return is_tale or (inquiry.touches_lore(piece) and inquiry.act != "leave")  # as "a good day" may
    has_told = claims.is_finished(before) and claims.topic_words(before) - claims.topic_words(inquiry.line)
    return bool(has_told or inquiry.reading.found)


def _has_other_number(piece: str, answer: str, line: str) -> bool:
    """The three days of a delivery are in the sources, but are not the fourteen in which to complain."""
    return bool(claims.numbers(answer) and claims.numbers(piece) - claims.numbers(f"{answer} {line}"))


def is_empty_guess(inquiry: Inquiry, reply: str) -> bool:
    """For a whole reply such as "Yes.", which has no word to check. A strict one is believed only about itself."""
    if not (inquiry.is_strict and inquiry.reading) or inquiry.has_looked_up or reply.endswith("?"):
        return bool(inquiry.unsourced) and claims.gives_verdict(reply)
    if inquiry.answer and inquiry.answer.origin == "persona":
        return False
    asked, own = claims.topic_words(inquiry.line), (each for each in inquiry.sources if each.origin == "persona")
    return not (claims.addresses_reader(inquiry.line) and any(asked <= words_of(each.text) for each in own))


def _is_bare_guess(inquiry: Inquiry, words: set[str]) -> bool:
    """A name or a number alone states nothing that could be borne out, and may belong to another question."""
    is_open = inquiry.reading and inquiry.kind == "question" and claims.asks_openly(inquiry.line)
    if not (is_open and inquiry.unsourced and len(words) <= _FRAGMENT_WORDS):
        return False
    if inquiry.is_answered and inquiry.answer and words <= words_of(inquiry.answer.whole):
        return False
    if inquiry.is_adapted and inquiry.reading and (found := inquiry.reading.found):
        return not words <= words_of(found.source.whole)
    if inquiry.may_be_chat:
        return bool(words & inquiry.words)  # a taste of its own is no guess, but a word of its lore may be one
    asked, told = claims.topic_words(inquiry.line), (words_of(each.with_headings) for each in inquiry.sources)
    return not (inquiry.is_answered and any(words <= each and asked & each for each in told))


def _strays(inquiry: Inquiry, piece: str, words: set[str]) -> bool:
    """With the answer before it, a small model may still talk of something else in its lore."""
    if not (inquiry.is_answered and inquiry.answer and inquiry.names_lore(piece)):
        return False
    apt = words_of(inquiry.answer.with_headings) | claims.topic_words(inquiry.line)
    if claims.names(piece) and claims.names(inquiry.answer.spoken):  # two places may share a word such as "side"
        words = claims.capitalised(piece)
    return not words & apt


async def _is_beside_the_point(inquiry: Inquiry, sentence: str) -> bool:
    """With no answer to give, a small model says something else that is true."""
    if not (inquiry.reading and inquiry.kind == "question" and inquiry.unsourced and not inquiry.answer):
        return False
    is_open = claims.asks_openly(inquiry.line) or (inquiry.reading.is_probed and not claims.gives_verdict(sentence))
    return is_open and await inquiry.reading.is_no_answer(sentence)


async def _is_borne_out(inquiry: Inquiry, piece: str) -> bool:
    is_known = claims.topic_words(piece) <= inquiry.words | claims.topic_words(inquiry.line)
    is_of_other_goods = inquiry.engine.persona.shop and not inquiry.draft.intent.shop.items
    if is_of_other_goods and claims.addresses_reader(inquiry.line) and claims.denies(piece) and is_known:
        return True  # it sells its goods and nothing else, which the reader does not follow
    if inquiry.reading and (
        inquiry.is_factual
        or inquiry.touches_lore(f"{inquiry.line} {piece}")
        or _promises(inquiry, piece)
        or _draws_on_lore(inquiry, piece)
    ):
        is_dispensable = inquiry.has_quote or inquiry.kind == "chat"
        return await inquiry.reading.bears_out(inquiry.sources, piece) > _BORNE_OUT[is_dispensable]
    words = claims.topic_words(claims.after_verdict(piece))
    if claims.denies(piece) or piece.endswith("?"):
        return True
    must_hold = words & inquiry.unsourced or _promises(inquiry, piece) or (inquiry.is_strict and inquiry.is_factual)
    return not must_hold or len(words & inquiry.words) > len(words - inquiry.words)


def _draws_on_lore(inquiry: Inquiry, piece: str) -> bool:
    own = claims.numbers(" ".join([inquiry.line, *(each.text for each in inquiry.sources if not each.is_line)]))
    return inquiry.names_lore(piece) or bool(claims.numbers(piece) - own)


def runs_on(inquiry: Inquiry, piece: str, said: str) -> bool:
    """After a whole remark, a small model mostly repeats itself or starts to invent. An open question is welcome."""
    if not (inquiry.reading and inquiry.kind != "aside" and said and claims.is_finished(said)):
        return False
    words = claims.topic_words(piece)
    if claims.is_finished(piece) and words and words <= claims.topic_words(said):
        return True
    if not wording.asks(inquiry.line) and _introduces_itself_again(inquiry, piece):
        return True
    asks = piece.endswith("?") or wording.asks(piece)
    is_remark = inquiry.kind == "chat" or (inquiry.may_be_chat and not inquiry.reading.found)
    if asks and inquiry.is_adapted and is_remark and not (claims.asks_openly(piece) or inquiry.draft.step.conveys):
        return True  # one that wants a yes or a no is a guess about the visitor, and two in five miss the point
    enough = _REMARK_WORDS[inquiry.is_adapted and inquiry.kind == "chat" and not wording.asks(inquiry.line)]
    return not (inquiry.is_factual or inquiry.draft.step.conveys or asks) and len(said.split()) >= enough


def _introduces_itself_again(inquiry: Inquiry, piece: str) -> bool:
    """It takes any news of the visitor's for an introduction."""
    is_news = inquiry.kind == "chat" and not (claims.addresses_reader(inquiry.line) or claims.names(inquiry.line))
    return is_news and len(inquiry.draft.history) > _OPENING_MESSAGES and inquiry.engine.persona.name in piece


def has_said_enough(inquiry: Inquiry, said: str) -> bool:
    """The longer a small model goes on, the more it makes up."""
    if not (inquiry.reading and inquiry.kind != "aside" and claims.is_finished(said)):
        return False
    return sum(len(each.split()) >= _SENTENCE_WORDS for each in wording.sentences(said)) >= _MAX_SENTENCES
