"""How much of a prompt a cache already holds."""

MIN_SHIFTED_TOKENS = 16


def common_length(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def reusable_runs(held: list[int], wanted: list[int]) -> list[range]:
    """The parts of `held` that, joined, begin `wanted`: the common prefix, and long runs that can be shifted down over
    deleted tokens. That is what makes trimming old history almost free."""
    known = source = common_length(held, wanted)
    runs = [range(known)]
    while source < len(held) and known < len(wanted):
        length = common_length(held[source:], wanted[known:]) if held[source] == wanted[known] else 0
        if length >= MIN_SHIFTED_TOKENS:
            runs.append(range(source, source + length))
            known += length
            source += length
        else:
            source += 1
    return runs


def reusable_length(held: list[int], wanted: list[int]) -> int:
    return sum(map(len, reusable_runs(held, wanted)))
