"""Removes from a model's streamed text everything that is not meant to be said aloud."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from voice_npc.language import languages
from voice_npc.language.directions import is_bracketed_direction, is_starred_direction
from voice_npc.language.narration import NarrationFilter

_END = "\x00"
_KEPT_BEHIND = 32  # characters; more than any rule looks back

_LINE_START = r"(?<=(?:^|\n)[ \t]{0,16})"
_UNPRINTABLE = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cs}\p{Co}\u200d\ufe0f\u20e3\U000e0020-\U000e007f]")
_CONTEXT = 12  # characters before a star or a parenthesis that show its place in the sentence


class _SkipTo(NamedTuple):
    """Nothing is said up to this mark, or to the end of the reply."""

    mark: str = _END


_Replacement = str | _SkipTo | Callable[["regex.Match[str]", str], str]
"""A function is given the match, and a pattern for the speaker's names."""


def _before(match: "regex.Match[str]") -> str:
    return _UNPRINTABLE.sub("", match.string[max(0, match.start() - _CONTEXT) : match.start()])


def _starred(match: "regex.Match[str]", speaker: str) -> str:
    """`*really*` inside a sentence is emphasis. `*wipes the counter*` is a stage direction."""
    inside, after = match["inside"].strip(), match.string[match.end() : match.end() + 2]
    return " " if is_starred_direction(inside, _before(match), after, speaker) else speakable(match["inside"])


def _bracketed(match: "regex.Match[str]", speaker: str) -> str:
    inside, after = match["inside"], match.string[match.end()]
    return " " if is_bracketed_direction(inside.strip(), _before(match), after, speaker) else f"({speakable(inside)})"


def _names(speaker: str) -> str:
    """A pattern for the whole name, or any part of it that the character could go by."""
    parts = speaker.split()
    forms = [" ".join(parts[start:end]) for start in range(len(parts)) for end in range(len(parts), start, -1)]
    usable = (form for form in forms if form == forms[0] or form.lower() not in ("the", "of"))
    return f"(?>(?i:{'|'.join(map(regex.escape, usable))}))" if parts else "(?!)"


# The first rule that matches wins. An unclosed construct runs to the end of the line, or of a cut-off reply. Lengths
# are bounded, since a rule that is still undecided reads its text again with each new piece.
_RULES: list[tuple[str, _Replacement]] = [
    ("```", _SkipTo("```")),
    (r"<[/|]?[A-Za-z][^<>\n\x00]{0,60}>", " "),
    (r"(?<![\w*])(?P<mark>[*_]) (?=\p{L})(?P<inside>[^*_\n\x00]{1,200}+)(?P=mark)(?![\w*])(?= ?+[\s\S])", _starred),
    (_LINE_START + r"(?:[-*_=]{3,80}[ \t]{0,16}(?=[\n\x00])|(?:#{1,6}|[-*+•>]|\d{1,2}[.)])[ \t]{1,16}(?=\S))", ""),
    (
        r"(?:(?<!\S)!)?\[(?P<inside>[^\[\]\n\x00]{0,200}+)\]\([^()\n\x00]{0,500}+\)",
        lambda link, _: speakable(link["inside"]),
    ),
    (r"\[[^\]\n\x00]{0,500}\](?=[\s\S])", " "),
    (r"\[(?:\w{1,20}: |(?=\p{L}))", ""),  # never closed: a small model has begun a line as if it were a note
    (r"\((?P<inside>[^()\n\x00]{0,160}+)\)", _bracketed),
    (r"\*{2,80}+|_{2,80}+|~{2,80}+|`", ""),
    (r"(?<=\d ?)\*(?= ?\d)", lambda match, speaker: f" {languages.line('times')} "),
    (r"(?<!\w)\*(?P<inside>[^\s*\x00](?:[^*\n\x00]|\*\*){0,400}+)\*?+(?= ?+[\s\S])", _starred),
    (r"(?<!\w)_(?P<inside>[^\s_\x00][^_\n\x00]{0,400}+)_(?= ?+[\s\S])", _starred),
    (r"(?![©®™])[*_|\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]", " "),
    (_UNPRINTABLE.pattern, ""),
]
_COMPILED = [(regex.compile(pattern), replacement) for pattern, replacement in _RULES]
_PLAIN_WORDS = regex.compile(r"[A-Za-z][A-Za-z ]*")  # no rule can begin inside these


class SpeechFilter:
    """Text passes at once, unless it may be the start of markup: then it waits until that is clear.

    Narration is known by the name of the `speaker`, and is kept without one.
    """

    def __init__(self, speaker: str = "", visitor: str = "") -> None:
        other = f"{languages.current().expanded('$other_speaker')}|{regex.escape(visitor or 'user')}"
        self._names = names = _names(speaker)
        own: list[tuple[str, _Replacement]] = [
            (rf"(?i){_LINE_START}\*{{0,3}}(?:{names}|assistant)\*{{0,3}}(?: \([^()\n]{{1,40}}\))?:\*{{0,3}} ?", ""),
            # A model that goes on to write the visitor's lines has finished its own.
            (rf"(?i)(?<=(?:^|\n|[.!?][\"”]? )[ \t]{{0,16}})\*{{0,3}}(?:{other})\*{{0,3}}:", _SkipTo()),
            (r"(?i)(?<=\n[ \t]{0,16})\*{0,3}you\*{0,3}:", _SkipTo()),
        ]
        self._rules = [*((regex.compile(pattern), replacement) for pattern, replacement in own), *_COMPILED]
        self._narration = NarrationFilter(names) if speaker else None
        self.reset()

    def reset(self) -> None:
        self._text = ""
        self._position = 0
        self._skip_to = ""
        if self._narration:
            self._narration.reset()

    def push(self, text: str) -> str:
        words = self._scan(text.replace(_END, ""), final=False)
        return self._narration.push(words) if self._narration else words

    def flush(self) -> str:
        rest = self._scan(_END, final=True)
        if self._narration:
            rest = self._narration.push(rest) + self._narration.flush()
        self.reset()
        return rest

    def _scan(self, text: str, *, final: bool) -> str:
        done = max(0, self._position - _KEPT_BEHIND)
        self._text, self._position = self._text[done:] + text, self._position - done
        spoken: list[str] = []
        while self._position < len(self._text):
            if self._skip_to:
                if not (mark := regex.search(f"(?i){self._skip_to}", self._text, pos=self._position)):
                    self._position = max(self._position, len(self._text) - len(self._skip_to))
                    break
                spoken.append(" ")
                self._position, self._skip_to = mark.end(), ""
                continue
            for pattern, replacement in self._rules:
                if match := pattern.match(self._text, self._position, partial=not final):
                    if not final and (match.partial or match.end() == len(self._text)):
                        return "".join(spoken)
                    if isinstance(replacement, _SkipTo):
                        self._skip_to = replacement.mark
                    else:
                        spoken.append(replacement if isinstance(replacement, str) else replacement(match, self._names))
                    self._position = match.end()
                    break
            else:
                words = _PLAIN_WORDS.match(self._text, self._position)
                spoken.append(words[0] if words else self._text[self._position])
                self._position += len(spoken[-1])
        return "".join(spoken)


def speakable(text: str) -> str:
    """The same for a whole text."""
    speech_filter = SpeechFilter()
    return speech_filter.push(text) + speech_filter.flush()
