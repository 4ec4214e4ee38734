"""Answers are compared with the textbook formulas, evaluated here by SymPy's own calculus."""

from itertools import islice

import pytest
import sympy as sp

import derive
from derive import limits
from derive.problem import Kernel, U
from derive.theory.exercises import stock
from derive.theory.exercises.kinds import KINDS, exercises

t, u, x = sp.symbols("t u x")
SHEETS = 8


@pytest.fixture(scope="module")
def key():
    return derive.handout(variants=SHEETS, seed=7, sections="exercises").to_dict()


def of_kind(key, kind):
    found = [one for sheet in key["variants"] for one in sheet["exercises"] if one["kind"] == kind]
    assert len(found) == SHEETS
    return found


class Textbook:
    """Fan and Gijbels (1996), Table 2.1 and section 3.2.5."""

    def __init__(self, exercise):
        problem = exercise["problem"]
        self.m, self.f, self.x = (sp.sympify(problem[name]) for name in "mfx")
        self.kernel = sp.sympify(problem["kernel"]["formula"])
        self.support = [sp.sympify(end) for end in problem["support"]]
        self.m1, self.m2 = (self.m.diff(t, k).subs(t, self.x) for k in (1, 2))

    def moment(self, j, sides=(-1, 1), power=1):
        halves = ((self.kernel.subs(sp.Abs(u), side * u), side) for side in sides)
        return sum(s * sp.Poly(u**j * k**power, u).integrate().eval(s) for k, s in halves)

    @property
    def curvature(self):
        return self.moment(2) * self.m2 / 2

    @property
    def design(self):
        return self.moment(2) * self.m1 * sp.cancel(self.f.diff(t) / self.f).subs(t, self.x)


def leading(exercise, place):
    term = exercise["fits"][place]["bias"]["terms"][0]
    return int(term["power"]), sp.sympify(term["coefficient"])


def test_every_answer_is_checked(key):
    fits = [f for sheet in key["variants"] for one in sheet["exercises"] for f in one["fits"]]
    assert {fit["check"]["status"] for fit in fits} == {"passed"}


def test_bias_has_two_tidy_terms(key):
    for exercise in of_kind(key, "bias"):
        book = Textbook(exercise)
        total = book.curvature + book.design
        assert leading(exercise, 0) == (2, total)
        assert all(0 < abs(v.p) <= 40 and v.q <= 40 for v in (total, book.curvature, book.design))


def test_sign(key):
    for exercise in of_kind(key, "sign"):
        book = Textbook(exercise)
        assert ("lies above" if book.curvature + book.design > 0 else "lies below") in exercise[
            "answer"
        ]
        assert ("it up" if book.design > 0 else "it down") in exercise["answer"]


def test_vanishing_finds_every_point(key):
    for exercise in of_kind(key, "vanishing"):
        book = Textbook(exercise)
        roots = [r for r in sp.solve(book.design, x) if book.support[0] < r < book.support[1]]
        assert exercise["points"] == [str(root) for root in sorted(roots)]
        assert len(roots) >= 2


def test_degrees(key):
    for exercise in of_kind(key, "degrees"):
        book = Textbook(exercise)
        ratio = abs(1 + book.design / book.curvature)
        name, factor = ("linear", ratio) if ratio > 1 else ("constant", 1 / ratio)
        assert ratio != 1
        assert f"The local {name} bias is smaller, by the factor ${factor}$" in exercise["answer"]
        assert book.m.diff(t, 3) == 0
        assert "quadratic bias is exactly zero" in exercise["answer"]


def test_boundary(key):
    for exercise in of_kind(key, "boundary"):
        book = Textbook(exercise)
        side = 1 if book.x == book.support[0] else -1
        a, b, c, d = (book.moment(j, [side]) for j in range(4))
        assert ("left end" if side == 1 else "right end") in exercise["question"]
        assert leading(exercise, 0) == (1, book.m1 * b / a)
        assert leading(exercise, 1) == (2, book.m2 / 2 * (c * c - b * d) / (a * c - b * b))


def test_bandwidth_keeps_the_window_inside_the_support(key):
    for exercise in of_kind(key, "bandwidth"):
        book, (fit,) = Textbook(exercise), exercise["fits"]
        bias = book.curvature + (book.design if fit["degree"] == 0 else 0)
        noise, n = (sp.sympify(exercise["problem"][name]) for name in ("variance", "n"))
        variance = book.moment(0, power=2) * noise / book.f.subs(t, book.x)
        best = float(variance / (4 * n * bias**2)) ** 0.2
        assert float(sp.sympify(fit["bandwidth"]["pointwise"])) == pytest.approx(best)
        assert f"about ${best:.3g}$" in exercise["answer"]
        assert book.support[0] < book.x - best < book.x + best < book.support[1]


def test_both_fits_have_the_variance_that_the_sheet_quotes():
    first, second = derive.handout(sections="derivation,bandwidth").to_dict()["fits"]
    assert first["variance"]["terms"] == second["variance"]["terms"]


def test_sheets_are_distinct_and_do_not_depend_on_how_many_there_are(key):
    questions = [one["question"] for sheet in key["variants"] for one in sheet["exercises"]]
    assert len(set(questions)) == len(questions)
    fewer, other = (
        derive.handout(variants=2, seed=seed, sections="exercises").to_dict()["variants"]
        for seed in (7, 8)
    )
    assert fewer == key["variants"][:2] != other


def test_a_kind_does_not_depend_on_the_other_kinds(key):
    alone = derive.handout(seed=7, sections="exercises", exercises="boundary").to_dict()
    assert alone["variants"][0]["exercises"] == of_kind(key, "boundary")[:1]


def test_an_exercise_never_repeats_a_worked_function():
    kernels = [Kernel(1 - sp.Abs(U), (sp.S(-1), sp.S(1)))]
    first = next(exercises("bias", 1, kernels)).case.problem.regression
    later = islice(exercises("bias", 1, kernels, {first}), 3)
    assert first not in [one.case.problem.regression for one in later]


def test_the_designs_are_densities():
    for design in stock.designs():
        (variable,) = design.formula.free_symbols
        assert float(
            sp.Integral(design.formula, (variable, *design.support)).n(8)
        ) == pytest.approx(1)


def test_the_limit_is_stated():
    with pytest.raises(derive.InputError, match=f"1 to {limits.SHEETS}"):
        derive.handout(variants=limits.SHEETS + 1)
    with pytest.raises(derive.InputError, match=" or ".join(KINDS)):
        derive.handout(exercises="bais")
