"""No thread may block on the standard input that native libraries inspect as they load, which deadlocks Windows."""

import json
import os
import subprocess
import sys

import pytest

from voice_npc.providers.local import children

_IS_FREE = "import os; print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)"
_FETCH = f"""
import threading
from voice_npc.providers.local import fetch
fetch.fetch = lambda *_: (exec({_IS_FREE!r}), threading.Event().wait())
fetch.main()
"""
_TYPE = f"""
import asyncio
from voice_npc.cli.keyboard import typed_lines
async def main():
    async for line in typed_lines():
        exec({_IS_FREE!r})
asyncio.run(main())
"""
_RECIPE = json.dumps([{"name": "model", "repo": "some/model", "files": []}])


@pytest.mark.parametrize(("script", "line", "status"), [(_FETCH, "", 1), (_TYPE, "Hello\n", 0)], ids=["fetch", "talk"])
def test_a_pipe_is_read_elsewhere_and_its_end_is_still_noticed(script, line, status):
    command = [sys.executable, "-c", script, _RECIPE, "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(line, end="", file=child.stdin, flush=True)
        assert child.stdout.readline() == "True\n"
        child.stdin.close()
        assert child.wait() == status


@pytest.mark.parametrize(("chosen", "used"), [({}, "30"), ({"HF_HUB_ETAG_TIMEOUT": "10"}, "10")])
def test_the_environment_may_change_the_hubs_deadline(monkeypatch, chosen, used):
    monkeypatch.setattr(os, "environ", chosen)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, env, **__: env)
    assert children.start_child("fetch")["HF_HUB_ETAG_TIMEOUT"] == used
