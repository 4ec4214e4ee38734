import pytest

import derive
from tests.helpers import EXAMPLE, assert_equal

VARIANCE = {"quantity": "variance", "degree": 1}
AT_END = {"boundary": "left", "degree": 0}
BANDWIDTH = {"quantity": "bandwidth", "degree": 1}


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("h^2 mu2 (m''/2 + m' f'/f)", {}),
        ("mu2 h^2 (f m'' + 2 f' m')/(2 f)", {"degree": 0}),
        (
            r"\frac{h^2}{2}\mu_2(K)\left\{m''(x)+2\frac{m'(x)f'(x)}{f(x)}\right\}+o(h^2)",
            {"degree": 0},
        ),
        ("h^2 m''/10", {"degree": 1, "kernel": "epanechnikov"}),
        ("h^2 mu2 m''/2", {"degree": 1, "kernel": "epanechnikov"}),
        ("h^2/3 - 2h^4/45", EXAMPLE | {"degree": 1}),
        ("h^2 mu2 (m''/2 + m' f'/f)", EXAMPLE | {"degree": 0}),
        ("0", {"m": "t", "degree": 1}),
        ("h^2 (m'''/14 + 4/35 m'' f'/f)", {"kernel": "epanechnikov", "deriv": 1, "degree": 1}),
        ("R(K) sigma^2/(n h f)", VARIANCE),
        ("2 R(K) sigma^2/(n h f)", AT_END | {"quantity": "variance", "kernel": "epanechnikov"}),
        ("2 R(K) sigma^2/(n h f)", AT_END | {"quantity": "variance"}),
        ("4 nu0 sigma^2/(n h f)", AT_END | {"quantity": "variance"}),
        ("2 h mu1 m'", AT_END),
        ("h^2 mu2 m''/2 + O(h^4)", {"degree": 1}),
        ("(R(K) sigma^2/(n f mu2^2))^(1/5) |m''|^(-2/5)", BANDWIDTH),
        ("(R(K) sigma^2/(mu2^2 m''^2 f))^(1/5) n^(-1/5)", BANDWIDTH),
        ("1.719 (sigma^2/(n f m''^2))^(1/5)", BANDWIDTH | {"kernel": "epanechnikov"}),
        ("0.2593", BANDWIDTH | EXAMPLE | {"variance": 1, "n": 1000}),
    ],
)
def test_equivalent_forms_pass(claim, options):
    assert derive.check(claim=claim, **options)


@pytest.mark.parametrize(
    ("claim", "options", "kind", "value"),
    [
        ("h^2 mu2 m''/2", {"degree": 0}, "missing", "h**2*mu2*m1*f1/f0"),
        ("h^2 mu2 (m''/2 + m' f'/f)", {"degree": 1}, "extra", "h**2*mu2*m1*f1/f0"),
        ("h^2 mu2 (m'' + 2 m' f'/f)", {"degree": 0}, "factor", "1/2"),
        ("h^2 mu2 m''/2 + h^4", {"degree": 1, "m": "t^2", "f": 1}, "extra", "h**4"),
        ("h mu2 m''/2", {"degree": 1}, "factor", "h"),
        # Three slips that are found in public notes.
        (
            "h^2 m''/10",
            {"degree": 1, "kernel": "epanechnikov", "boundary": True},
            "factor",
            "-11/19",
        ),
        ("sigma^2/(n h f)", VARIANCE, "factor", "nu0"),
        (
            "h^2 (m'''/14 + 3/14 m'' f'/f)",
            {"kernel": "epanechnikov", "deriv": 1, "degree": 1},
            "factor",
            "8/15",
        ),
        ("R(K) sigma^2/(h f)", VARIANCE, "factor", "1/n"),
        ("(sigma^2/(n f mu2^2 m''^2))^(1/5)", BANDWIDTH, "factor", "nu0**(1/5)"),
        (
            "1.729 (sigma^2/(n f m''^2))^(1/5)",
            BANDWIDTH | {"kernel": "epanechnikov"},
            "factor",
            "15**(1/5)*1000/1729",
        ),
        ("n^(-1/3)", BANDWIDTH, "rate", "n**(-1/5)"),
        ("0.33 h^2", EXAMPLE | {"degree": 1}, "factor", "100/99"),
    ],
)
def test_a_wrong_claim_has_its_fault_named(claim, options, kind, value):
    result = derive.check(claim=claim, **options)
    (finding,) = result.fits[0].findings
    assert (result.correct, result.exit_code, finding.kind) == (False, 1, kind)
    assert_equal(
        {"factor": finding.factor, "extra": finding.claimed}.get(kind, finding.right), value
    )


def test_the_interior_formula_is_recognised_at_the_boundary():
    result = derive.check(claim="h^2 mu2 m''/2", boundary=True, degree=1)
    assert not result
    assert "formula for an interior point" in result.render()


def test_every_degree_that_is_named_must_agree():
    assert not derive.check(claim="h^2 mu2 m''/2", degree=[0, 1])


def test_no_bandwidth_is_right_where_none_is_best():
    assert (
        derive.check(claim="n^(-1/5)", m=1, **BANDWIDTH).fits[0].findings[0].kind == "nonexistent"
    )


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("h^2 mu2 |m''|/2", {"degree": 1}),
        ("h^2 mu2 (m''/2 + m' |f'|/f)", {"degree": 0}),
        ("(R(K) sigma^2/(n f mu2^2 (m''+2|m' f'|/f)^2))^(1/5)", BANDWIDTH | {"degree": 0}),
        ("3 h^2 |x|", {"m": "t^3", "kernel": "gaussian", "degree": 1}),
        ("h^2 mu2 m''/2 + O(h^6)", {"degree": 1}),
        ("h^2 mu2 m''/2 + o(h^4)", {"degree": 1}),
        ("4 R(K) sigma^2/(n h f)", AT_END | {"quantity": "variance", "kernel": "epanechnikov"}),
    ],
)
def test_a_claim_must_hold_for_either_sign_and_with_its_remainder(claim, options):
    assert not derive.check(claim=claim, **options)


@pytest.mark.parametrize("options", [{"estimator": "kde"}, {"vars": "s,t"}])
def test_other_estimators_are_refused_by_name(options):
    with pytest.raises(derive.InputError, match="--estimator and --vars"):
        derive.check(claim="h^2", **options)
