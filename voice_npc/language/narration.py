"""Keeps only the dialogue of a reply that a model wrote as a story: `Tom wipes his hands. "Two coppers," he says.`

Words count as narration only if they are about the speaker in the third person and stand beside a quotation. A
character may well speak of itself by name, or report what others said. English only.
"""

import regex

from voice_npc.language.directions import AUXILIARY, FIRST_PERSON, GESTURES, THIRD_PERSON_VERB

MAX_HELD_CHARACTERS = 300
_QUOTES = '"“”'
_NOT_A_DEED = rf"(?:{AUXILIARY}|never|always|only|here|and|or|at|of|the|to|from|for|who|by|you|it|this|that|an?)\b"
_DEED = rf"(?:['’]s)? (?!{_NOT_A_DEED})\p{{Ll}}+\W"
_SENTENCE_START = regex.compile(r"(?:^|[.!?…]\s|\n)\s*$")
_NEXT_SENTENCE = regex.compile(r"[.…]\s+(?=\w)")
_LEADS_INTO_QUOTATION = regex.compile(r"[.,:…—\n]\s*$")
_ENDS_CLAUSE = regex.compile(r"[.,!?…—]\s*$")
_CONTEXT = 8


class NarrationFilter:
    """Text passes at once, unless a sentence opens like narration: then it waits to see if a quotation follows.

    `speaker` is a pattern for the speaker's names.
    """

    def __init__(self, speaker: str) -> None:
        name = rf"(?:{speaker})"
        # "He" is usually somebody else, so it takes a gesture to make the listener wait.
        self._opens = regex.compile(rf"{name}{_DEED}|(?:He|She) (?:{GESTURES}|{THIRD_PERSON_VERB} (?:his|her))\W")
        about = rf"(?:{name}|[Hh]e|[Ss]he){_DEED}|(?:His|Her) "
        self._goes_on = regex.compile(about)
        tag = rf"s?he{_DEED}|\p{{Ll}}+(?:s|ed|aid) {name}\W|(?P<own>I (?:say|reply)\W)"
        self._follows = regex.compile(rf"\s*+(?:{self._opens.pattern}|{tag})")
        self._follows_again = regex.compile(rf"\s*+(?:{about}|{tag})")
        self.reset()

    def reset(self) -> None:
        self._text = ""
        self._before = ""
        self._depth = 0  # of quotation marks
        self._is_story = self._has_begun = self._has_narrated = False

    def push(self, text: str) -> str:
        self._text += text
        return self._scan(final=False)

    def flush(self) -> str:
        rest = self._scan(final=True)
        self.reset()
        return rest

    def _scan(self, *, final: bool) -> str:
        spoken, position = [], 0
        while position < len(self._text):
            ahead = self._text[position : position + MAX_HELD_CHARACTERS]
            step = self._step(ahead, ended=final and len(ahead) < MAX_HELD_CHARACTERS)
            if step is None and len(ahead) < MAX_HELD_CHARACTERS:
                break
            length, words = step or (1, ahead[0].strip(_QUOTES))
            spoken.append(words)
            position += length
            self._before = (self._before + ahead[:length])[-_CONTEXT:]
            self._has_begun |= not ahead[0].isspace()
        self._text = self._text[position:]
        return "".join(spoken)

    def _step(self, ahead: str, *, ended: bool) -> tuple[int, str] | None:
        """How many characters are settled and what is said for them, or None until more has arrived."""
        first = ahead[0]
        if first in _QUOTES and (self._is_story or not self._has_begun):
            # The marks are left out, since a model would copy them into every later reply.
            self._is_story = True
            opens = first == "“" or (first == '"' and (not self._depth or self._before[-1].isspace()))
            self._depth = self._depth + 1 if opens else max(self._depth - 1, 0)
            return 1, ""
        if self._depth == 1 and first == ",":
            return self._comma(ahead, ended=ended)
        if self._depth:
            return 1, first
        if self._is_story and self._before[-1] in _QUOTES and _ENDS_CLAUSE.search(self._before[:-1]):
            length = self._after_quotation(ahead, ended=ended)
        elif first.isupper() and _SENTENCE_START.search(self._before):
            length = self._before_quotation(ahead, ended=ended)
        else:
            length = 0
        if length is None:
            return None
        if not length:
            return 1, first
        self._is_story = self._has_narrated = True
        return length, " "

    def _comma(self, ahead: str, *, ended: bool) -> tuple[int, str] | None:
        """The full stop that is cut with "he says" takes the place of the comma before it."""
        if ahead == "," and not ended:
            return None
        length = self._after_quotation(ahead[2:], ended=ended) if ahead[1:2] in ('"', "”") else 0
        if length is None:
            return None
        if not length:
            return 1, ","
        self._depth, self._has_narrated = 0, True
        return 2 + length, ", " if ahead[2 : 2 + length].rstrip().endswith(",") else ". "

    def _after_quotation(self, ahead: str, *, ended: bool) -> int | None:
        """The length of the narration that begins here."""
        follows = self._follows_again if self._has_narrated else self._follows
        if not (opening := follows.match(ahead, partial=not ended)):
            return 0
        outside = _up_to_quotation(ahead)
        if opening.partial or (outside == ahead and not ended):
            return None
        if FIRST_PERSON.search(outside) and not opening["own"]:
            return 0
        gaps = (gap.end() for gap in _NEXT_SENTENCE.finditer(outside))
        return next((gap for gap in gaps if not self._goes_on.match(outside, gap)), len(outside))

    def _before_quotation(self, ahead: str, *, ended: bool) -> int | None:
        if not (opening := self._opens.match(ahead, partial=not ended)):
            return 0
        if opening.partial:
            return None
        outside = _up_to_quotation(ahead)
        complete = outside != ahead or ended
        if FIRST_PERSON.search(outside if complete else regex.sub(r"\b\w+$", "", outside)) or set("!?") & set(outside):
            return 0
        for gap in _NEXT_SENTENCE.finditer(outside):
            if not self._goes_on.match(ahead, gap.end(), partial=not ended):
                return 0
        if not complete:
            return None
        return len(outside) if self._is_story or (outside != ahead and _LEADS_INTO_QUOTATION.search(outside)) else 0


def _up_to_quotation(text: str) -> str:
    return text.partition('"')[0].partition("“")[0]
