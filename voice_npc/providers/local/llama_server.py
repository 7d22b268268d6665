"""Owns the llama.cpp child process and makes blocking calls to it."""

import contextlib
import http.client
import json
import secrets
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import urllib3

from voice_npc.errors import ProviderError
from voice_npc.providers.local.children import start_child
from voice_npc.providers.local.stepping import CONTEXT_TOKENS

_CALL_DEADLINE_S = 300
_HEALTH_EVERY_S, _HEALTH_DEADLINE_S = 1.0, 4.0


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
        try:
            status, answer = self._exchange(route, body)
        except (OSError, http.client.HTTPException) as error:
            with self._lock:
                self._end_child()  # the next request starts another
            raise ProviderError("The local language model stopped answering.", retry_after_s=0) from error
        if status != 200:
            raise ProviderError(f"The local language model refused a request: {answer['error']['message']}")
        return answer

    def _exchange(self, route: str, body: dict[str, Any]) -> tuple[int, Any]:
        """A busy server still answers /health, which tells a long step from a frozen process."""
        address, deadline = self.address.removeprefix("http://"), time.monotonic() + _CALL_DEADLINE_S
        with contextlib.closing(http.client.HTTPConnection(address, timeout=_HEALTH_DEADLINE_S)) as connection:
            headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
            connection.request("POST" if body else "GET", route, json.dumps(body).encode() if body else None, headers)
            while route != "/health" and not urllib3.util.wait_for_read(connection.sock, _HEALTH_EVERY_S):
                if time.monotonic() > deadline:
                    raise TimeoutError
                self._exchange("/health", {})
            response = connection.getresponse()
            return response.status, json.load(response)
