import json

import pytest
import sympy as sp

import derive
from tests.helpers import EXAMPLE, assert_equal


def test_results_use_the_callers_own_symbols():
    t, a, x, h = sp.symbols("t a x h")
    bias = derive.bias(m=a * t**2, f=sp.exp(t), kernel="uniform")[0].bias
    assert bias.expr.subs({a: 3, x: 1, h: 1}) == 3


def test_results_display_as_maths():
    result = derive.bias(m="a t^2")
    assert result._repr_latex_().startswith(r"$$\begin{aligned}\mathrm{Bias}")
    assert r"\param" not in result._repr_latex_() + result[0].bias._repr_latex_()


def test_the_json_of_a_fit():
    found = json.loads(derive.mse(degree=0).render("json"))
    (fit,) = found["fits"]
    (term,) = fit["bias"]["terms"]
    assert (found["schema"], fit["degree"], fit["deriv"], term["power"]) == (1, 0, 0, "2")
    assert (fit["bias"]["through"], fit["bias"]["exact"]) == ("2", False)
    assert (fit["conditions"], fit["check"]) == (["f0 > 0"], {"status": "passed"})
    assert_equal(term["coefficient"], "mu2*(m2/2 + m1*f1/f0)")
    assert fit["variance"]["terms"] == [{"power": "-1", "coefficient": "nu0*s0/f0"}]
    assert "m2(x)" in fit["bandwidth"]["global"]


def test_long_json_coefficients_equal_the_sympy_ones():
    result = derive.bias(degree=2, order=10)
    printed = result.to_dict()["fits"][0]["bias"]["terms"][-1]["coefficient"]
    assert_equal(printed, result[2].bias.terms[10])


def test_a_file_is_overridden_name_by_name(tmp_path):
    file = tmp_path / "problem.toml"
    file.write_text(
        "m = 'a t^2 + b t'\nf = 'e^t'\nx = 0\nkernel = 'uniform'\nlet = {a = 3, b = 1}\n"
    )
    assert derive.bias(file, let={"b": 6})[0].bias.terms == {2: 3}


def test_a_file_for_another_estimator_is_not_read_as_this_one(tmp_path):
    file = tmp_path / "problem.toml"
    file.write_text("estimator = 'kde'\n")
    with pytest.raises(derive.InputError, match="does not support estimator"):
        derive.kernel(file)


def test_a_formula_alone_and_a_fragment():
    result = derive.bias(**EXAMPLE, degree=1)
    assert result.render(formula=True) == "h²/3 + O(h⁴)\n"
    fragment = result.render("latex", fragment=True, label_prefix="one-")
    assert r"\label{eq:one-bias-1}" in fragment
    assert r"\begin{document}" not in fragment
