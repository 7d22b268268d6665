"""A private PostgreSQL server, reachable only through a socket in its own folder."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder

    def call(self, program, *arguments):
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=user, cwd=self._folder, check=True, capture_output=True, timeout=60)

    def start(self):
        self.call("pg_ctl", "start", "-l", "log", "-o", f"-k {self._folder} -c listen_addresses= -c fsync=off")

    def stop(self):
        self.call("pg_ctl", "stop", "-m", "fast")

    def new_database(self):
        name = f"npc_{uuid.uuid4().hex}"
        with psycopg.connect(host=self._folder, user="npc", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://npc@/{name}?host={self._folder}"


@contextlib.contextmanager
def postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found or os.name == "nt":
        pytest.skip("needs a PostgreSQL server's programs")
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server = Postgres(Path(found).parent, folder)
        server.call("initdb", "-U", "npc", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
