"""A private Redis server on a free loopback port."""

import contextlib
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import redis

_PATIENCE_S = 30


class RedisServer:
    """Stopping it saves its data, and starting it again loads them, on the same port."""

    def __init__(self, program, folder):
        self._program, self._folder, self._process = program, Path(folder), None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        if self._process:
            return
        log = self._folder / "log"
        log.write_text("")
        # Any save point makes the server save when it is told to end.
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "86400 1", "--logfile", log]
        self._process = subprocess.Popen([self._program, *options], cwd=self._folder)
        deadline = time.monotonic() + _PATIENCE_S
        # The log, unlike a ping, cannot come from another server that took the port meanwhile.
        while "ready to accept connections" not in log.read_text().lower():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.005)

    def stop(self):
        process, self._process = self._process, None
        if process:
            process.terminate()
            try:
                process.wait(_PATIENCE_S)
            finally:
                process.kill()

    def client(self):
        return redis.Redis.from_url(self.url)


@contextlib.contextmanager
def redis_server():
    program = shutil.which("redis-server")
    if not program:
        pytest.skip("needs redis-server")
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(program, folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
