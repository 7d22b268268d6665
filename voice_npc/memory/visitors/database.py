"""Connections and migrations: all that differs between SQLite and PostgreSQL. Every call blocks."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from voice_npc.errors import InputError, StoreError
from voice_npc.memory.visitors import tables

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK_WAIT_S = 1
_POSTGRESQL = {
    "connect_timeout": 2,
    "tcp_user_timeout": 5000,
    "options": f"-c lock_timeout={_LOCK_WAIT_S}s -c statement_timeout=10s",
}
_MIGRATION_LOCK = 0x766E7063
_migrating = threading.Lock()  # Alembic keeps its context in a global


@functools.cache
def _pool_for(url: sa.URL) -> sa.Engine:
    """Shared by a cast, which would otherwise use up the server's connections."""
    options = {key: value for key, value in _POSTGRESQL.items() if key not in url.query}
    return sa.create_engine(url, connect_args=options, pool_pre_ping=True, pool_size=2, max_overflow=8, pool_timeout=10)


class Database:
    """`place` is a URL, or the path of an SQLite file."""

    def __init__(self, place: str | Path) -> None:
        try:
            url = sa.URL.create("sqlite", database=str(place)) if isinstance(place, Path) else sa.make_url(place)
        except (ArgumentError, ValueError):
            url = sa.URL.create("unknown")
        self.file = Path(url.database) if url.drivername == "sqlite" and url.database else None
        if not self.file and url.get_backend_name() not in ("postgresql", "postgres"):
            raise InputError("Memory is on, off, postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH.")
        self._password = url.password
        # A password with a bare @ in it ends up in the host's name, which the driver's errors quote.
        if "@" in (url.host or ""):
            raise InputError("In the memory's URL, write an @ in the password as %40.")
        self.name = str(self.file or f"{url.database} on {url.host or 'this machine'}")
        self._ready = False
        if self.file:
            self._engine = sa.create_engine(url, connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None})
            sa.event.listen(self._engine, "connect", _configure_sqlite)
            return
        try:
            self._engine = _pool_for(url.set(drivername="postgresql+psycopg"))
        except ImportError:
            raise InputError('PostgreSQL needs its driver: pip install "psycopg[binary]"') from None

    @contextlib.contextmanager
    def transaction(self, *, writing: bool) -> Iterator[sa.Connection]:
        with self._explained():
            self._make_ready()
            with self._begin(writing=writing) as connection:
                yield connection

    def scrub(self) -> None:
        """Deleted text would otherwise linger in SQLite's journal."""
        if self.file:
            with self._explained(), self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def _begin(self, *, writing: bool) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            if self.file:  # a lock that is taken later, by a transaction that has read, is not waited for
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError, ValueError) as error:
            self._ready = False
            self._engine.dispose()  # so that a file that has been replaced is opened afresh
            # SQLAlchemy's own text quotes the statement, and with it what the visitor said.
            cause = str(getattr(error, "orig", None) or getattr(error, "strerror", None) or type(error).__name__)
            cause = cause.splitlines()[0].replace(self._password or "\0", "***").rstrip(".")
            raise StoreError(f"The memory store {self.name} cannot be used: {cause}.") from None

    def _make_ready(self) -> None:
        if self._ready:
            return
        if self.file and not self.file.exists():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(0o600)
        with self._begin(writing=False) as connection:
            has_version = sa.inspect(connection).has_table(tables.VERSION_TABLE)
            version = connection.scalar(sa.text(f"SELECT * FROM {tables.VERSION_TABLE}")) if has_version else None
        if version != tables.VERSION:
            with _migrating:
                self._migrate(version)
        self._ready = True

    def _migrate(self, version: str | None) -> None:
        from alembic.config import Config
        from alembic.runtime.environment import EnvironmentContext
        from alembic.script import ScriptDirectory

        scripts = ScriptDirectory(MIGRATIONS, version_locations=[str(MIGRATIONS)])
        if version and version not in {script.revision for script in scripts.walk_revisions()}:
            raise InputError(
                f"The memory store {self.name} is from a newer voice-npc (schema {version}; this one reads "
                f"{tables.VERSION}), and was left untouched. Upgrade, or use --memory off."
            )
        if self.file:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # so that no reader waits for a writer
        with self._begin(writing=True) as connection:
            if not self.file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            with EnvironmentContext(Config(), scripts, fn=lambda at, _: scripts._upgrade_revs("head", at)) as context:
                context.configure(connection, version_table=tables.VERSION_TABLE)
                context.run_migrations()


def _configure_sqlite(connection: Any, record: object) -> None:
    for setting in ("foreign_keys", "secure_delete"):
        connection.execute(f"PRAGMA {setting}=ON")
