"""Splits streamed text into sentences, the same way however it was cut.

A full stop alone proves little, so a sentence is released only when the first character of the next one has arrived.
"""

import regex

from voice_npc.language.languages import Pattern

# Never the last word of a sentence: "Ask Dr. Venn".
_TITLE, _ABBREVIATION = Pattern("(?i)$title"), Pattern("(?i)$abbreviation")
# Abbreviations only before a number: "room No. 4", but "The answer is no. Try again."
_BEFORE_NUMBER = Pattern("(?i)$before_number")
# After an initial or an acronym only such a word shows a new sentence: "the U.S. Navy", "plan B. It works".
_OPENER = Pattern("$opens_sentence")
_ORDINAL = Pattern(r"$ordinal_before_stop\Z")

# Every look ahead and back is bounded, so the work for a character does not grow with its sentence.
_LOOK_BACK = 200
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d\ufe0f]"
_ENDING = regex.compile(
    r"(?P<line>[\r\n])|(?P<mark>[.!?…。！？؟।]{1,16}+)(?P<closers>[\"'”“’»)\]}*_~`」』）]{0,16}+)"
    rf"(?:[ \t]{{0,16}}+{_EMOJI}){{0,64}}+"
)
_NEXT_WORD = regex.compile(r"(?P<gap>[^\S\r\n]{0,64}+)(?P<first>[\s\S])")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{N}.'’]{0,40}$")
_WHOLE_WORD = regex.compile(r"\p{L}{0,40}+(?=[\s\S])")
_LIST_NUMBER = regex.compile(r"[\s*_#>]*\d{1,2}")


def may_be_abbreviation(before: str) -> bool:
    """Whether a full stop after this text could be anything but the end of a sentence."""
    word = _last_word(before).lower()
    is_known = _TITLE().fullmatch(word) or _ABBREVIATION().fullmatch(word) or _ORDINAL().search(before)
    return bool(is_known) or word == "sr" or len(word) < 2 or "." in word or word[-1].isdigit()


def _last_word(text: str) -> str:
    match = _LAST_WORD.search(text)
    return match[0].lstrip("'’.") if match else ""


class SentenceChunker:
    """Sentences are verbatim slices of the input, without outer whitespace."""

    _text: str

    def __init__(self) -> None:
        self.reset()

    @property
    def pending(self) -> str:
        return self._text

    def push(self, text: str) -> list[str]:
        self._text = (self._text + text).lstrip()
        sentences = []
        while (end := self._first_end()) is not None:
            sentences.append(self._text[:end].rstrip())
            self._text, self._settled = self._text[end:].lstrip(), 0
        return sentences

    def flush(self) -> list[str]:
        return self.push("\n")

    def reset(self) -> None:
        self._text = ""
        self._settled = 0  # no sentence ends before this

    def _first_end(self) -> int | None:
        for ending in _ENDING.finditer(self._text, self._settled):
            verdict = True if ending["line"] else self._ends_sentence(ending)
            if verdict is None:
                self._settled = ending.start()
                return None
            if verdict:
                return ending.end()
        self._settled = len(self._text)
        return None

    def _ends_sentence(self, ending: "regex.Match[str]") -> bool | None:
        """None until enough has arrived to tell."""
        before, mark = self._text[max(0, ending.start() - _LOOK_BACK) : ending.start()], ending["mark"]
        if not (after := _NEXT_WORD.match(self._text, ending.end())):
            return None
        first = after["first"]
        if not regex.search(r"\w", before):  # "... and then"
            return False
        if mark[-1] in "。！？":  # needs no space, but a quotation may run on: 「もう遅い。」と言いました
            return before.count("「") <= before.count("」") + ending["closers"].count("」") and not (
                ending["closers"] and first in "とっ"
            )
        if not after["gap"]:  # 2.75, example.com
            return False
        if first.islower():  # 7 a.m. and; "Who goes there?" the guard said; but: no way! are you sure
            return not ending["closers"] and mark[-1] in "!?"
        return mark != "." or bool(ending["closers"]) or self._is_full_stop(before, after.start("first"))

    def _is_full_stop(self, before: str, next_word: int) -> bool | None:
        word = _last_word(before)
        if (
            (word[:1].isupper() and _TITLE().fullmatch(word))
            or _ABBREVIATION().fullmatch(word)
            or _ORDINAL().search(before)
        ):
            return False
        if _LIST_NUMBER.fullmatch(before) or (_BEFORE_NUMBER().fullmatch(word) and self._text[next_word].isdigit()):
            return False
        if word in ("Sr", "Jr") or (word != "I" and regex.fullmatch(r"\p{Lu}(\.\p{Lu})*|Ph\.D", word)):
            following = _WHOLE_WORD.match(self._text, next_word)
            if following is None:
                return None
            return bool(_OPENER().fullmatch(following[0])) and self._text[following.end()] != "."
        return True
