import sys

import pytest

from benchmarks.soak import soak
from tests.support.virtual_time import run_virtual


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to count descriptors")
def test_visitors_and_dropped_sockets_leave_nothing_behind(tmp_path):
    counts, samples = run_virtual(soak(90, 6, tmp_path))
    assert counts["visits"] >= 4 and counts["said"] >= counts["lines"] == counts["heard"] and counts["error"] >= 2
    assert samples[-1]["tasks"] == samples[0]["tasks"] and samples[-1]["descriptors"] <= samples[0]["descriptors"] + 2
    assert all(abs(each["drift_ms"]) <= 16 for each in samples)
