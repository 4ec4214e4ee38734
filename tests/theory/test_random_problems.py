from tests.random_problems import outcome


def test_a_slice_of_the_random_problems():
    outcomes = [outcome(seed) for seed in range(20, 60)]
    assert outcomes.count("answered") >= 30
    assert "unchecked" not in outcomes
