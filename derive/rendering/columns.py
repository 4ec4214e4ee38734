"""Column widths for a table that may be too wide."""


def share_out(natural: list[float], least: list[float], room: float) -> list[float]:
    """Narrow the widest columns first, and none below its `least`."""
    if sum(natural) <= room:
        return natural

    def capped(cap: float) -> list[float]:
        return [min(full, max(floor, cap)) for full, floor in zip(natural, least, strict=True)]

    low, high = 0.0, room
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(capped(middle)) <= room else (low, middle)
    return capped(low)


def panels(least: list[float], gap: float, room: float) -> list[list[int]]:
    """The columns in groups that each fit. Every group repeats the first column."""
    groups = [[0]]
    for index in range(1, len(least)):
        used = sum(least[column] + gap for column in groups[-1])
        if len(groups[-1]) > 1 and used + least[index] > room:
            groups.append([0])
        groups[-1].append(index)
    return groups
