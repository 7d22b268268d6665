"""Owns the llama.cpp child process and makes blocking calls to it."""

import contextlib
import json
import secrets
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

import urllib3

from voice_npc.errors import ProviderError
from voice_npc.providers.local.children import start_child

CONTEXT_TOKENS = 4096
_CALL_DEADLINE_S = 300


class LlamaServer:
    def __init__(self, model: Path, threads: int) -> None:
        self._model, self._threads = model, threads
        self._key = secrets.token_urlsafe()
        self._child: subprocess.Popen[str] | None = None
        self._stopped = False
        self._lock = threading.Lock()

    @property
    def alive(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        with self._lock:
            if self._stopped:
                raise ProviderError("The local language model was closed.")
            self._end_child()
            self.snapshots = Path(tempfile.mkdtemp(prefix="voice-npc-"))  # readable by this user alone
            child = self._child = start_child("llama_child", stderr=subprocess.DEVNULL)
            assert child.stdin is not None and child.stdout is not None
            settings = {
                "model": str(self._model),
                "threads": self._threads,
                "context_tokens": CONTEXT_TOKENS,
                "snapshots": str(self.snapshots),
                "key": self._key,  # through a pipe, since other users can read a command line
            }
            print(json.dumps(settings), file=child.stdin, flush=True)
        self.address = child.stdout.readline().strip()
        if not self.address.startswith("http://"):
            raise ProviderError(
                f"llama.cpp could not load {self._model}. It is not a whole GGUF chat model, or memory ran out."
            )
        self._http = urllib3.connection_from_url(self.address, timeout=_CALL_DEADLINE_S, retries=False)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._end_child()

    def _end_child(self) -> None:
        if self._child is not None:
            with contextlib.suppress(OSError), self._child:
                self._child.kill()
            shutil.rmtree(self.snapshots, ignore_errors=True)
            self._child = None

    def call(self, route: str, **body: Any) -> Any:
        # The server closes idle connections, and one that it closes just as it is reused would look like a crash.
        headers = {"Authorization": f"Bearer {self._key}", "Connection": "close"}
        try:
            response = self._http.request("POST" if body else "GET", route, json=body or None, headers=headers)
        except urllib3.exceptions.HTTPError as error:
            raise ProviderError("The local language model stopped answering.", retry_after_s=0) from error
        if response.status != 200:
            raise ProviderError(f"The local language model refused a request: {response.json()['error']['message']}")
        return response.json()
