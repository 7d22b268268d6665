"""Matches loose words ("that chair") to what is really near ("Wooden Stool"). Embeddings beat a small model at it."""

from collections.abc import Awaitable, Callable, Sequence

from voice_npc.language import orders, wording

Likeness = Callable[[Sequence[str], Sequence[str]], Awaitable[list[float]]]
"""Given texts and names: for each name, how close in meaning the closest text is, up to 1."""

_SAME_THING = 0.4
_RELATED = 0.25


def _named(text: str, names: Sequence[str]) -> str | None:
    """The one name that shares the most words with the text."""
    if exact := [name for name in names if wording.words(name) == wording.words(text)]:
        return exact[0]
    shared = [len(wording.content_words(name) & wording.content_words(text)) for name in names]
    return names[shared.index(max(shared))] if max(shared) and shared.count(max(shared)) == 1 else None


def _described(things: Sequence[str], names: Sequence[str], known: str) -> str | None:
    """Of a character who knows of "Ada's shop, the Brass Lantern", "the shop" can mean only that."""
    asked, found = wording.content_words(" ".join(things)), set[str]()
    for words in map(wording.content_words, wording.sentences(known) if asked else ()):
        told = [name for name in names if (own := wording.content_words(name)) and own <= words]
        found.update(told if len(told) == 1 and asked & words else ())
    return found.pop() if len(found) == 1 else None


def _best(scores: Sequence[float], names: Sequence[str], at_least: float) -> str | None:
    return names[scores.index(max(scores))] if max(scores) >= at_least else None


async def target_called(word: str, nearby: Sequence[str], likeness: Likeness) -> str | None:
    return _named(word, nearby) or _best(await likeness([word], nearby), nearby, _SAME_THING)


async def target_meant(
    line: str, speech: str, nearby: Sequence[str], likeness: Likeness, known: str = ""
) -> str | None:
    """The visitor's line counts most. The character's reply often names the thing outright."""
    things = orders.things_in(line)
    if named := _named(line, nearby) or _described(things, nearby, known):
        return named
    by_line, by_thing, by_speech = [await likeness(texts, nearby) for texts in ([line], things or [line], [speech])]
    scores = [0.45 * a + 0.35 * b + 0.2 * c for a, b, c in zip(by_line, by_thing, by_speech, strict=True)]
    return _best(scores, nearby, _RELATED)
