"""Splits Markdown or plain text along its headings, into passages short enough for a CPU to read in a moment."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voice_npc import wording

if TYPE_CHECKING:
    from markdown_it.token import Token

MAX_PASSAGE_CHARACTERS = 320
_DIRECTIVE = re.compile(r"(?i)\s*(only|keywords|always)\s*:\s*(.*)")
_FRONT_MATTER = re.compile(r"(?s)\A\s*---\n(.*?)\n---\n")


@dataclass(frozen=True)
class Passage:
    title: str
    text: str
    keywords: tuple[str, ...] = ()
    always: bool = False
    only: tuple[frozenset[str], ...] = ()
    """The audience of each section that it is in. A reader must be in all of them."""

    def __str__(self) -> str:
        return f"{self.title}: {self.text}" if self.title and self.title.lower() not in self.text.lower() else self.text

    def is_for(self, readers: Iterable[str]) -> bool:
        names = set(map(_folded, readers))
        return all(audience & names for audience in self.only)


def _folded(name: str) -> str:
    return " ".join(wording.words(name.replace("_", " "))).removeprefix("the ")


@dataclass
class _Section:
    level: int
    title: str
    paragraphs: list[str] = field(default_factory=list)
    directives: dict[str, list[str]] = field(default_factory=dict)

    def take(self, text: str) -> None:
        prose = []
        for line in text.splitlines():
            if directive := _DIRECTIVE.fullmatch(line):
                values = (value.strip(" .[]\"'") for value in re.split(r"[,;]", directive[2]))
                self.directives.setdefault(directive[1].lower(), []).extend(filter(None, values))
            else:
                prose.append(line)
        if paragraph := " ".join(" ".join(prose).split()):
            self.paragraphs.append(paragraph)


def split(text: str) -> list[Passage]:
    """A section may have the lines `Keywords:`, `Always: yes` and `Only:`. The last holds for its subsections too."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # pasted from a page, it would turn a heading into prose
    path, passages = [_Section(0, "")], list[Passage]()
    if front := _FRONT_MATTER.match(text):
        path[0].take(front[1])
        path[0].paragraphs.clear()
        text = text[front.end() :]
    for level, content in _blocks(text):
        # A rule drawn right under "Only: watch" makes a heading of it, which must not make the rest public.
        if level and not any(map(_DIRECTIVE.fullmatch, content.splitlines())):
            passages += _passages(path)
            path = [*(section for section in path if section.level < level), _Section(level, content)]
        else:
            path[-1].take(content)
    return passages + _passages(path)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Headings with their level, and all else as plain text with level 0."""
    from markdown_it import MarkdownIt

    level, row = 0, list[str]()
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        if token.type in ("heading_open", "heading_close"):
            level = int(token.tag[1]) if token.type == "heading_open" else 0
        elif token.type == "inline" and token.level >= 4 and row:
            row.append(_plain(token))
        elif token.type == "inline":
            yield level, _plain(token)
        elif token.type == "tr_open":
            row = [""]
        elif token.type == "tr_close":
            yield 0, f"{', '.join(filter(None, row))}."
            row = []
        elif token.type in ("fence", "code_block"):  # which indented prose is taken for
            yield 0, token.content
        elif token.type == "html_block":
            yield 0, re.sub(r"(?s)<!--.*?(-->|\Z)|<[^<>]*>", "", token.content)


def _plain(inline: "Token") -> str:
    kept = ("text", "code_inline")
    return "".join(
        child.content if child.type in kept else "\n" * child.type.endswith("break") for child in inline.children or ()
    )


def _passages(path: list[_Section]) -> list[Passage]:
    section = path[-1]
    only = tuple(frozenset(map(_folded, each.directives["only"])) for each in path if "only" in each.directives)
    always = any(value.lower() in ("yes", "true") for value in section.directives.get("always", ()))
    # Under a heading, short paragraphs are about one thing. With none, each may be about another.
    groups = [section.paragraphs] if section.title else [[paragraph] for paragraph in section.paragraphs]
    # "### History" says nothing without the heading above it.
    title = ", ".join(each.title for each in path[-2:] if each.level > 1 or each is section)
    keywords = tuple(section.directives.get("keywords", ()))
    return [Passage(title, text, keywords, always, only) for group in groups for text in _packed(group)]


def _packed(paragraphs: list[str]) -> list[str]:
    texts: list[str] = []
    for paragraph in paragraphs:
        whole = len(paragraph) <= MAX_PASSAGE_CHARACTERS
        sentences = [paragraph] if whole else wording.sentences(paragraph)
        for piece in (piece for sentence in sentences for piece in textwrap.wrap(sentence, MAX_PASSAGE_CHARACTERS)):
            if texts and len(texts[-1]) + len(piece) + 2 <= MAX_PASSAGE_CHARACTERS:
                texts[-1] += f"{';' * texts[-1][-1].isalnum()} {piece}"  # the items of a list
            else:
                texts.append(piece)
    return texts
