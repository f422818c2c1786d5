"""A computation as a graph of NumPy calls, and a stand-in for an array that builds such a graph."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, NoReturn
from weakref import WeakValueDictionary

import numpy as np
from autograd.tracer import isbox


class Unrecordable(Exception):
    """The step does something that a graph cannot hold. The message says what."""

    latest: ClassVar["Unrecordable | None"] = None  # so that a `try` in the step cannot hide one

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        Unrecordable.latest = self


class Stage(IntEnum):
    """When a value is known. An operation has the latest stage of its arguments."""

    WEIGHTS = 0  # the same at every time step
    INPUTS = 1
    STATE = 2
    D_OUTPUTS = 3  # the backward pass begins: these two are gradients
    D_STATE = 4


@dataclass(frozen=True, eq=False)
class Op:
    """`function(*args, **kwargs)` at one time step, or an argument of the step if there is no function."""

    function: Any
    args: tuple
    kwargs: dict[str, Any]
    shape: tuple[int, ...]
    dtype: np.dtype
    stage: Stage
    parents: tuple["Op", ...] = ()  # the operations among `args`; the rest are constants

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)


PLAIN = int, float, complex, str, slice, type, np.generic, np.dtype, type(None), type(...)  # repr tells all

# Equal calls share one Op. So nothing is computed twice, and two graphs are equal if their ends are the same.
_OPS: WeakValueDictionary[Any, Op] = WeakValueDictionary()


def argument(stage: Stage, name: Any, like: Any) -> Op:
    """An argument of the step, with the shape and dtype of `like`."""
    like = np.asarray(like) if isinstance(like, int | float | np.generic) else like
    if type(like) not in (np.ndarray, Op):
        raise Unrecordable(f"one of its arguments is a {type(like).__name__}, and not an array")
    key = stage, name, like.shape, like.dtype
    return _OPS.get(key) or _OPS.setdefault(key, Op(None, (), {}, like.shape, like.dtype, stage))


def call(function: Callable, *args: Any, **kwargs: Any) -> Op:
    """The operation `function(*args, **kwargs)`. A trial on arrays of ones gives its shape and dtype."""
    key = function, *map(fingerprint, args), *map(fingerprint, kwargs.items())
    if op := _OPS.get(key):
        return op
    args, parents = substitute(args, lambda op: op), list[Op]()
    substitute(args, parents.append)
    with np.errstate(all="ignore"):
        trial = function(*substitute(args, lambda op: np.ones(op.shape, op.dtype)), **kwargs)
    if type(trial) is Symbol or kwargs.get("out") is not None:
        raise Unrecordable(f"it passes an array to {function.__name__} by keyword")
    stage = max((parent.stage for parent in parents), default=Stage.WEIGHTS)
    return _OPS.setdefault(key, Op(function, args, kwargs, trial.shape, trial.dtype, stage, tuple(parents)))


def fingerprint(value: Any) -> Any:
    """Something hashable that is equal only for the same operations and the same constants."""
    kind = type(value)
    if kind is Symbol or kind is Op:
        return value.op if kind is Symbol else value
    if kind is tuple or kind is list:
        return kind, *map(fingerprint, value)
    if kind is np.ndarray:
        return value.dtype, value.shape, value.tobytes()
    if isbox(value):
        raise Unrecordable("it uses a differentiated array that is not among its arguments")
    if not isinstance(value, PLAIN):
        raise Unrecordable(f"it computes with a {kind.__name__}")
    return kind, repr(value)


def substitute(value: Any, replace: Callable[[Op], Any]) -> Any:
    """A copy of some arguments, with each operation in them replaced."""
    if isinstance(value, Op | Symbol):
        return replace(value if isinstance(value, Op) else value.op)
    if type(value) in (tuple, list):
        return type(value)(substitute(part, replace) for part in value)
    return value.copy() if type(value) is np.ndarray else value


def ancestors(ends: Iterable[Op], known: Iterable[Op] = ()) -> list[Op]:
    """The operations that lead from `known` to `ends`, each after its parents."""
    seen, order = set(known), []

    def visit(op: Op) -> None:
        if op not in seen:
            seen.add(op)
            for parent in op.parents:
                visit(parent)
            order.append(op)

    for end in ends:
        visit(end)
    return order


def take(array: np.ndarray, index: Any) -> np.ndarray:
    """Indexing, as a function."""
    return array[index]


def cast(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`astype`, as a function."""
    return array.astype(dtype)


# The shape of each one's result follows from the shapes of its arguments, and never from their values.
METHODS = "all any argmax argmin clip copy cumsum max mean min prod ravel round squeeze std sum swapaxes var"
OTHERS = """amax amin atleast_1d atleast_2d broadcast_to concatenate diag diff dot expand_dims full_like imag
moveaxis ones_like outer real reshape roll tensordot tile transpose tril triu zeros_like"""
FUNCTIONS = {np.linalg.norm, *(getattr(np, name) for name in METHODS.split() + OTHERS.split())}
OPERATORS = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "floordiv": np.floor_divide,
    "mod": np.mod, "pow": np.power, "matmul": np.matmul, "and": np.bitwise_and, "or": np.bitwise_or,
    "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater,
    "ge": np.greater_equal,
}  # fmt: skip
IN_PLACE = "it changes an array in place"


def _method(function: Callable) -> Any:
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _operator(ufunc: np.ufunc, order: int) -> Any:
    return lambda self, other: self.__array_ufunc__(ufunc, "__call__", *(self, other)[::order])


def _refusal(reason: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise Unrecordable(reason)

    return refuse


class Symbol:
    """Stands for an array whose shape is known, but not its values. NumPy hands it every call on it.

    It holds no values that could get into a graph as constants: `getval` gives the symbol itself, and a
    Python `if` or a conversion to a real array is refused.
    """

    def __init__(self, op: Op) -> None:
        self.op, self.shape, self.dtype, self.ndim = op, op.shape, op.dtype, len(op.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if any(map(isbox, args)):
            return NotImplemented  # autograd goes first, and then calls again without its boxes
        if method != "__call__" or kwargs:
            raise Unrecordable(f"it calls {ufunc.__name__} in place, or with options")
        return Symbol(call(ufunc, *args))

    def __array_function__(self, function: Any, types: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        if function is np.result_type:
            return function(*substitute(args, lambda op: op.dtype))
        if function in FUNCTIONS or (function is np.where and len(args) == 3):
            return Symbol(call(function, *args, **kwargs))
        try:
            return function.__wrapped__(*args, **kwargs)  # np.split and others are made of simpler calls
        except Unrecordable:
            raise Unrecordable(f"it calls {function.__name__}, which cannot be recorded") from None

    def __getitem__(self, index: Any) -> "Symbol":
        op = call(take, self, index)
        if len(op.parents) > 1:
            raise Unrecordable("it indexes by an array's values")
        return Symbol(op)

    __bool__ = _refusal("it has an `if` on an array's values")
    __array__ = __float__ = __index__ = _refusal(
        "it calls something that needs real values, such as float, np.array or np.stack"
    )
    __setitem__ = _refusal(IN_PLACE)
    __neg__, __abs__, __invert__ = _method(np.negative), _method(np.absolute), _method(np.invert)
    T = property(np.transpose)
    size = property(lambda self: math.prod(self.shape))

    __class__ = np.ndarray  # type: ignore[assignment]  # for a step that asks `isinstance`

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(np.ndarray, name) and not name.startswith("_"):
            raise Unrecordable(f"it uses an array's .{name}")
        raise AttributeError(name)

    def __len__(self) -> int:
        return self.shape[0]

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> "Symbol":
        """As for an array."""
        return self if dtype == self.dtype else Symbol(call(cast, self, np.dtype(dtype)))

    def reshape(self, *shape: Any) -> Any:
        """As for an array."""
        return np.reshape(self, shape[0] if len(shape) == 1 else shape)

    def view(self, kind: Any) -> "Symbol":
        """autograd's `concatenate` ends with this call."""
        return self if kind is np.ndarray else _refusal("it calls view")()


for _name in METHODS.split():
    setattr(Symbol, _name, _method(getattr(np, _name)))
for _name, _ufunc in OPERATORS.items():
    setattr(Symbol, f"__{_name}__", _operator(_ufunc, 1))
    setattr(Symbol, f"__r{_name}__", _operator(_ufunc, -1))
    setattr(Symbol, f"__i{_name}__", _refusal(IN_PLACE))
