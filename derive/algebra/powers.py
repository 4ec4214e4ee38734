"""The powers of a denominator's factors, packed into one integer.

Multiplying two denominators is then a single addition, which the inner loops need.
"""

from functools import lru_cache

Powers = int
BITS = 64


def packed(powers: dict[int, int]) -> Powers:
    return sum(power << (BITS * k) for k, power in powers.items())


def unpacked(powers: Powers) -> dict[int, int]:
    fields = ((powers >> shift) % (1 << BITS) for shift in range(0, powers.bit_length(), BITS))
    return {k: power for k, power in enumerate(fields) if power}


@lru_cache(maxsize=65536)
def least_common(first: Powers, second: Powers) -> Powers:
    a, b = unpacked(first), unpacked(second)
    return packed({k: max(a.get(k, 0), b.get(k, 0)) for k in a | b})
