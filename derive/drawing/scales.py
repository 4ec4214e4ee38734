"""The range and the ticks of an axis, settled before drawing so that the margins are known."""

from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np
from matplotlib.ticker import MaxNLocator

from derive.drawing.pictures import Range

PADDING = 0.06
# Numbers with these powers of ten are written out.
PLAIN_POWERS = range(-3, 5)


@dataclass(frozen=True)
class Scale:
    """`characters` is the length of the longest label, as it is printed."""

    limits: Range
    ticks: list[float]
    labels: list[str]
    characters: int
    # The power of ten that the labels leave out.
    power: int = 0

    def titled(self, title: str) -> str:
        if not self.power:
            return title
        unit = f"$10^{{{self.power}}}$"
        return f"{title} / {unit}" if title else f"In units of {unit}"


def linear_scale(values: np.ndarray, given: Range | None, most_ticks: int) -> Scale:
    lower, upper = given or _padded(values[np.isfinite(values)], 0.0)
    ticks = MaxNLocator(most_ticks, steps=[1, 2, 5, 10]).tick_values(lower, upper)
    size = floor(log10(max(abs(lower), abs(upper))))
    power = 0 if size in PLAIN_POWERS else size
    step = ticks[1] - ticks[0]
    places = max(power - floor(log10(step) + 1e-3), 0)
    kept = [float(tick) for tick in ticks if lower - step / 1e6 <= tick <= upper + step / 1e6]
    labels = [f"{tick / 10.0**power:z.{places}f}".replace("-", "−") for tick in kept]
    characters = max(map(len, labels), default=0)
    if characters > 6 and most_ticks > 3:
        return linear_scale(values, given, 3)
    return Scale((lower, upper), kept, labels, characters, power)


def log_scale(values: np.ndarray, most_ticks: int) -> Scale:
    """The axis holds log₁₀ of the values: matplotlib's own logarithmic axis is slow to draw."""
    lower, upper = _padded(values[np.isfinite(values)], 1.0)
    first, last = ceil(lower), floor(upper)
    powers = range(last, first - 1, -max(ceil((last - first + 1) / most_ticks), 1))
    labels = [f"$10^{{{power}}}$" for power in powers]
    return Scale((lower, upper), list(map(float, powers)), labels, 5)


def _padded(values: np.ndarray, least_width: float) -> Range:
    lower, upper = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if upper - lower <= 1e-12 * abs(upper):
        least_width = least_width or abs(upper) or 2.0
    spare = max(least_width - (upper - lower), 0) / 2
    spare += PADDING * max(upper - lower, least_width)
    return lower - spare, upper + spare
