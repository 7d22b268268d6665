"""Tells speech from narration in a character card's messages. When in doubt, words are kept."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(r"(?s)!\[[^][]*\]\([^()]*\)|<!--.*?(?:-->|\Z)|</?(?:img|br|hr|p|div|span|center)\b[^<>]*>")
_DECORATION = re.compile(r"(?m)</?(?:b|i|u|em|strong)>|`+|^[ \t]*(?:#+ |> |[-*_=]{3,}[ \t]*$)")
_BOLD = re.compile(r"\*\*(?=[^\s*])([^*]+)\*\*|(?<!\w)__([^_]+)__(?!\w)")
_ITALIC = re.compile(r"(?<![\d*])\*+(?!\s+\d)([^*]+)\*+|(?<!\w)_([^_\n]+)_(?!\w)")
_QUOTE = re.compile(r'(?:(?<!\w)"|[“„«「])(?:([^"“”«»「」]+)(?:"(?!\w)|[”“»」])|([^"“”«»「」\n]+)(?=\n|\Z))')
_STOPS = tuple(".!?…~。！？")
_PAUSES = (*_STOPS, ",", "-", "—", "–")
_OF_A_SPEAKER = re.compile(r"[?!]|\bI\b|(?i:\b(?:me|my|we|us|our)\b)")


def speech(message: str, names: Iterable[str]) -> tuple[str, list[str]]:
    """What the character of these names says aloud, and the pieces that were cut."""
    cut = _MARKUP.findall(message)
    text = _DECORATION.sub("", _MARKUP.sub("\n", message))
    text = _BOLD.sub(lambda bold: bold[1] or bold[2], text)
    quoted = {at for quote in _QUOTE.finditer(text) for at in range(*quote.span())}
    actions = []

    def plain(italic: re.Match[str]) -> str:
        words = italic[1] or italic[2]
        if _is_emphasis(italic, italic.start() in quoted):
            return words
        actions.append(_QUOTE.sub(lambda quote: "" if _is_said(quote) else quote[0], words))
        return "\n".join(["", *(quote[0] for quote in _QUOTE.finditer(words) if _is_said(quote)), ""])

    text = _ITALIC.sub(plain, text)
    quotes, between = list(_QUOTE.finditer(text)), _QUOTE.sub("\n", text)
    if quotes and (not re.search(r"\w", between) or _is_narration(between, quotes, names, bool(actions))):
        said = [quote for quote in quotes if _is_said(quote) or _stands_alone(quote)] or quotes
        starts = {quote.start() for quote in said}
        cut += _QUOTE.sub(lambda quote: "\n" if quote.start() in starts else quote[0], text).split("\n")
        text = " ".join(quote[1] or quote[2] for quote in said)
    pieces = [" ".join(piece.split()) for piece in (*actions, *cut) if re.search(r"\w", piece)]
    return re.sub(r",$", ".", " ".join(text.split())), pieces


def _around(match: re.Match[str]) -> tuple[str, str]:
    """The nearest character of the line on either side, spaces apart."""
    before = match.string[max(0, match.start() - 8) : match.start()].rstrip(" \t")[-1:]
    return before.strip(), match.string[match.end() : match.end() + 8].lstrip(" \t")[:1].strip()


def _is_emphasis(italic: re.Match[str], in_quotes: bool) -> bool:
    """Emphasis is a part of the sentence around it. An action stands between sentences."""
    words, (before, after) = (italic[1] or italic[2]).strip(), _around(italic)
    is_sentence = words[:1].isupper() and words.endswith(_STOPS)
    if before.isalnum() or before in (",", ";", "'", "’", "-", "—", "–"):
        return not (is_sentence and " " in words)
    if in_quotes and not words[:1].islower():
        return not (words.endswith(".") and " " in words and after.isupper())
    if after in _PAUSES and after != ".":
        return True
    return words[:1].isupper() and not words.endswith(_PAUSES) and after.islower()


def _is_said(quote: re.Match[str]) -> bool:
    return (quote[1] or quote[2]).rstrip().endswith(_PAUSES)


def _stands_alone(quote: re.Match[str]) -> bool:
    """A nickname or a title, by contrast, has its place in a sentence."""
    before, after = _around(quote)
    return not before.isalnum() and (_is_said(quote) or not after.islower())


def _is_narration(between: str, quotes: list[re.Match[str]], names: Iterable[str], has_actions: bool) -> bool:
    """Whether the words outside the quotes tell of the character, or are its own, with something quoted in them."""
    lines = [quote for quote in quotes if _stands_alone(quote)]
    third_person = "|".join(("he", "she", "his", "her", *map(re.escape, names)))
    told, spoken = len(re.findall(rf"(?i)\b(?:{third_person})\b", between)), len(_OF_A_SPEAKER.findall(between))
    if told or spoken or has_actions:
        return bool(lines) and told > spoken
    return any(_is_said(quote) and _around(quote)[0] not in (",", ":") for quote in lines)
