"""Reads Markdown, with a wiki's links, as headings and plain text."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it.token import Token

WINDOW_CHARACTERS = 100_000  # parsed in one go, which nothing can interrupt
_WIKI_LINK = re.compile(r"(!?)\[\[([^][\n]+)\]\](?!\()")
_NOT_A_PAGE = re.compile(r"(?i)(file|image|category):.*|.*\.(png|jpe?g|gif|webp|svg|bmp|pdf|mp[34]|wav|ogg|webm)")

ReportProgress = Callable[[int, int], None]
"""Is told often how much is done, and of how much. It may raise, to stop the work."""


def blocks(text: str, step: ReportProgress) -> Iterator[tuple[int, str]]:
    """Headings with their level, and all else as plain text with level 0."""
    level, row = 0, list[str]()
    for token in _tokens(text, step):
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


def without_wiki_links(text: str) -> str:
    """`[[Oakford]]` is "Oakford", `[[Oakford|the town]]` is "the town", and a picture is nothing."""

    def words(link: re.Match[str]) -> str:
        target, _, shown = (part.strip() for part in link[2].replace("\\|", "|").partition("|"))
        if _NOT_A_PAGE.fullmatch(target) and (link[1] or ":" in target or not shown):
            return ""
        page, _, heading = target.partition("#")
        name = page.rpartition("/")[2].removesuffix(".md").replace("_", " ")
        return shown or ", ".join(filter(None, (name, heading.partition("^")[0])))

    return _WIKI_LINK.sub(words, text)


def _tokens(text: str, step: ReportProgress) -> Iterator["Token"]:
    """A window's last block may be cut short, so the next window starts with it."""
    from markdown_it import MarkdownIt

    parser, references = MarkdownIt("commonmark").enable("table"), dict[str, Any]()
    start, size = 0, WINDOW_CHARACTERS
    while start < len(text):
        step(start, len(text))
        window = text[start : start + size]
        if is_cut := start + size < len(text):
            window = window[: window.rfind("\n") + 1 or window.rfind(" ") + 1 or size]
        tokens = parser.parse(without_wiki_links(window), references)
        starts = [(at, token.map[0]) for at, token in enumerate(tokens) if token.level == 0 and token.map]
        if is_cut and starts:
            last, line = starts[-1]
            if line:
                tokens, window = tokens[:last], "\n".join(window.split("\n")[:line]) + "\n"
            elif tokens[0].type in ("html_block", "fence"):  # the rest of a comment must not be taken for lore
                size *= 2
                continue
        yield from tokens
        start, size = start + len(window), WINDOW_CHARACTERS


def _plain(inline: "Token") -> str:
    kept = ("text", "code_inline")
    return "".join(
        child.content if child.type in kept else "\n" * child.type.endswith("break") for child in inline.children or ()
    )
