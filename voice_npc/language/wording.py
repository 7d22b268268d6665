"""Reading words without a model, where a rule must hold whatever the model would say."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Mapping

from Stemmer import Stemmer
from text_to_num import alpha2digit

from voice_npc.language import languages
from voice_npc.language.languages import Language, Pattern

_MAX_PARTS, _MAX_CLAUSES, _MAX_PART_CHARACTERS = 4, 40, 400
_JOINS = ("and", "but", "so")
_ELIDED, _STOP_WORD = Pattern(r"\b(?=$elided)(\w+)'"), Pattern("$stop_word")
_NEGATION, _COURTESY = Pattern("$negation"), Pattern("$courtesy")
_ENDS_CLAUSE = Pattern(r"(?i)[.,;:!?\n—–]+(?!\d)| - |\b$but\b")
# Only the `sure` openings ask without a question mark, and only as the first word.
_OPENS_QUESTION = Pattern(r"(?i)\W*(?P<lead>[\w']+\W+)??((?P<sure>$opens_question)|$may_open_question)\b")
_LONE_ONE = Pattern("(?i)$lone_one")
_THOUSANDS = re.compile(r"(?<=\d)[. \u00a0\u202f](?=\d{3}\b)")
_UNCOUNTED = "\0"
CAPITAL = "[A-ZÀ-ÖØ-Þ]"
_TURNED = {
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
    "i am": "you are",
    "i'm": "you're",
    "im": "you're",
    "i've": "you've",
    "ive": "you've",
    "i'll": "you'll",
    "i'd": "you'd",
    "i was": "you were",
    "we": "you",
    "us": "you",
    "our": "your",
    "your": "my",
    "you": "I",
    "you are": "I am",
    "you're": "I'm",
    "you were": "I was",
    "you've": "I've",
    "you'll": "I'll",
    "you'd": "I'd",
    "yours": "mine",
    "yourself": "myself",
}
_YOU_AS_OBJECT = re.compile(
    r"(?i)(?<=\w )you(?=[.,;!?]|$| (?:an?|the|my|his|her|their|some|to|that|at|in|on|for|with|from|about|\d+)\b)"
)


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", _ELIDED().sub(r"\1 ", text.casefold().replace("’", "'")))


def finder(template: str) -> Callable[[str], bool]:
    """Tells whether a text has the `Pattern`, with either kind of apostrophe."""
    pattern = Pattern(template)
    return lambda text: bool(pattern().search(text.replace("’", "'")))


_says_yes, declines, _says_tell_me = finder(r"(?i)\b$yes\b"), finder("(?i)$no"), finder(r"(?i)\b$tell_me\b")


def with_digits(text: str, *, counts_one: bool | None = None) -> str:
    """Numbers come back with a decimal point. Outside English, a lone "one" is by default taken for the article."""
    language = languages.current()
    for pattern, replacement in language.rewrites["numbers"]:
        text = language.compiled(pattern).sub(replacement, text)
    if not (language.is_english if counts_one is None else counts_one):
        text = _LONE_ONE().sub(lambda one: f"{one[0]}x{_UNCOUNTED}", text)
    with contextlib.suppress(ValueError):  # the library has no words for the language
        text = str(alpha2digit(text, language.code, threshold=0))
    if language.decimal_mark == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", _THOUSANDS.sub("", text))
    return text.replace(f"x{_UNCOUNTED}", "")


def written_number(number: float) -> str:
    return f"{number:g}".replace(".", languages.current().decimal_mark)


def plural(noun: str) -> str:
    rules = languages.current().rewrites["plural"]
    return next((re.sub(form, ending, noun, count=1) for form, ending in rules if re.search(form, noun)), noun)


def stem(word: str) -> str:
    """The topics of stored facts are made of these stems, so another stemmer needs a migration."""
    return _stem(word, languages.current())


@functools.lru_cache(50_000)
def _stem(word: str, language: Language) -> str:
    try:
        stemmer = Stemmer(language.code, 0)  # a new one each time, since threads may not share one
    except KeyError:
        return word
    return str(stemmer.stemWord(word if language.is_english else languages.without_accents(word)))


def content_words(text: str) -> set[str]:
    is_common, language = _STOP_WORD().fullmatch, languages.current()
    return {_stem(word, language) for word in words(text) if not is_common(word.removesuffix("'s")) or word.isdigit()}


def names_and_numbers(text: str) -> set[str]:
    return content_words(" ".join(re.findall(rf"(?<=[\w,:] ){CAPITAL}\w+|\d+", text)))


_SENTENCE_BREAK = Pattern(r"(?P<title>\b(?i:$title)\.[ \t]+(?=\S))|(?<=[.!?])\s+")


def sentences(text: str) -> list[str]:
    """The stop after a title, as in "Mrs. Halloran", ends none."""
    marked = _SENTENCE_BREAK().sub(lambda each: each[0] if each["title"] else "\n", text.strip())
    return [sentence for sentence in marked.split("\n") if sentence]


def as_sentences(text: str) -> str:
    """Each with a capital, and the last with a full stop if it has no mark."""
    joined = " ".join(f"{each[0].upper()}{each[1:]}" for each in sentences(text))
    return f"{joined}." if joined[-1:].isalnum() else joined


def _clauses(text: str) -> list[str]:
    return _ENDS_CLAUSE().split(text)


def parts_of(line: str, *, clauses: bool = False) -> list[str]:
    """A line and its last sentences, or all its clauses, since one remark gets lost in the meaning of the whole."""
    pieces = [each.strip() for each in _clauses(line)] if clauses else sentences(line)[-_MAX_PARTS:]
    return list(dict.fromkeys(each[-_MAX_PART_CHARACTERS:] for each in (line, *filter(None, pieces))))[:_MAX_CLAUSES]


def remarks_in(text: str, max_words: int, at_most: int) -> list[str]:
    """Its sentences, word for word. A long one is cut at a clause, and too many are taken a few at a time."""
    parts = []
    for sentence in sentences(text):
        rest = sentence.split()
        while len(rest) > max_words:
            ends = (at for at in range(max_words, max_words // 3, -1) if rest[at - 1][-1] in ",;" or rest[at] in _JOINS)
            cut = next(ends, max_words)
            parts.append(" ".join(rest[:cut]))
            del rest[:cut]
        parts += [" ".join(rest)] if rest else []
    size = -(-len(parts) // at_most) or 1
    return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]


def mentions(text: str, phrases: Iterable[str]) -> bool:
    """Whether a clause has a phrase's words, in any form and in order, with no denial before the last of them."""
    clauses = {tuple(words(clause)) for clause in _clauses(text)}
    for phrase in phrases:
        wanted = [stem(word) for word in words(phrase)]
        for clause in clauses if wanted else ():
            found = 0
            for word in clause:
                if stem(word) == wanted[found]:
                    found += 1
                    if found == len(wanted):
                        return True
                elif _NEGATION().fullmatch(word):
                    break
    return False


def is_exit(text: str, phrases: Iterable[str], name: str = "") -> bool:
    """Whether the visitor says one of the phrases and means it: as a whole, and not inside some other remark."""

    def plain(part: str) -> list[str]:
        return [word.replace("'", "") for word in words(languages.without_accents(part).replace("-", ""))]

    def gist(part: str) -> tuple[str, int, int]:
        """Its words, and where those that are more than courtesy begin and end."""
        spoken = " ".join(plain(part))
        telling = [each for each in re.finditer(r"\S+", spoken) if not (is_courtesy(each[0]) or each[0] in own)]
        return (spoken, telling[0].start(), telling[-1].end()) if telling else (spoken, len(spoken), 0)

    own, is_courtesy = ("id", *plain(name)), _COURTESY().fullmatch
    in_sentences, in_clauses = (
        [gist(part) for part in set(parts)] for parts in (sentences(text), [*_clauses(text), text])
    )
    for wanted in filter(None, map(plain, phrases)):
        # Spaces count for nothing, since a recogniser writes "role play", "role-play" or "roleplay" as it pleases.
        pattern = re.compile(r"(?<!\S)" + " ?".join(map(re.escape, "".join(wanted))) + r"(?!\S)")
        # One word between commas is too easily part of a list, so it must be a sentence.
        for spoken, start, end in in_sentences if len(wanted) == 1 else in_clauses:
            if any(match.start() <= start and end <= match.end() for match in pattern.finditer(spoken)):
                return True
    return False


def asks(text: str, *, plainly: bool = False) -> bool:
    """A question or a request to be told, by its mark or its words. A mere rising voice does not ask `plainly`."""
    opening, has_mark = _OPENS_QUESTION().match(text.replace("’", "'")), any(mark in text for mark in "?¿？؟")
    if plainly:
        return has_mark and bool(opening)
    return has_mark or bool(opening and opening["sure"] and not opening["lead"]) or _says_tell_me(text)


def agrees(text: str) -> bool:
    return _says_yes(text) and not declines(text)


def turned_around(text: str) -> str:
    """The visitor's words as the character would say them back: "my boss" becomes "your boss".

    Other languages would need their verbs changed too, so they are left as they are.
    """
    if not languages.current().is_english:
        return text
    pattern = "|".join(sorted(_TURNED, key=len, reverse=True))
    text = _YOU_AS_OBJECT.sub("\0", text.replace("’", "'").replace("\0", " "))
    turned = re.sub(rf"(?i)\b(?:{pattern})\b(?!')", lambda match: _TURNED.get(match[0].lower(), match[0]), text)
    return turned.replace("\0", "me")


def fill(template: str, values: Mapping[str, object]) -> str:
    """Replaces each `{key}` that it knows. Unlike `str.format`, it lets a template reach nothing else."""
    return " ".join(re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1].lower(), match[0])), template).split())


def listed(items: Iterable[str], joint: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def spoken_length(word: str) -> float:
    """A rough duration, in syllables, which is enough to place a cut within a word or two."""
    syllables = len(re.findall(r"[aeiouy]+(?<![^aeiouyl]e\b)", word.lower())) + 1.5 * sum(map(str.isdigit, word))
    return max(1.0, syllables) + 0.15 * len(word)
