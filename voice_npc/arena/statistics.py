"""The figures of a report."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

_Z = 1.959964


def rate(outcomes: Iterable[bool]) -> dict[str, object]:
    """With its 95% Wilson interval."""
    counts = Counter(outcomes)
    if not (total := counts.total()):
        return {"hits": 0, "of": 0, "rate": None, "interval": None}
    share, widening = counts[True] / total, 1 + _Z**2 / total
    middle = (share + _Z**2 / (2 * total)) / widening
    half = _Z * math.sqrt(share * (1 - share) / total + _Z**2 / (4 * total**2)) / widening
    interval = [round(max(0.0, middle - half), 3), round(min(1.0, middle + half), 3)]
    return {"hits": counts[True], "of": total, "rate": round(share, 3), "interval": interval}


def jensen_shannon(first: Sequence[object], second: Sequence[object]) -> float | None:
    """In bits: 0 if the two hold the same things as often, and 1 if they share none."""
    if not (first and second):
        return None
    bits = 0.0
    for thing in dict.fromkeys((*first, *second)):
        shares = first.count(thing) / len(first), second.count(thing) / len(second)
        bits += sum(share / 2 * math.log2(2 * share / sum(shares)) for share in shares if share)
    return round(bits, 3)


def spread_ms(seconds: Sequence[float]) -> dict[str, int]:
    median, slowest_twentieth = np.percentile(seconds, (50, 95)) if seconds else (0, 0)
    return {"calls": len(seconds), "median": round(1000 * median), "p95": round(1000 * slowest_twentieth)}
