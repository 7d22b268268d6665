"""Removes from a model's streamed text everything that is not meant to be said aloud."""

from collections.abc import Callable

import regex

_GESTURE = regex.compile(
    r"""(?ix) (?:(?:s?he|they|i|\w+ly)\s+)?
    (?:sigh|cough|laugh|chuckl|giggl|grin|smil|smirk|wink|nod|shrug|frown|gasp|groan|sniff|sneez|yawn|paus|whisper
      |mutter|lean|wave|waving|bow|blush|snort|hum|wip|glanc|gestur|scratch|stare|beam|(?:look|point|clear|shake|roll
      |raise|turn|take|hand|tap|walk|step|pull|pick|hold|put|set|rub|tilt)(?=s\s))
    (?:e|s|es|ed|[a-z]?ing|[a-z]ed|ter)?\b"""
)
_LINE_START = r"(?<=(?:^|\n)[ \t]*)"


def _starred(match: "regex.Match[str]") -> str:
    """`*really*` inside a sentence is emphasis. `*wipes the counter*` is a stage direction."""
    inside = match["inside"]
    in_sentence = regex.search(r"(?r)[\w,] ?$", match.string, endpos=match.start()) or regex.match(
        r" ?[\p{Ll},.!?]", match.string, pos=match.end()
    )
    return inside if in_sentence and len(inside.split()) <= 3 and not _GESTURE.match(inside) else " "


def _bracketed(match: "regex.Match[str]") -> str:
    return " " if _GESTURE.match(match["inside"]) else f"({speakable(match['inside'])})"


# The first rule that matches wins. An unclosed construct runs to the end of the line, or of a cut-off reply.
_RULES: list[tuple[str, str | Callable[["regex.Match[str]"], str]]] = [
    (r"(?is)<(?P<tag>think|thinking|thought|reasoning)>.*?(?:</(?P=tag)>|\x00)", " "),
    (r"(?s)```.*?(?:```|\x00)", " "),
    (r"<[/|]?[A-Za-z][^<>\n\x00]{0,60}>", " "),
    (_LINE_START + r"(?:[-*_=]{3,}[ \t]*(?=[\n\x00])|(?:#{1,6}|[-*+•>]|\d{1,2}[.)])[ \t]+(?=\S))", ""),
    (r"(?:(?<!\S)!)?\[(?P<inside>[^\]\n\x00]*)\]\([^)\n\x00]*\)", lambda match: speakable(match["inside"])),
    (r"\[[^\]\n\x00]{0,200}\](?=[\s\S])", " "),
    (r"\[\w{1,20}: ", ""),  # never closed: a small model has begun a line as if it were a note
    (r"\((?P<inside>[^()\n\x00]{0,80})\)", _bracketed),
    (r"\*{2,}+|_{2,}+|~{2,}+|`", ""),
    (r"(?<=\d ?)\*(?= ?\d)", " times "),
    (r"(?<!\w)\*(?P<inside>[^\s*\x00](?:[^*\n\x00]|\*\*[^*\n\x00]+\*\*)*+)\*?(?=[\s\S]{2}|\x00)", _starred),
    (r"(?<!\w)_(?P<inside>[^\s_\x00][^_\n\x00]*+)_(?=[\s\S]{2}|\x00)", _starred),
    (r"(?![©®™])[*_|\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]", " "),
    (r"(?![\n\t])[\p{Cc}\p{Cs}\p{Co}\u200d\ufe0f\u20e3\U000e0020-\U000e007f]", ""),
]
_COMPILED = [(regex.compile(pattern), replacement) for pattern, replacement in _RULES]
_PLAIN_WORDS = regex.compile(r"[A-Za-z][A-Za-z ]*")  # no rule can begin inside these
_END = "\x00"


class SpeechFilter:
    """Text passes at once, unless it may be the start of markup: then it waits until that is clear."""

    def __init__(self, speaker: str = "", visitor: str = "") -> None:
        other = f"user|visitor|player|customer|human|learner|candidate|{regex.escape(visitor or 'user')}"
        labels = [
            (rf"(?i){_LINE_START}\**(?:{regex.escape(speaker or 'assistant')}|assistant)\**:\** ?", ""),
            # A model that goes on to write the visitor's lines has finished its own.
            (rf"(?is)(?<=(?:^|\n|[.!?][\"”]? )[ \t]*)\**(?:{other})\**:.*\x00", ""),
            (r"(?is)(?<=\n[ \t]*)\**you\**:.*\x00", ""),
        ]
        self._rules = [*((regex.compile(pattern), replacement) for pattern, replacement in labels), *_COMPILED]
        self.reset()

    def reset(self) -> None:
        self._text = ""
        self._position = 0

    def push(self, text: str) -> str:
        return self._scan(text.replace(_END, ""), final=False)

    def flush(self) -> str:
        rest = self._scan(_END, final=True)
        self.reset()
        return rest

    def _scan(self, text: str, *, final: bool) -> str:
        self._text += text
        spoken: list[str] = []
        while self._position < len(self._text):
            for pattern, replacement in self._rules:
                if match := pattern.match(self._text, self._position, partial=not final):
                    if not final and (match.partial or match.end() == len(self._text)):
                        return "".join(spoken)
                    spoken.append(replacement if isinstance(replacement, str) else replacement(match))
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
