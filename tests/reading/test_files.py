import pytest
from sympy import Rational

from derive.errors import InputError
from derive.reading.files import canonical_options, read_file
from derive.reading.problems import read_problem


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(text, command="bias"):
        path = tmp_path / "problem.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_file(path.name, command)

    return saved


def test_aliases_and_keys_of_other_commands(read):
    text = 'version = 1\nregression = "t"\nK = "gaussian"\nkernel_order = 4\nn = 100\n'
    assert read(text) == {"m": "t", "kernel": "gaussian", "kernel-order": 4}
    assert read(text, "mse")["n"] == 100


def test_file_saved_on_windows(read):
    assert read('\ufeffm = "t²"\r\nx = 1\r\n') == {"m": "t²", "x": 1}


def test_decimals_stay_exact(read):
    options = read("m = 'a t'\nx = 0.123_456789012345678901\nsupport = [-inf, +1.5]\nlet.a = 1e-3")
    problem = read_problem(options)
    assert problem.point == Rational(123456789012345678901, 10**21)
    assert problem.support[1] == Rational(3, 2)
    assert problem.regression.as_coeff_Mul()[0] == Rational(1, 1000)


@pytest.mark.parametrize("command", ["frac", "beta", "tan", "nu", "rho", "sin", "{", "upsilon"])
@pytest.mark.parametrize("quotes", ['"', '"""'])
def test_backslash_in_double_quotes(read, command, quotes):
    with pytest.raises(InputError, match=r"line 2 .* single quotes"):
        read(f"x = 1\nm = {quotes}\\{command} t{quotes}")


def test_backslashes_that_are_right(read):
    text = '# "\\frac"\nm = \'\\tan t\'\nf = "\\\\beta \\u03c0"'
    assert read(text) == {"m": r"\tan t", "f": r"\beta π"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kernal = 'uniform'", "Did you mean kernel"),
        ("m = 't'\nregression = 't'", "same option"),
        ("m = t^2", "straight quotes"),
        ("m = “t”", "straight quotes"),
        ("x =\u00a01", "no-break space"),
        ("version = 2", "Upgrade"),
        ("version = 'one'", "version must be 1"),
        ("m = 't'".encode("utf-16"), "UTF-8"),
        ("#" * 100_001, "100000 bytes"),
        ("h = " + "[" * 5000, "nests"),
        ("n = " + "9" * 5000, "digits"),
        ("templates = 'mine'", "--templates"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=f"(?s)problem.toml: .*{cause}"):
        read(text)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_file(tmp_path / "absent.toml", "bias")


@pytest.mark.parametrize(
    "output",
    [
        "/a.tex",
        "../a.tex",
        r"a\..\..\a.tex",
        "C:a.tex",
        "~/a.md",
        ".hidden/a.json",
        "a.py",
        "a",
        "",
    ],
)
def test_output_stays_a_document_below_the_current_folder(read, output):
    with pytest.raises(InputError, match="output must be"):
        read(f"output = '{output}'")


def test_output_does_not_follow_a_link(read, tmp_path):
    (tmp_path / "a.tex").symlink_to(tmp_path / "other")
    with pytest.raises(InputError, match="output must be"):
        read("output = 'a.tex'")


def test_ordinary_outputs(read):
    assert read("o = './out/a.tex'") == {"output": "./out/a.tex"}
    assert read("output = 'sheets'", "handout") == {"output": "sheets"}


def test_keyword_arguments():
    assert canonical_options({"at": 1, "no_check": True}, "bias") == {"x": 1, "no-check": True}
    with pytest.raises(InputError, match="belongs to mse"):
        canonical_options({"weight": 1}, "bias")
