"""Runs of tokens that have been seen before: what a cache already holds, and what a reply is likely to copy."""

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


def likely_next(tokens: list[int]) -> list[int]:
    """What followed the last few tokens when they came before, as when a reply quotes a passage or a price.

    A wrong guess costs a fifth of a token's time, so a short match earns only one.
    """
    for matched, guessed in ((3, 3), (2, 1)):
        ends = (end for end in range(len(tokens) - 1, matched - 1, -1) if tokens[end - 1] == tokens[-1])
        if end := next((end for end in ends if tokens[end - matched : end] == tokens[-matched:]), 0):
            return tokens[end : end + guessed]
    return []


def reusable_length(held: list[int], wanted: list[int]) -> int:
    return sum(map(len, reusable_runs(held, wanted)))
