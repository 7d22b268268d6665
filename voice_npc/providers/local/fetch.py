"""The child process that downloads and converts one model: `python -m ...fetch RECIPE_JSON FOLDER`.

Neither job can be interrupted inside a thread, but a process can be killed, and gives its memory back. The model is
built beside its folder and renamed into place, so a kill at any moment leaves either all of it or nothing.
Progress goes to standard error; standard output carries only the reason for a failure.
"""

import json
import logging
import os
import shutil
import sys
import threading
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download

from voice_npc.providers.local.catalog import Recipe
from voice_npc.providers.local.children import take_stdin


def _download(recipe: Recipe, file: str, folder: Path) -> Path:
    path = Path(hf_hub_download(recipe.repo, file, local_dir=folder))
    if (megabytes := path.stat().st_size / 1e6) >= 10:
        print(f"Downloaded {path.name}, {megabytes:,.0f} MB.", file=sys.stderr)
    return path


def build(recipe: Recipe, folder: Path) -> None:
    work = folder.with_name(f"{folder.name}.partial")
    downloads, staged = work / "downloads", work / "staged"
    # Files that an interrupted run finished downloading are kept; what it was converting is not.
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    print(f"Fetching {recipe.name} from huggingface.co/{recipe.repo} (first use only).", file=sys.stderr)
    files = [_download(recipe, file, downloads) for file in recipe.files]

    if recipe.conversion is None:
        for file in files:
            file.rename(staged / file.name)
    else:
        from voice_npc.providers.local import convert, convert_chat, convert_mpnet, convert_smolvlm

        if recipe.conversion == "whisper":
            convert.convert_whisper(downloads, staged)
        elif recipe.conversion == "mpnet":
            convert_mpnet.convert_mpnet(downloads, staged)
        elif recipe.conversion == "smolvlm":
            convert_smolvlm.convert_smolvlm(downloads, staged)
        elif recipe.conversion in ("int4", "int8"):
            convert_chat.convert_chat(downloads, staged, bits=4 if recipe.conversion == "int4" else 8)
        else:
            convert.convert_smollm(downloads, staged, recipe.conversion)
    for file in staged.iterdir():
        with file.open("r+b") as written:
            os.fsync(written.fileno())
    staged.rename(folder)
    shutil.rmtree(work, ignore_errors=True)


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=[take_stdin()], daemon=True).start()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    recipe, folder = Recipe(**json.loads(sys.argv[1])), Path(sys.argv[2])
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not folder.exists():
                build(recipe, folder)
    except Exception as error:
        cause = error.__cause__ or error
        print(str(cause).strip().partition("\n")[0] or type(cause).__name__)
        sys.exit(1)


if __name__ == "__main__":
    main()
