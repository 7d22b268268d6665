"""The figures of a report. SciPy takes a second to import, so it waits until there is one to make."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np


def rate(outcomes: Iterable[bool]) -> dict[str, object]:
    """With its 95% Wilson interval."""
    from scipy.stats import binomtest

    counts = Counter(outcomes)
    if not (total := counts.total()):
        return {"hits": 0, "of": 0, "rate": None, "interval": None}
    test = binomtest(counts[True], total)
    interval = [round(float(end), 3) for end in test.proportion_ci(method="wilson")]
    return {"hits": test.k, "of": total, "rate": round(test.statistic, 3), "interval": interval}


def jensen_shannon(first: Sequence[object], second: Sequence[object]) -> float | None:
    """In bits: 0 if the two hold the same things as often, and 1 if they share none."""
    from scipy.spatial.distance import jensenshannon

    if not (first and second):
        return None
    things = dict.fromkeys((*first, *second))
    distance = jensenshannon([first.count(each) for each in things], [second.count(each) for each in things], base=2)
    return round(float(distance) ** 2, 3)


def spread_ms(seconds: Sequence[float]) -> dict[str, int]:
    median, slowest_twentieth = np.percentile(seconds, (50, 95)) if seconds else (0, 0)
    return {"calls": len(seconds), "median": round(1000 * median), "p95": round(1000 * slowest_twentieth)}
