"""Scores texts by the words that they share with a query, with SQLite's BM25, which takes one text at a time."""

import functools
import json
import math
import sqlite3
import threading
import weakref
from collections.abc import Collection
from typing import Any

import numpy as np

from voice_npc.providers.local.embeddings import Vectors

# To SQLite, a word that half of the rows have is worth nothing, and among one or two texts that is every word.
# So each of the first texts is joined by blank rows of its own length.
_PADDED_ROWS, _BLANKS_EACH = 40, 3
_BLANK = "'"  # no word


class BM25:
    """Its words are those of `wording.content_words`, which hold no quotation mark."""

    def __init__(self) -> None:
        self._texts = self._rows = 0
        self._lock = threading.Lock()

    def __contains__(self, word: str) -> bool:
        return bool(self._rows and self._run("SELECT rowid FROM texts(?) LIMIT 1", f'"{word}"'))

    def add(self, words: Collection[str]) -> None:
        if words:
            blanks = [f"{_BLANK} " * len(words)] * _BLANKS_EACH if self._rows < _PADDED_ROWS else []
            for row in (" ".join(words), *blanks):
                self._rows += 1
                number = -self._rows if row in blanks else self._texts
                self._run("INSERT INTO texts (rowid, words) VALUES (?, ?)", number, row)
        self._texts += 1

    def scores(self, words: Collection[str]) -> Vectors:
        """For each text, in order. A word that no other text has gives 1 to a text of average length."""
        scores, query = np.zeros(self._texts, np.float32), " OR ".join(f'"{word}"' for word in sorted(words))
        if words and self._rows:
            # As one row, since Python takes its global lock back for each. The rank is the negated BM25 score.
            found = self._run("SELECT json_group_array(rowid), json_group_array(rank) FROM texts(?)", query)
            numbers, ranks = map(json.loads, found[0])
            scores[numbers] = np.divide(ranks, -math.log((self._rows - 0.5) / 1.5))
        return scores

    @functools.cached_property
    def _database(self) -> sqlite3.Connection:
        """Made with the first word, since most visitors have no notes and no note has a title."""
        database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, database.close)
        database.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(words, content='', tokenize=\"ascii tokenchars '''_'\")"
        )
        return database

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()
