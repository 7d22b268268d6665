"""For properties of the form: the result does not depend on how the input was cut."""

import itertools

from hypothesis import strategies as st

cut_sizes = st.lists(st.integers(0, 900), min_size=1, max_size=8).filter(any)
small_cut_sizes = st.lists(st.integers(1, 7), min_size=1, max_size=8)


def pieces(whole, sizes):
    start = 0
    for size in itertools.cycle(sizes):
        if start >= len(whole):
            return
        yield whole[start : start + size]
        start += size
