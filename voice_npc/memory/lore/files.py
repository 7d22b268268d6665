"""Finds the files of a body of lore and reads them into passages."""

import dataclasses
import functools
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voice_npc.errors import InputError
from voice_npc.memory.lore import lorebook
from voice_npc.memory.lore.markdown import ReportProgress
from voice_npc.memory.lore.passages import Passage, split, without_pronunciations
from voice_npc.memory.lore.progress import Progress
from voice_npc.util.documents import read_json, read_text

SUFFIXES = (".md", ".markdown", ".txt", ".json")
MAX_FILE_BYTES = 50_000_000
_MAX_NAMED = 20
_WHEN_IN_PROSE = re.compile(r"(?i)(?:^|(?<=[.;] ))when ?: .{1,24}")

Stamps = dict[Path, tuple[int, int] | None]


@dataclass(frozen=True)
class Reading:
    passages: list[Passage]
    skipped: dict[Path, str]
    """With the reason for each."""
    remarks: list[str]
    """What was left out of World Info files, or may have been misread."""
    pronunciations: dict[str, str]

    @property
    def omissions(self) -> str:
        """In sentences, of which there are none if everything was read."""
        named = _first([f"{path} ({reason})" for path, reason in self.skipped.items()], "and {} more")
        skipped = [f"Skipped in the lore: {', '.join(named)}."] if named else []
        return " ".join(skipped + _first(self.remarks, "There are {} more, which `personas import FILE` lists."))


def _first(items: list[str], rest: str) -> list[str]:
    return items if len(items) <= _MAX_NAMED else [*items[:_MAX_NAMED], rest.format(len(items) - _MAX_NAMED)]


def files_in(paths: Sequence[Path]) -> Stamps:
    """Each file, with what shows that it has changed, or with None if it is of a kind that is not read."""
    stamps: Stamps = {}
    for path in paths:
        if path.is_file() and path.suffix.lower() not in ("", *SUFFIXES):
            raise InputError(f"The lore {path} is not Markdown or text, nor World Info ({', '.join(SUFFIXES)}).")
        try:
            for file in sorted(_walk(path)) if path.is_dir() else [path]:
                if file == path or (file.suffix.lower() in SUFFIXES and not file.is_dir()):
                    status = file.stat()
                    stamps[file.resolve()] = status.st_mtime_ns, status.st_size
                else:
                    stamps.setdefault(file.absolute(), None)
        except OSError as error:
            raise InputError(f"Cannot read the lore {error.filename}: {error.strerror}.") from None
    return stamps


def _walk(folder: Path) -> Iterator[Path]:
    """Its files, and the folders that are not entered. Hidden files and editors' own are nobody's lore."""
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if name[0] not in ".~" and name[-1] != "~")
        yield from (Path(parent, name) for name in folders if Path(parent, name).is_symlink())
    yield from (Path(error.filename) for error in closed)


def read_lore(
    files: Stamps, inline: str = "", required: Collection[Path] = (), progress: Progress | None = None
) -> Reading:
    """A folder may hold JSON of any kind, so such a file is an error only if it is `required`."""
    progress, needed = progress or Progress(), {path.resolve() for path in required}
    skipped, remarks, pages = dict[Path, str](), list[str](), dict[Path, list[Passage]]()
    sounds = dict[str, str]()
    for number, (file, stamp) in enumerate(files.items(), 1):
        step = functools.partial(progress.at, f"reading file {number:,} of {len(files):,}")
        if stamp is None:
            skipped[file] = "a linked or unreadable folder" if file.is_dir() else "not Markdown or text"
        elif file.suffix.lower() != ".json":
            known = len(sounds)
            pages[file] = _split(read_text(file, "lore file", MAX_FILE_BYTES), file, step, remarks, sounds)
            if not pages[file] and len(sounds) == known:
                skipped[file] = "no text"
        else:
            try:
                entries = _world_info(file)
            except InputError as error:
                if file in needed:
                    raise
                skipped[file] = str(error).replace(str(file), "it").rstrip(".")
                continue
            sections = []
            for done, section in enumerate(lorebook.sections(entries, lorebook.ANY_CHARACTER, remarks.append)):
                step(done, len(entries))
                sections.append(section)
            pages[file] = split("".join(sections), _page_name(file), step)
    passages = dict[Passage, None]()
    own = _split(inline, None, functools.partial(progress.at, "reading the persona's own"), remarks, sounds)
    total = len(own) + sum(map(len, pages.values()))
    for done, passage in enumerate(each for page in (own, *_told_apart(pages)) for each in page):
        progress.at("collecting passages", done, total)
        passages[passage] = None
    return Reading(list(passages), skipped, list(dict.fromkeys(remarks)), sounds)


def _split(
    text: str, file: Path | None, step: ReportProgress, remarks: list[str], sounds: dict[str, str]
) -> list[Passage]:
    try:
        text, own = without_pronunciations(text)
    except InputError as error:
        raise InputError(f"{file or 'lore_text'}: {error}") from None
    sounds |= own
    try:
        passages = split(text, _page_name(file) if file else "", step)
    except InputError as error:
        raise InputError(f"{file or 'lore_text'}: When: {error}") from None
    # Its writer may have meant to lock the section.
    if prose := next((found[0] for each in passages if (found := _WHEN_IN_PROSE.search(each.text))), ""):
        remarks.append(f'In {file or "lore_text"}, "{prose}..." is not a condition, so it locks nothing.')
    return passages


def _world_info(file: Path) -> list[object]:
    if (entries := lorebook.entries_of(read_json(file, "lore file", MAX_FILE_BYTES))) is None:
        raise InputError(f"{file} is not World Info, which has `entries` with `content`.")
    return entries


def _page_name(path: Path) -> str:
    """A name that says only what kind of file it is would be noise in every passage."""
    name = path.parent.name if path.stem.lower() in ("index", "readme") else path.stem
    return "" if name.lower() in ("lore", "lorebook") else re.sub(r"[-_\s]+", " ", name).strip()


def _told_apart(pages: dict[Path, list[Passage]]) -> Iterator[list[Passage]]:
    """Pages of one title, such as two called Overview, also get their file's name, or else their folder's."""
    distinct = {(page[0].page, page[0].text, len(page)) for page in pages.values() if page}
    titles = Counter(title.lower() for title, *_ in distinct)
    names = Counter((page[0].page.lower(), _page_name(file).lower()) for file, page in pages.items() if page)
    for file, page in pages.items():
        title, name = page[0].page if page else "", _page_name(file)
        name = name if names[title.lower(), name.lower()] == 1 else _page_name(file.parent)
        if titles[title.lower()] > 1 and name.lower() not in ("", title.lower()):
            yield [dataclasses.replace(each, page=name, above=f"{title}, {each.above}".strip(", ")) for each in page]
        else:
            yield page
