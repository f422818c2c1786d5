"""`scan` gives the values and gradients of `plain_scan`, and says so when it cannot be faster."""

import contextlib
import subprocess
import sys
import warnings

import autograd.numpy as np
import numpy
import pytest
from autograd import grad, make_jvp, make_vjp
from autograd.builtins import list as traced_list
from autograd.extend import defvjp, primitive
from autograd.misc import flatten
from autograd.scipy.special import expit
from autograd.tracer import getval
from hypothesis import given, settings
from hypothesis import strategies as st

from memrl_edu.fast import program
from memrl_edu.fast import scan as module
from memrl_edu.fast.scan import SlowStepWarning, plain_scan, scan

pytestmark = pytest.mark.filterwarnings("error::memrl_edu.fast.scan.SlowStepWarning", "ignore:Output seems")
UNITS = 4

# Each makes a value of the state's shape from two others, the weights and the mask.
OPERATIONS = {
    "add": lambda a, b, w, keep: a + b,
    "subtract": lambda a, b, w, keep: 1 - a - b,
    "multiply": lambda a, b, w, keep: a * np.tanh(b),
    "divide": lambda a, b, w, keep: a / (2 + np.sin(b)) / 3,
    "scale": lambda a, b, w, keep: -0.5 * a * 3,
    "mask": lambda a, b, w, keep: a * keep,
    "bias": lambda a, b, w, keep: a + w["bias"],
    "gain": lambda a, b, w, keep: w["row"] * a * np.exp(w["number"]),
    "layer": lambda a, b, w, keep: np.tanh(0.5 * (a @ w["square"] + b @ w["square"].T + w["bias"])),
    "dot": lambda a, b, w, keep: np.dot(a, w["square"]) + np.dot(b, w["bias"])[:, None],
    "joined": lambda a, b, w, keep: np.concatenate([a, b], axis=1) @ w["tall"],
    "joined with nothing": lambda a, b, w, keep: np.concatenate([a, b[:, UNITS:]], axis=-1) @ w["square"],
    "columns": lambda a, b, w, keep: (z := a @ w["tall"].T + 1)[:, :UNITS] * np.cos(z[..., UNITS:]),
    "overlap": lambda a, b, w, keep: np.hstack([a[:, 1:], b[:, :1]]) + np.hstack([a[:, :2], a[:, -2:]]),
    "split": lambda a, b, w, keep: np.concatenate(np.split(a, 2, axis=1)[::-1], axis=1),
    "part of a weight": lambda a, b, w, keep: a @ w["tall"][:UNITS] + w["tall"][-1],
    "fancy index": lambda a, b, w, keep: a[:, [0, 0, 3, 1]] + b[::-1, ::-1],
    "logistic": lambda a, b, w, keep: 1 / (1 + np.exp(-a)) - expit(b),
    "relu": lambda a, b, w, keep: np.maximum(a, 0.01) + np.clip(b, -0.3, 0.3),
    "where": lambda a, b, w, keep: np.where(a > 0.01, a, 0.1 * b) + (b > 0.01) * a,
    "power": lambda a, b, w, keep: np.sqrt(1 + a**2) + np.tanh(b) ** 3,
    "stop-gradient": lambda a, b, w, keep: np.tanh(getval(a)) * b,
    "layer norm": lambda a, b, w, keep: (
        (a - a.mean(axis=1, keepdims=True)) / np.sqrt(1 + np.var(b, 1)[:, None])
    ),
    "batch mean": lambda a, b, w, keep: a - np.mean(b, axis=0) + np.sum(b) / b.size,
    "softmax": lambda a, b, w, keep: (
        (e := np.exp(a - np.max(a, -1, keepdims=True))) / e.sum(1, keepdims=True)
    ),
    "attention": lambda a, b, w, keep: (np.tanh(a[:, :, None] @ b[:, None, :]) @ a[..., None])[..., 0],
    "across rows": lambda a, b, w, keep: np.tanh(a @ b.T) @ b / len(a),
    "reshape": lambda a, b, w, keep: np.reshape(np.swapaxes(a.reshape(-1, 2, 2), 1, 2), a.shape),
    "stack": lambda a, b, w, keep: np.sum(np.concatenate([a[None], np.roll(b, 1, axis=1)[None]]), axis=0),
    "complex": lambda a, b, w, keep: np.real(np.exp(1j * w["bias"]) * (a + 1j * b)),
    "norm": lambda a, b, w, keep: a / np.linalg.norm(2 + b, axis=1)[:, None],
    "bools": lambda a, b, w, keep: np.where((getval(b) > 0.01) > 0.5, a, 0.0) * ((getval(keep) > 0) != 2),
    "bytes": lambda a, b, w, keep: 0.01 * a * ((getval(b) > 0.01).astype("uint8") * 200 * 2),
    "rounded": lambda a, b, w, keep: (0.3 * (2.1 * a).astype(int)).astype(a.dtype) * np.tanh(b),
    "constant": lambda a, b, w, keep: np.ones(a.shape, a.dtype) + np.zeros_like(b),
    "weights alone": lambda a, b, w, keep: np.tanh(w["row"] @ w["square"]) + np.zeros(a.shape, a.dtype),
}


def arguments(steps=5, batch=3, dtype=float, parts=1):
    rng = numpy.random.default_rng(0)

    def draw(*shape):
        return numpy.array(rng.normal(0, 0.5, shape), dtype)

    shapes = {
        "square": (UNITS, UNITS),
        "tall": (2 * UNITS, UNITS),
        "bias": (UNITS,),
        "row": (1, UNITS),
        "number": (),
    }
    weights = {name: draw(*shape) for name, shape in shapes.items()}
    keep = (rng.random((steps, batch, 1)) < 0.7).astype(dtype)
    return [weights, [draw(batch, UNITS) for _ in range(parts)], [draw(steps, batch, UNITS), keep]]


def outcome(loop, step, given, wanted=(0, 1, 2)):
    """The outputs, and the gradients of the wanted arguments, as two flat vectors."""

    def run(chosen):
        return traced_list(loop(step, *(chosen[n] if n in wanted else given[n] for n in range(3))))

    backward, outputs = make_vjp(run)({n: given[n] for n in wanted})
    d_outputs = [numpy.cos(numpy.arange(a.size) + n).reshape(a.shape) for n, a in enumerate(outputs)]
    return flatten(outputs)[0], flatten(backward(d_outputs))[0]


def assert_same(step, given, wanted=(0, 1, 2), tolerance=1e-9):
    for fast, plain in zip(*(outcome(loop, step, given, wanted) for loop in (scan, plain_scan)), strict=True):
        numpy.testing.assert_allclose(fast, plain, rtol=0, atol=tolerance * max(1, abs(plain).max()))


def cell(function):
    return lambda w, state, inputs: ([h := function(w, state[0], inputs[0])], [h])


picks = st.integers(0, 99)


@settings(max_examples=300)
@given(
    lines=st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), picks, picks), min_size=1, max_size=7),
    next_state=st.lists(picks, min_size=1, max_size=2),
    outputs=st.lists(picks, max_size=2),
    steps=st.sampled_from([2, 3, 5]),
    batch=st.sampled_from([1, 2, UNITS, 5]),
    wanted=st.sampled_from([(0,), (0, 1, 2), (1,), (2,)]),
    block_bytes=st.sampled_from([1, 300, 2**18]),
)
def test_generated_steps(lines, next_state, outputs, steps, batch, wanted, block_bytes):
    def step(w, state, inputs):
        values = [inputs[0], *state]
        for name, *operands in lines:
            values.append(OPERATIONS[name](*(values[-1 - n % len(values)] for n in operands), w, inputs[1]))
        state, others = ([values[-1 - n % len(values)] for n in chosen] for chosen in (next_state, outputs))
        return state, [values[-1], *others]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(program, "BLOCK_BYTES", block_bytes)
        patch.setattr(module, "_draws_random_numbers", lambda run: False)  # it is slow
        patch.setattr(module, "_programs", {})
        assert_same(step, arguments(steps, batch, parts=len(next_state)), wanted)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_in_single_precision(name, batch):
    def step(w, state, inputs):
        hidden = np.tanh(OPERATIONS[name](state[0] + inputs[0], state[0] @ w["square"], w, inputs[1]))
        return [hidden], [hidden]

    assert_same(step, arguments(batch=batch, dtype=numpy.float32), tolerance=1e-4)


def test_a_global_that_changes_is_followed():
    options = {"leak": 0.5, "mask": numpy.ones(UNITS), "stop": False}

    @cell
    def step(w, h, x):
        h = getval(h) if options["stop"] else h
        return options["leak"] * h + options["mask"] * np.tanh(x + h @ w["square"])

    for change in ({}, {"leak": 0.9}, {"stop": True}):
        options |= change
        assert_same(step, arguments())
        options["mask"][0] += 1
        assert_same(step, arguments())


@primitive
def reversed_gradient(x):
    return x


defvjp(reversed_gradient, lambda result, x: lambda g: -g)


def hides_its_error(w, h, x):
    with contextlib.suppress(Exception):
        h = h / float(getval(x).sum())
    return h @ w["square"]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda w, h, x: h @ w["square"] if x[0, 0] > 0 else h + x, "an `if` on an array's values"),
        (lambda w, h, x: h @ w["square"] / max(1.0, float(getval(h).max())), "needs real values"),
        (lambda w, h, x: h @ w["square"] * numpy.asarray(getval(x)), "needs real values"),
        (lambda w, h, x: h @ w["square"] + np.sum(x[x > 0]), "indexes by"),
        (lambda w, h, x: h @ w["square"] + numpy.median(getval(x)), "calls median"),
        (lambda w, h, x: reversed_gradient(h) @ w["square"], "primitive of its own, reversed_gradient"),
        (lambda w, h, x: h if np.array_equal(x, 0 * x) else h @ w["square"], "array_equal|real values"),
        (hides_its_error, "needs real values"),
        (lambda w, h, x: h @ w["square"] + hasattr(getval(x), "tolist"), "an array's .tolist"),
        (lambda w, h, x: np.einsum("bi,ij->bj", h, w["square"]), "calls einsum"),
    ],
)
def test_what_cannot_be_recorded_gets_plain_autograd_and_a_reason(function, reason):
    with pytest.warns(SlowStepWarning, match=reason):
        assert_same(cell(function), arguments(), tolerance=0)


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.random(UNITS) < 0.9, lambda rng: float(rng.random() < 0.98)]
)
def test_a_random_step_draws_anew_at_each_time(draw):
    rng = numpy.random.default_rng(0)
    with pytest.warns(SlowStepWarning, match="random numbers"):
        values, _ = outcome(scan, cell(lambda w, h, x: 0 * h + draw(rng)), arguments(steps=500))
    assert len(numpy.unique(values.reshape(500, -1), axis=0)) > 1


def test_a_random_branch_is_noticed_even_if_its_graph_is_known():
    def layer(w, h, x):
        return np.tanh(h @ w["square"] + x)

    rng = numpy.random.default_rng(0)
    outcome(scan, cell(layer), arguments())
    with pytest.warns(SlowStepWarning, match="random numbers"):
        outcome(scan, cell(lambda w, h, x: h if rng.random() < 0.001 else layer(w, h, x)), arguments())


def test_the_reason_is_given_once():
    step = cell(lambda w, h, x: h * w["bias"] if x[0, 0] else h)
    with warnings.catch_warnings(record=True, action="default") as shown:
        for _ in range(3):
            outcome(scan, step, arguments())
    assert len(shown) == 1


def test_a_mistake_in_the_step_is_raised_as_it_is():
    with pytest.raises(KeyError, match="missing"):
        outcome(scan, cell(lambda w, h, x: h @ w["missing"]), arguments())


def test_a_state_that_grows_gets_plain_autograd():
    with pytest.warns(SlowStepWarning, match="from 1 arrays to 2"):
        assert_same(lambda w, s, x: ([*s, h := sum(s) @ w["square"]], [h]), arguments(), tolerance=0)


def test_questions_about_types_get_the_same_answers():
    weights, state, inputs = arguments()

    def step(w, h, x):
        x = x / 10 if isinstance(x, np.ndarray) and np.isscalar(w["repeats"]) else x
        return sum(h @ w["square"] for _ in range(w["repeats"])) + x

    assert_same(cell(step), [weights | {"repeats": 2}, state, inputs], wanted=(1,))


def test_an_unused_output_cannot_spoil_the_gradient():
    def step(w, state, inputs):
        hidden = w["a"] * (state[0] + inputs[0])
        return [hidden], [hidden, np.sqrt(np.sum(hidden**2))]

    inputs = [numpy.array([[0.0, 0], [1, 1]])]
    assert grad(lambda a: np.sum(scan(step, {"a": a}, [np.zeros(2)], inputs)[0]))(0.5) == 2


def test_a_state_may_count_and_may_gain_precision():
    weights, (hidden,), inputs = arguments()

    def step(w, state, inputs):
        hidden = np.tanh(state[0] @ w["square"] + inputs[0]) / (1 + state[1])
        return [hidden, state[1] + 1], [hidden]

    assert_same(step, [weights, [hidden.astype(numpy.float32), numpy.zeros((), int)], inputs], wanted=(0,))


def test_a_differentiated_array_from_outside_the_step():
    weights, state, inputs = arguments()

    def loss(w, loop):
        return np.sum(
            loop(cell(lambda own, h, x: np.tanh(h @ own["square"] + w["bias"])), w, state, inputs)[0]
        )

    with pytest.warns(SlowStepWarning, match="not among its arguments"):
        assert numpy.array_equal(*(flatten(grad(loss)(weights, loop))[0] for loop in (scan, plain_scan)))


def test_higher_derivatives_and_forward_mode():
    weights, state, inputs = arguments()
    step = cell(lambda w, h, x: np.tanh(h @ w["square"] + w["bias"] + x))

    def derivatives(loop):
        def loss(square, bias, power=2.0):
            return np.sum((2 + loop(step, {"square": square, "bias": bias}, state, inputs)[0]) ** power)

        square, bias = weights["square"], weights["bias"]
        return [
            grad(lambda s: np.sum(grad(loss)(s, bias) ** 2))(square),
            grad(lambda b: np.sum(grad(loss)(square, b) ** 2))(bias),
            grad(lambda p: np.sum(grad(loss)(square, bias, p) ** 2))(2.0),
            make_jvp(loss)(square, bias)(square)[1],
        ]

    numpy.testing.assert_allclose(*(flatten(derivatives(loop))[0] for loop in (scan, plain_scan)))


def test_autograds_rules_stay_as_they_are():
    code = """if True:
        import autograd.numpy as np
        from autograd import core, grad
        before = dict(core.primitive_vjps)
        from memrl_edu.fast.scan import scan
        step = lambda w, s, x: ([np.tanh(np.dot(s[0], w["w"]))[::-1]],) * 2
        grad(lambda w: np.sum(scan(step, {"w": w}, [np.ones(2)], [np.ones(3)])[0]))(np.eye(2))
        assert all(core.primitive_vjps[function] is rule for function, rule in before.items())
    """
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", code], check=True)


def test_a_step_may_close_over_a_variable_that_is_not_bound_yet():
    def step(weights, state, inputs):
        hidden = weights["w"] * state[0] + inputs[0] if inputs else later
        return [hidden], [hidden]

    def total(w):
        return np.sum(scan(step, {"w": w}, [np.zeros(1)], [np.ones((3, 1))])[0])

    assert grad(total)(np.array([2.0])) == 6  # of 1 + (w + 1) + (w^2 + w + 1)
    later = None
