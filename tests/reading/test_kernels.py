import pytest
import sympy as sp
from scipy.integrate import quad

from derive.errors import InputError
from derive.problem import U
from derive.reading.kernel_names import PACKAGES
from derive.reading.kernels import read_kernel


def moment(kernel, order):
    function = sp.lambdify(U, U**order * kernel.formula, "math")
    lower, upper = (min(max(float(end), -60), 60) for end in kernel.support)
    return quad(function, lower, 0, limit=200)[0] + quad(function, 0, upper, limit=200)[0]


PI2 = float(sp.pi) ** 2


@pytest.mark.parametrize(
    ("name", "variance"),
    [
        ("uniform", 1 / 3),
        ("ｕｎｉｆｏｒｍ.", 1 / 3),
        ("Triangular", 1 / 6),
        ("EPANECHNIKOV", 1 / 5),
        ("quartic", 1 / 7),
        ("triweight", 1 / 9),
        ("tri-cube", 35 / 243),
        ("cosine", 1 - 8 / PI2),
        ("raised cosine", 1 / 3 - 2 / PI2),
        ("Gaussian kernel", 1),
        ("logistic", PI2 / 3),
        ("sigmoid", PI2 / 4),
        ("laplace", 2),
        ("parzen", 1 / 12),
        ("silverman", 0),
        ("stata:epan2", 1 / 5),
        ("stata:cosine", 1 / 12 - 1 / (2 * PI2)),
        ("statsmodels:cos2", 1 / 12 - 1 / (2 * PI2)),
        ("IK:uniform", 1 / 12),
        ("fda.usc::Ker.tri", 1 / 9),
    ],
)
def test_mass_and_variance(name, variance):
    kernel = read_kernel(name)
    assert [moment(kernel, 0), moment(kernel, 2)] == pytest.approx([1, variance], abs=1e-7)


# The masses that the R package locpol records beside each of its unnormalised kernels.
LOCPOL = {
    "sqk": 2,
    "biweigk": 1.06667,
    "gaussklf": 0.787757,
    "tricubklf": 1.15714,
    "epa2k": 0.626099,
}


def test_every_name_has_its_mass():
    names = {shape: f"{p}:{n}".lstrip(":") for p in PACKAGES for n, shape in PACKAGES[p].items()}
    for name in names.values():
        if "cauchy" not in name:
            expected = LOCPOL.get(name.partition(":")[2], 1)
            assert moment(read_kernel(name), 0) == pytest.approx(expected, abs=1e-5), name


def test_names_carry_scaling_and_order():
    assert read_kernel("stata:epanechnikov").unit_variance
    assert read_kernel("R:cosine").name == "raised cosine"
    assert not read_kernel("epanechnikov").unit_variance
    assert (read_kernel("gaussian4").order, read_kernel("epan2").order) == (4, None)
    assert read_kernel("gaussian on [-3,3]").support == (-3, 3)


@pytest.mark.parametrize(
    "text",
    [
        "0.75(1 − u^2)·1{|u|≤1}",
        "3/4 (1-u^2) I(|u|≤1)",
        r"K(t) = \frac{3}{4}(1-t^2) 1\{|t|\leq 1\}",
        "0.75(1-u^2)_+",
        "0.75*(1-x^2)*(abs(x)<=1)",
        "0.75(1-z^2) on [-1,1]",
        "0.75(1-u^2) for |u|<=1",
        "0.75(1-u^2), -1<=u<=1",
        r"\begin{cases}\frac34(1-u^2) & |u|\le1\end{cases}",
    ],
)
def test_typed_epanechnikov(text):
    kernel = read_kernel(text)
    lower, upper = kernel.support
    values = [kernel.formula.subs(U, u) if lower <= u <= upper else 0 for u in (-2, sp.S.Half, 2)]
    assert values == [0, sp.Rational(9, 16), 0]


def test_unit_variance_epanechnikov_as_printed():
    kernel = read_kernel("3/(4√5) − 3y²/(20√5) on [-√5, √5]")
    assert [moment(kernel, 0), moment(kernel, 2)] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epanechnikof", "Did you mean epanechnikov"),
        ("stat:cosine", "Did you mean stat"),
        ("rdrobust:gaussian", "names in rdrobust"),
        ("gaussian3", "must be even"),
        ("epanechnikov on [-2,2]", "cut or stretch"),
        ("1-u^2-x", "both u and x"),
        ("1-(u/h)^2", "bandwidth"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        read_kernel(text)
