"""Splits Markdown or plain text along its headings, into passages short enough for a CPU to read in a moment."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from voice_npc.errors import InputError
from voice_npc.language import wording
from voice_npc.memory.lore.markdown import ReportProgress, blocks, without_wiki_links
from voice_npc.story.conditions import holds, parse
from voice_npc.story.values import Values

MAX_PASSAGE_CHARACTERS = 320
DIRECTIVE = re.compile(r"(?i)\s*(only|keywords|always)\s*:\s*(.*)")
WHEN = re.compile(r"(?i)\s*when\s*:\s*(.*)")
_PRONOUNCE = re.compile(r"(?im)^[ \t]*pronounce[ \t]*:((?:[^=\n,;]{1,80}=[^=\n,;]{1,80}(?:[,;]|$))+)[ \t]*$")
_OPERATOR = re.compile(r"(?i)[=<>&|_]|!\w|\bvisitor\.\w")
_JOINING_WORDS = ("and", "or", "not")
_FRONT_MATTER = re.compile(r"(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*\n")
_TITLE = re.compile(r"(?im)^title[ \t]*:(.*)")


@dataclass(frozen=True)
class Passage:
    title: str
    text: str
    keywords: tuple[str, ...] = ()
    always: bool = False
    only: tuple[frozenset[str], ...] = ()
    """The audience of each section that it is in. A reader must be in all of them."""
    page: str = ""
    """The title or the file name of the page that it is on."""
    above: str = ""
    """The headings between the page's and its `title`."""
    when: tuple[str, ...] = ()
    """The conditions of the sections that it is in."""

    def __str__(self) -> str:
        return self.under(self.page, self.above, self.title)

    @property
    def headings(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.page, self.above, self.title))))

    def under(self, *headings: str) -> str:
        """The text, after those of the headings that it does not mention itself."""
        known, needed = f" {_folded(self.text)} ", list[str]()
        for heading in reversed(headings):
            if heading and f" {_folded(heading)} " not in known:
                needed.insert(0, heading)
                known += f"{_folded(heading)} "
        return f"{', '.join(needed)}: {self.text}" if needed else self.text

    def is_for(self, readers: Iterable[str]) -> bool:
        names = set(map(_folded, readers))
        return all(audience & names for audience in self.only)

    def is_unlocked(self, story: Values) -> bool:
        return all(holds(condition, story) for condition in self.when)


def _condition_in(line: str) -> str:
    """Empty for any other line. Lore may also tell of a fair, "When: every spring", which is plainly no condition."""
    if not (found := WHEN.fullmatch(line)):
        return ""
    text = found[1].strip().removesuffix(".")
    if text[:1] + text[-1:] in ('""', "''") and text.count(text[0]) == 2:  # as front matter may have it
        text = text[1:-1]
    try:
        return text if parse(text).names or text.lower() in ("true", "false") else ""
    except InputError:
        words = [word in _JOINING_WORDS for word in wording.words(text)]
        is_prose = not any(words) or any(not (first or second) for first, second in itertools.pairwise(words))
        if is_prose and not _OPERATOR.search(text):
            return ""
        raise


def without_pronunciations(text: str) -> tuple[str, dict[str, str]]:
    """The text, and what its lines such as `Pronounce: Siobhan = shiv-awn` say."""
    found = dict[str, str]()
    for pair in (pair for line in _PRONOUNCE.findall(text) for pair in re.split("[,;]", line) if "=" in pair):
        written, said = (each.strip(" .\"'").split() for each in pair.split("="))
        if not (written and said) or (len(written) > 1 and len(written) != len(said)):
            raise InputError(f"Pronounce: {pair.strip()!r} needs one spelling for each word, as in Aoife = ee-fa.")
        found |= zip(written, said if written[1:] else [" ".join(said)], strict=True)
    return _PRONOUNCE.sub("", text), found


def _folded(name: str) -> str:
    return " ".join(wording.words(name.replace("_", " "))).removeprefix("the ")


@dataclass
class _Section:
    level: int
    title: str
    paragraphs: list[str] = field(default_factory=list)
    directives: dict[str, list[str]] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)

    def take(self, text: str) -> None:
        prose = []
        for line in text.splitlines():
            if directive := DIRECTIVE.fullmatch(line):
                values = (value.strip(" .[]\"'") for value in re.split(r"[,;]", directive[2]))
                self.directives.setdefault(directive[1].lower(), []).extend(filter(None, values))
            elif condition := _condition_in(line):
                self.conditions.append(condition)
            else:
                prose.append(line)
        if paragraph := " ".join(" ".join(prose).split()):
            self.paragraphs.append(paragraph)


def split(text: str, name: str = "", step: ReportProgress = lambda done, total: None) -> list[Passage]:
    """A section may have the lines `Keywords:`, `Always: yes`, `Only:` and `When:`. The last two cover subsections.

    The page is called by the title in its front matter, or by the one top heading that it starts with, or by `name`.
    """
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # pasted from a page, it would turn a heading into prose
    paths, page = [[_Section(0, "")]], ""
    if front := _FRONT_MATTER.match(text):
        matter, text = without_wiki_links(front[1]), text[front.end() :]
        paths[0][0].take(matter)
        paths[0][0].paragraphs.clear()
        page = title[1].strip(" \t\"'") if (title := _TITLE.search(matter)) else ""
    # Parsing is about half of the work, and packing the rest.
    for level, content in blocks(text, lambda done, total: step(done, 2 * total)):
        # A rule drawn right under "Only: watch" makes a heading of it, which must not make the rest public.
        if level and not any(DIRECTIVE.fullmatch(line) or _condition_in(line) for line in content.splitlines()):
            outer = (section for section in paths[-1] if section.level < level)
            paths.append([*outer, _Section(level, " ".join(content.split()))])
        else:
            paths[-1][-1].take(content)
    if not page and [number for number, path in enumerate(paths) if path[-1].level == 1] == [1]:
        page = paths[1][-1].title
    passages, packed = [], 0
    for passage in (passage for path in paths for passage in _passages(path, page or name)):
        step(len(text) + (packed := packed + len(passage.text)), len(text) + max(len(text), packed))
        passages.append(passage)
    return passages


def _passages(path: list[_Section], page: str) -> Iterator[Passage]:
    section = path[-1]
    only = tuple(frozenset(map(_folded, each.directives["only"])) for each in path if "only" in each.directives)
    always = any(value.lower() in ("yes", "true") for value in section.directives.get("always", ()))
    # Under a heading, short paragraphs are about one thing. With none, each may be about another.
    groups = [section.paragraphs] if section.title else [[paragraph] for paragraph in section.paragraphs]
    # "### History" says nothing without the heading above it.
    nearest = [each.title for each in path[-2:] if each.level > 1 or each is section]
    above = ", ".join(each.title for each in path[: -len(nearest)] if each.title not in ("", page))
    keywords = tuple(section.directives.get("keywords", ()))
    when = tuple(condition for each in path for condition in each.conditions)
    for group in groups:
        for text in _packed(group):
            yield Passage(", ".join(nearest), text, keywords, always, only, page, above, when)


def _packed(paragraphs: list[str]) -> Iterator[str]:
    text = ""
    for paragraph in paragraphs:
        whole = len(paragraph) <= MAX_PASSAGE_CHARACTERS
        sentences = [paragraph] if whole else wording.sentences(paragraph)
        for piece in (piece for sentence in sentences for piece in textwrap.wrap(sentence, MAX_PASSAGE_CHARACTERS)):
            if text and len(text) + len(piece) + 2 <= MAX_PASSAGE_CHARACTERS:
                text += f"{';' * text[-1].isalnum()} {piece}"  # the items of a list
                continue
            if text:
                yield text
            text = piece
    if text:
        yield text
