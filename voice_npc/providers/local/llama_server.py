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
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import urllib3

from voice_npc.errors import ProviderError
from voice_npc.providers.local.children import start_child
from voice_npc.providers.local.stepping import CONTEXT_TOKENS

GPU_SLOTS = 4
_CALL_DEADLINE_S, _STREAM_DEADLINE_S = 300, 30
_HEALTH_EVERY_S, _HEALTH_DEADLINE_S = 1.0, 4.0


class LlamaServer:
    def __init__(self, model: Path, threads: int, *, on_gpu: bool = False) -> None:
        self._model, self._threads, self._on_gpu = model, threads, on_gpu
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
                "on_gpu": self._on_gpu,
                "slots": GPU_SLOTS if self._on_gpu else 1,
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
        with self._response(route, body) as response:
            return json.load(response)

    def stream(self, route: str, **body: Any) -> Iterator[Any]:
        """Closing it stops the server's work."""
        with self._response(route, body | {"stream": True}) as response:
            yield from (json.loads(line[5:]) for line in response if line.startswith(b"data:"))

    @contextlib.contextmanager
    def _response(self, route: str, body: dict[str, Any]) -> Iterator[http.client.HTTPResponse]:
        """A busy server still answers /health, which tells a long step from a frozen process."""
        address, deadline = self.address.removeprefix("http://"), time.monotonic() + _CALL_DEADLINE_S
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        timeout_s = _STREAM_DEADLINE_S if body.get("stream") else _HEALTH_DEADLINE_S
        try:
            with contextlib.closing(http.client.HTTPConnection(address, timeout=timeout_s)) as connection:
                connection.request(
                    "POST" if body else "GET", route, json.dumps(body).encode() if body else None, headers
                )
                while route != "/health" and not urllib3.util.wait_for_read(connection.sock, _HEALTH_EVERY_S):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    self.call("/health")
                if (response := connection.getresponse()).status != 200:
                    reason = json.load(response)["error"]["message"]
                    raise ProviderError(f"The local language model refused a request: {reason}")
                yield response
        except (OSError, http.client.HTTPException) as error:
            with self._lock:
                self._end_child()  # the next request starts another
            raise ProviderError("The local language model stopped answering.", retry_after_s=0) from error
