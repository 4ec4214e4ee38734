"""The figure of a simulation: one panel for the bias, and three for the variance and its parts."""

from collections.abc import Sequence
from math import nan

from derive.api.figures.plans import figure
from derive.document import Figure
from derive.drawing.pictures import Curve, Panel, Picture
from derive.numeric.curves import number
from derive.numeric.simulation import Quantity
from derive.writing import captions
from derive.writing.simulation_report import QUANTITIES, Simulation

SHOWN = ("conditional_bias", "variance", "conditional_variance", "design_variance")
# Error bars reach this many standard errors to each side.
REACH = 2
# How far the marks of one fit stand apart.
DODGE = 0.2


def simulation_figure(simulation: Simulation) -> Figure:
    several = len(simulation.derivation.problem.bandwidths) > 1
    panel = _along_bandwidths if several else _across_fits

    def picture() -> Picture:
        return Picture(tuple(panel(simulation, name) for name in SHOWN))

    plan = (captions.simulation(REACH), picture)
    return figure("simulation", plan, simulation.derivation.problem.notation)


def _values(quantities: Sequence[Quantity], part: str, factor: float = 1) -> list[float]:
    values = (getattr(quantity, part) for quantity in quantities)
    return [nan if value is None else factor * value for value in values]


def _simulated(x: list[float], quantities: Sequence[Quantity], label: str, series: int) -> Curve:
    errors = _values(quantities, "standard_error", REACH)
    return Curve(x, _values(quantities, "simulated"), "points", label, series, errors)


def _across_fits(simulation: Simulation, name: str) -> Panel:
    found = [getattr(outcome, name) for (outcome,) in simulation.outcomes]
    left, middle, right = ([k + side * DODGE for k in range(len(found))] for side in (-1, 0, 1))
    curves = (
        _simulated(left, found, captions.SIMULATED, 1),
        Curve(middle, _values(found, "population"), "hollow", captions.POPULATION, 0),
        Curve(right, _values(found, "expansion"), "hollow", captions.EXPANSION, 2),
    )
    names = captions.fit_categories([fit.degree for fit in simulation.derivation.fits])
    return Panel(curves, title=QUANTITIES[name], zero_line=True, categories=names)


def _along_bandwidths(simulation: Simulation, name: str) -> Panel:
    curves, expansions = [], []
    for k, (fit, outcomes) in enumerate(
        zip(simulation.derivation.fits, simulation.outcomes, strict=True)
    ):
        ordered = sorted(outcomes, key=lambda outcome: number(outcome.h))
        h, found = [number(one.h) for one in ordered], [getattr(one, name) for one in ordered]
        population = captions.fit_label(fit.degree, "population")
        curves.append(_simulated(h, found, captions.fit_label(fit.degree, "simulated"), k))
        curves.append(Curve(h, _values(found, "population"), "line", population, k))
        expansions.append(Curve(h, _values(found, "expansion"), "dotted", captions.EXPANSION))
    return Panel((*curves, *expansions), captions.BANDWIDTH, title=QUANTITIES[name], zero_line=True)
