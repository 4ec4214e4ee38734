"""Worked examples: values put into the lesson's formulas or, where those fail, every step."""

from collections.abc import Mapping

from derive.algebra.element import Element
from derive.document import Blank, Block, Heading, Row, Text
from derive.generic import Generic
from derive.problem import N
from derive.theory.derivation import Fit
from derive.theory.exercises.lesson import Case, follows_from, same_point
from derive.theory.exhibit import values_in
from derive.theory.optimum import Optimum
from derive.theory.working import Working
from derive.writing import bandwidth, cancellation, comparison, equations, statement, variance
from derive.writing.bias_report import all_conditions, check_table
from derive.writing.formulas import power_tex, substituted_tex, with_remainder
from derive.writing.handout.lesson import fits_phrase
from derive.writing.handout.material import Material
from derive.writing.pages import relabelled
from derive.writing.prose import chain, display, heading, say
from derive.writing.terms import Terms


def has_noise(example: Case) -> bool:
    return example.problem.variance is not None or example.problem.sample_size != N


def worked_examples(material: Material, detail: str) -> list[Block]:
    several = len(material.examples) > 1
    noun = "Example" if detail == "blanks" else "Worked example"
    blocks: list[Block] = [heading(noun + "s" * several)]
    for number, example in enumerate(material.examples, 1):
        if example.title or several:
            blocks.append(Heading((Text(example.title or f"Example {number}"),), 2))
        blocks += statement.as_read(example.window)
        steps = _task(example) if detail == "blanks" else _solution(example, material, detail)
        blocks += relabelled(steps, f"-example-{number}")
    return blocks


def _task(example: Case) -> list[Block]:
    order, count = example.problem.order, len(example.derivation.fits)
    what = "the leading bias" if order is None else f"the bias, through ${power_tex(order)}$,"
    size = example.problem.sample_size
    return [
        say(
            f"Find {what} of {fits_phrase(example.workings)}.",
            f"Then find the best bandwidth{'' if size == N else f' for $n = {size}$'}."
            if has_noise(example)
            else "",
        ),
        *(_noise(example) if has_noise(example) else []),
        Blank(2 + 2 * count),
    ]


def _solution(example: Case, material: Material, detail: str) -> list[Block]:
    derivation, shown = example.derivation, example.shown
    if follows_from(example, material.lesson):
        blocks = _by_substitution(example)
    elif detail == "full":
        blocks = _from_the_start(example, material)
    else:
        blocks = [say(_why_not(example, material)), *map(cancellation.result, derivation.fits)]
    blocks += map(cancellation.unfitted, derivation.unfitted)
    if conditions := statement.conditions_sentence(all_conditions(derivation), derivation.problem):
        blocks.append(say(conditions))
    if detail == "full":
        if any(one.own.design and one.own.curvature for one in shown):
            blocks += comparison.split(shown)[1:]
        blocks += _remarks(example)
    if example.problem.bandwidths:
        blocks += check_table(derivation, material.evidence[example])
    blocks += material.figures.get(example, [])
    return blocks + (_best_bandwidths(example) if has_noise(example) else [])


def values_of(generals: list[Working], case: Case) -> dict[Generic, Element]:
    """What the symbols of these general formulas equal in this case."""
    return {s: v for general in generals for s, v in values_in(general.total, case.window).items()}


def substitution(general: Working, fit: Fit, values: Mapping[Generic, Element]) -> list[Row]:
    """The general formula, the values put into it, and the result."""
    result, *decimals = cancellation.result_rows(fit)
    formula = cancellation.result_rows(general.fit)[0]
    substituted = substituted_tex(general.power, general.total, values)
    middle = substituted and with_remainder([substituted], general.fit.bias.remainder)
    return [*chain(result.left, formula.right, middle, result.right), *decimals]


def _by_substitution(example: Case) -> list[Block]:
    pairs = [(one.general, one.own.fit) for one in example.shown if one.general]
    values = values_of([general for general, _ in pairs], example)
    here = equations.values_sentence(values)
    blocks: list[Block] = [say(f"Here {here}, so" if here else "The general formula gives")]
    blocks.append(display(*(row for pair in pairs for row in substitution(*pair, values))))
    remarks = [cancellation.remainder_sentence(fit) for _, fit in pairs]
    remarks += [
        f"The usual leading term of the {Terms(example.window).name(fit.degree)} vanishes, so the "
        "same steps were carried further."
        for general, fit in pairs
        if fit.bias.leading and fit.bias.leading.power > general.power
    ]
    return blocks + ([say(*remarks)] if any(remarks) else [])


def _why_not(example: Case, material: Material) -> str:
    window = example.window
    if window.vanishing:
        behaviour = "vanishes" if window.vanishing > 0 else "blows up"
        return f"The density {behaviour} at $x$, so the general formulas do not apply."
    if window.irregular:
        names = " and ".join(f"${name}$" for name in sorted(window.irregular, reverse=True))
        return (
            f"The general formulas assume one Taylor series at $x$, which is not given for {names}."
        )
    if not same_point(window, material.lesson.window):
        return "The general formulas were derived for another kind of point or target."
    return "The general formulas do not cover this case as it stands."


def _from_the_start(example: Case, material: Material) -> list[Block]:
    window, shown = example.window, example.shown
    mine, taught = Terms(window), Terms(material.lesson.window)
    sections = material.plan.sections
    defined = (
        "derivation" in sections[: sections.index("examples")]
        and same_point(window, material.lesson.window)
        and mine.beta == taught.beta
    )
    again = "We go back to the normal equations [[normal]]." if defined else "We start afresh."
    return [
        say(_why_not(example, material), again),
        *([] if defined else equations.population_fit(window)),
        *equations.taylor_expansions(shown),
        *equations.moment_integrals(shown),
        *(block for one in shown for block in cancellation.solution(one)),
    ]


def _remarks(example: Case) -> list[Block]:
    blocks = comparison.interpretation(example.shown)
    leads = [fit.bias.leading for fit in example.derivation.fits]
    first, *others = leads
    agree = (
        first
        and others
        and all(
            lead and lead.power == first.power and not lead.coefficient - first.coefficient
            for lead in others
        )
    )
    if agree:
        blocks.append(
            say("The fits agree in their leading bias here, but they remain different estimators.")
        )
    return blocks


def _noise(example: Case) -> list[Block]:
    window = example.mse.windows[0]
    rows = [row for row in statement.given_rows(window) if row.left.startswith(r"\sigma")]
    return [say("The variance of the response is"), display(*rows)] if rows else []


def _best_bandwidths(example: Case) -> list[Block]:
    fits, size = example.mse.fits, example.problem.sample_size
    mass = example.mse.windows[0].setting.given_mass
    blocks = [
        *_noise(example),
        say(
            "With $f$ scaled to mass 1, the" if mass != 1 else "The", "estimates have the variance"
        ),
        display(*(row for fit in fits for row in variance.variance_rows(fit))),
    ]
    rows = [
        row
        for fit in fits
        if isinstance(best := fit.pointwise, Optimum)
        for row in bandwidth.value_rows(bandwidth.bandwidth_name(fit), best.bandwidth, best.root)
    ]
    if rows:
        given = "" if size == N else f", for $n = {size}$,"
        blocks += [say(f"Balancing it against the squared bias{given} gives"), display(*rows)]
    return blocks + [
        bandwidth.no_optimum(fit, fit.pointwise)
        for fit in fits
        if not isinstance(fit.pointwise, Optimum)
    ]
