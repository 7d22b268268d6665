"""The child process that downloads and converts models: `python -m ...fetch RECIPES_JSON CACHE`.

Neither job can be interrupted inside a thread, but a process can be killed, and gives its memory back. A model is
built beside its folder and renamed into place, so a kill at any moment leaves either all of it or nothing.
Progress goes to standard error; standard output carries only the reason for a failure.
"""

import contextlib
import functools
import hashlib
import json
import logging
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from voice_npc.errors import ProviderError
from voice_npc.providers.local.catalog import Recipe
from voice_npc.providers.local.children import take_stdin
from voice_npc.providers.local.store import LOCK, PARTIAL, amount, bytes_in

_say = functools.partial(print, file=sys.stderr)


class _Job:
    """One model: what the hub has of it, and what an earlier run has left."""

    def __init__(self, recipe: Recipe, cache: Path) -> None:
        self.recipe, self._folder, self._work = recipe, cache / recipe.name, cache / f"{recipe.name}{PARTIAL}"
        urls = (hf_hub_url(recipe.repo, file) for file in recipe.files)
        self._remote = {url: get_hf_file_metadata(url, retry_on_errors=True) for url in urls}
        # Named after the files' versions, so that half of an older file is never completed with a newer one.
        versions = hashlib.sha256(str([each.etag for each in self._remote.values()]).encode()).hexdigest()[:16]
        self._downloads = self._work / versions
        for stale in set(self._work.glob("*")) - {self._downloads}:
            shutil.rmtree(stale, ignore_errors=True)
        self.download_bytes = sum(each.size or 0 for each in self._remote.values())
        self.present_bytes = bytes_in(self._downloads)
        self.kept_bytes = recipe.converted_mb * 10**6 if recipe.conversion else self.download_bytes

    def build(self) -> None:
        staged = self._work / "staged"
        for folder in (self._downloads, staged):
            folder.mkdir(parents=True, exist_ok=True)
        for url, name in zip(self._remote, self.recipe.files, strict=True):
            self._download(url, self._downloads / Path(name).name)
        _convert(self.recipe, self._downloads, staged)
        for file in staged.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        staged.rename(self._folder)
        shutil.rmtree(self._work, ignore_errors=True)

    def _download(self, url: str, path: Path) -> None:
        """Not `hf_hub_download`, which starts every file from its first byte."""
        size, etag = self._remote[url].size, self._remote[url].etag or ""
        with path.open("a+b") as file:
            if len(etag) != 64 or file.tell() > (size or 0):  # only a large file's tag is its SHA-256
                file.truncate(0)
            had = file.seek(0, os.SEEK_END)
            headers = build_hf_headers() | ({"Accept-Encoding": "identity"} if had else {})
            http_get(url, file, resume_size=had, headers=headers, expected_size=size, displayed_filename=path.name)
            file.seek(0)
            is_damaged = had and hashlib.file_digest(file, "sha256").hexdigest() != etag
        if is_damaged:
            _say(f"What was left of {path.name} is damaged, so it is downloaded again.")
            path.unlink()
            self._download(url, path)
        elif (size or 0) >= 10**7:
            _say(f"Downloaded {path.name}, {amount(size or 0)}.")


def _announce(jobs: list[_Job], cache: Path) -> None:
    needed = used = 0
    for job in jobs:
        resumed = f" ({amount(job.present_bytes)} is already here)" if job.present_bytes else ""
        _say(
            f"{job.recipe.name}, from huggingface.co/{job.recipe.repo}: "
            f"{amount(job.download_bytes)} to download{resumed}, about {amount(job.kept_bytes)} on disk."
        )
        used -= job.present_bytes
        # A download stays until its conversion is complete.
        needed = max(needed, used + job.download_bytes + (job.kept_bytes if job.recipe.conversion else 0))
        used += job.kept_bytes
    if len(jobs) > 1:
        left = sum(job.download_bytes - job.present_bytes for job in jobs)
        _say(f"In all: {amount(left)} to download, about {amount(sum(job.kept_bytes for job in jobs))} on disk.")
    if needed > (free := shutil.disk_usage(cache).free):
        raise ProviderError(
            f"Downloading and converting needs {amount(needed)} in {cache}, and only {amount(free)} is free. "
            "Make room (see `voice-npc models list`), or set VOICE_NPC_MODELS_DIR to a folder on another disk."
        )


def _convert(recipe: Recipe, downloads: Path, staged: Path) -> None:
    if recipe.conversion is None:
        for file in list(downloads.iterdir()):
            file.rename(staged / file.name)
    else:
        from voice_npc.providers.local import convert, convert_chat, convert_embeddings, convert_smolvlm, convert_t5

        _say(f"Converting {recipe.name}.")
        if recipe.conversion == "whisper":
            convert.convert_whisper(downloads, staged)
        elif recipe.conversion == "embeddings":
            convert_embeddings.convert_embeddings(downloads, staged)
        elif recipe.conversion == "t5":
            convert_t5.convert_t5(downloads, staged)
        elif recipe.conversion == "smolvlm":
            convert_smolvlm.convert_smolvlm(downloads, staged)
        elif recipe.conversion in ("int4", "int8"):
            convert_chat.convert_chat(downloads, staged, bits=4 if recipe.conversion == "int4" else 8)
        else:
            convert.convert_smollm(downloads, staged, recipe.conversion)


@contextlib.contextmanager
def _explained(recipe: Recipe, cache: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        raise ProviderError(
            f"Could not fetch {recipe.name} from huggingface.co/{recipe.repo}: {reason}. "
            f"Check the name, the network and the free space in {cache}, then try again."
        ) from error


def fetch(recipes: list[Recipe], cache: Path) -> None:
    jobs = []
    with contextlib.ExitStack() as locks:
        for recipe in sorted(recipes, key=lambda each: each.name):  # in one order, so that two runs cannot deadlock
            with _explained(recipe, cache):
                cache.mkdir(parents=True, exist_ok=True)
                lock = FileLock(cache / f"{recipe.name}{LOCK}")
                try:
                    locks.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    _say(f"Waiting for {recipe.name}, which is already being fetched.")
                    locks.enter_context(lock)
                if not (cache / recipe.name).exists():
                    jobs.append(_Job(recipe, cache))
        jobs.sort(key=lambda job: -job.download_bytes)  # the largest while there is most room
        _announce(jobs, cache)
        for job in jobs:
            with _explained(job.recipe, cache):
                job.build()


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=[take_stdin()], daemon=True).start()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        fetch([Recipe(**each) for each in json.loads(sys.argv[1])], Path(sys.argv[2]))
    except ProviderError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
