import math
from collections import namedtuple

import autograd.numpy as anp
import numpy as np
import pytest
from autograd.tracer import getval

from memrl_edu.homework import traps
from memrl_edu.homework.selfcheck import (
    AnyOf,
    Between,
    Mistake,
    Unanswered,
    expect,
    expect_gradient,
    expect_trainable,
    expect_value,
    once_answered,
    require,
    without,
)

THIRDS = [0.33333, 0.66667, 1.0]


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.arange(1, 4, dtype=np.float32) / 3, THIRDS),
        ((1 / 3, 2 / 3, 1), THIRDS),
        ((k / 3 for k in (1, 2, 3)), THIRDS),
        (0.1 + 0.2 - 0.3, 0),
        (np.array([2.0]), 2),
        (np.int64(2), AnyOf(0, 2)),
        (np.array([True, False]), [1, 0]),
        ([np.ones(2), 3], ([1, 1], 3)),
        ({"b": 2, "a": np.zeros(1)}, {"a": [0], "b": 2}),
        (np.array([3, 1]), {1, 3}),
        (" Time-Out", "time-out"),
        ([0.9, 1.1], Between(0.8, 1.2)),
        ([1, 2], [AnyOf(0, 1), 2]),
        ([np.zeros(2), np.ones(1)], [[0, 0], [1]]),
    ],
)
def test_every_form_of_a_right_answer_passes(actual, expected):
    expect(lambda: actual, gives=expected)


@pytest.mark.parametrize(
    ("actual", "expected", "says"),
    [
        (None, 1, "`return` missing"),
        ([[1], [2]], [1, 2], "wrong shape"),
        (1, [1, 1], "wrong shape"),
        ([1, np.nan], [1, 2], "NaN"),
        (np.array([0, 0, 1]), THIRDS, "integers"),
        ([-1, -2], [1, 2], "wrong sign"),
        ([2, 1], [1, 2], "reverse order"),
        ([[1, 3], [2, 4]], [[1, 2], [3, 4]], "transposed"),
        ([2, 4, 8], [1, 2, 4], "constant factor"),
        ("1", 1, "should be a number"),
        (1, AnyOf(0, 2), "not the expected"),
        (1.001, 1, "not the expected"),
        ([], Between(0, 1), "outside"),
        (3.0, (1, 2), "number of parts"),
        ({"a": 1}, {"b": 1}, "same keys"),
        (type("Agreeable", (), {"__eq__": lambda *_: True})(), 1, "should be a number"),
    ],
)
def test_a_wrong_answer_is_described(actual, expected, says):
    with pytest.raises(Mistake, match=says):
        expect(lambda: actual, gives=expected)


def test_a_known_mistake_is_named_with_input_expected_and_actual():
    def target(reward, value):
        return reward + value

    with pytest.raises(Mistake) as failure:
        expect(target, 1, np.float32(0.5), gives=1, mistakes={"Other.": 7, "You bootstrapped.": 1.5})
    assert failure.value._render_traceback_() == [
        "You bootstrapped.",
        "  input:    target(reward=1, value=0.5)",
        "  expected: 1",
        "  actual:   1.5",
    ]


def test_inputs_and_dtype_count_only_when_asked_for():
    def doubled(values):
        values *= 2
        return values

    values = np.ones(2)
    expect(doubled, values, gives=[2, 2])
    assert values.tolist() == [1, 1]
    with pytest.raises(Mistake, match="caller's array"):
        expect(doubled, values, gives=[2, 2], keeps_inputs=True)
    with pytest.raises(Mistake, match="wrong dtype"):
        expect(doubled, values, gives=[2, 2], dtype=np.float32)


def test_errors_blanks_and_conditions(capsys):
    def blank():
        raise NotImplementedError

    with pytest.raises(Mistake, match="ZeroDivisionError"):
        expect(lambda x: 1 / x, 0, gives=1)
    with pytest.raises(Unanswered):
        expect(blank, gives=1)
    with pytest.raises(Unanswered):
        expect_value("cause", None, equals="bias")
    with pytest.raises(Mistake, match="Too slow"):
        require(False, "Too slow.", given="seed 0", expected="under 30 steps", actual=41)
    with once_answered():
        blank()
    assert "uses your answers" in capsys.readouterr().out


def reused_buffer(weights):
    total, buffer = 0.0, np.zeros(2)
    for step in (1, 2, 3):
        buffer[:] = step
        total = total + anp.dot(weights, buffer)
    return total


def assigned(weights):
    result = np.zeros(2)
    result[0] = weights[0]
    return result


@pytest.mark.parametrize(
    ("function", "diagnosis"),
    [
        (reused_buffer, traps.OVERWRITTEN),
        (lambda w: anp.where(np.ones((3, 2)) > 0, w, 0.0), traps.BROADCAST),
        (lambda w: getval(w) ** 2, traps.DETACHED),
        (lambda w: math.tanh(w[0]), traps.PLAIN_NUMPY),
        (assigned, traps.PLAIN_NUMPY),
    ],
)
def test_autograds_traps_are_named(function, diagnosis):
    with pytest.raises(Mistake) as failure:
        expect_gradient(function, np.array([0.3, -0.6]))
    assert failure.value.diagnosis == diagnosis


def test_right_gradients_pass_and_a_known_wrong_one_is_named():
    expect_gradient(lambda x, w: anp.tanh(w["a"] @ x), np.ones(2), {"a": np.eye(2) / 3}, argument=1)
    expect_gradient(lambda w: w * getval(w), 3.0, gives=3)
    with pytest.raises(Mistake, match="stops after one step"):
        expect_gradient(lambda w: w * getval(w), 3.0, gives=6, mistakes={"It stops after one step.": 3})


@pytest.mark.parametrize(
    ("weights", "diagnosis"),
    [({"a": np.array([1, 2])}, traps.INTEGERS), (namedtuple("Weights", "a")(np.ones(2)), traps.CONTAINER)],
)
def test_weights_that_autograd_mishandles(weights, diagnosis):
    with pytest.raises(Mistake) as failure:
        expect_trainable(weights)
    assert failure.value.diagnosis == diagnosis


def test_a_function_with_no_derivative_is_a_mistake_and_not_a_blank():
    with pytest.raises(Mistake, match="no derivative"):
        expect_gradient(lambda x: anp.sum(anp.cumprod(x)), np.array([1.0, 2.0]))


def test_a_banned_library_fails_only_an_answer_that_calls_it():
    names = {"__name__": "__main__"}
    exec("def imports(x):\n    import scipy.stats\n    return x", names)
    exec("def calls(x):\n    from scipy.stats import rankdata as mine\n    return mine([x])[0]", names)
    with without("scipy.stats"):
        expect(names["imports"], 1, gives=1)
    with without("scipy.sparse", "scipy.stat"):
        expect(names["calls"], 1, gives=1)
    with pytest.raises(Mistake, match=r"a call of scipy\.stats"), without("scipy.stats"):
        expect(names["calls"], 1, gives=1)
