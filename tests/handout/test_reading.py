import pytest

import derive
from derive.problem import T, symbol
from derive.reading.handouts import read_examples


def test_examples_inherit_and_override():
    shared = {"f": "2t", "support": "0,1", "x": "1/2"}
    (title, first), (_, second) = read_examples(
        shared | {"title": "Whole", "example": [{"regression": "t"}, {"m": "t^2", "at": 1}]}
    )
    assert (title, first.regression, first.density, 2 * first.point) == ("", T, 2 * T, 1)
    assert (second.regression, second.density, second.point) == (T**2, 2 * T, 1)


def test_a_shared_parameter_need_not_be_in_every_example():
    tables = [{"m": "a t"}, {"m": "b t"}, {"m": "a t", "let": "a=3"}]
    problems = [p for _, p in read_examples({"let": "a=2", "assume": "b>0", "example": tables})]
    assert [p.regression for p in problems] == [2 * T, symbol("b") * T, 3 * T]
    assert [len(p.assumptions) for p in problems] == [0, 1, 0]


def test_an_unquoted_date_is_text(tmp_path):
    file = tmp_path / "lesson.toml"
    file.write_text('date = 2020-02-29\ncourse = 101\nsections = ["takeaway"]\n')
    assert derive.handout(file).to_dict()["byline"] == ["101", "2020-02-29"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"example": "t^2"}, r"\[\[example\]\]"),
        ({"example": [{"m": "t"}] * 21}, "at most 20"),
        ({"example": [{"m": "t"}, {"m": "t^"}]}, "Example 2: "),
        ({"example": [{"m": "t", "f": "-1", "x": 0}]}, "Example 1: "),
        ({"example": [{"kernal": "uniform"}]}, "Example 1: kernal"),
        ({"example": [{"seed": 2}]}, "whole handout"),
        ({"example": [{"m": "t"}], "let": "a=2"}, "none has a"),
        ({"example": [{"m": "t", "let": "a=2"}]}, "Example 1: --let names a"),
        ({"title": ["a"]}, "must be text"),
        ({"title": "a" * 301}, "at most 300"),
        ({"sections": "pitfal"}, "pitfall"),
        ({"detail": "some"}, "full or brief or blanks"),
        ({"variants": 0}, "whole number"),
        ({"variants": 2, "sections": "setup"}, "only in their exercises"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(derive.InputError, match=message):
        derive.handout(**arguments)
