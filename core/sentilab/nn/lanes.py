"""A vector register as a numba value, for kernels whose loops are too short to auto-vectorise.

`load(matrix, row, column)` reads `LANES` neighbouring floats. They take arithmetic as a float
does, with each other or with plain numbers, and `store` writes them back. LLVM maps them to
whatever the processor has. Nothing is bounds-checked: rows must be contiguous and padded to a
multiple of `LANES`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)

kernel = numba.njit(nogil=True, cache=True, error_model="numpy")
intrinsic: Callable[..., Any] = extending.intrinsic  # callers leave out the first parameter


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _as_lanes(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """Lanes as they are; a plain number in every lane."""
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    at = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, at)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(matrix, row, column), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _as_lanes(context, builder, signature.args[3], arguments[3])
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, row, column, value), emit


def _lanewise(instructions: Callable[..., Any]) -> Any:
    """A function, for use in kernels, of a tuple of lanes or numbers."""

    @intrinsic
    def apply(_: Any, operands: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = zip(operands, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
            return instructions(builder, *(_as_lanes(context, builder, *pair) for pair in values))

        return _lanes(operands), emit

    return apply


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    # "contract" lets LLVM fuse a multiplication with the addition after it.
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    @overload(function, strict=False)
    def _(a: Any, b: Any) -> Any:
        return (lambda a, b: apply((a, b))) if _lanes in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

_same = _lanewise(lambda builder, x: x)
_choose = _lanewise(
    lambda builder, a, b, c, d: builder.select(builder.fcmp_ordered(">", a, b), c, d)
)
# Shifting an integer, held in a float's last bits, into the exponent field gives two to its power.
_into_exponent = _lanewise(
    lambda builder, x: builder.bitcast(
        builder.shl(builder.bitcast(x, _INTEGERS), _INTEGERS([23] * LANES)), _FLOATS
    )
)


@kernel
def fill(number: float) -> Any:
    return _same((number,))


@kernel
def if_greater(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _choose((a, b, then, otherwise))


@kernel
def maximum(a: Any, b: Any) -> Any:
    """The greater in each lane. A NaN in `b` comes through, so that divergence is seen."""
    return _choose((a, b, a, b))


@kernel
def exp(x: Any) -> Any:
    """e^x to float32's precision, as 2^n * e^r with a whole n and a small r."""
    x = maximum(-60.0, if_greater(x, 60.0, 60.0, x))  # also keeps clear of slow subnormals
    rounder = 1.5 * 2**23 + 127  # adding it leaves n + 127, a float's exponent, in the last bits
    shifted = x * 1.4426950408889634 + rounder
    r = x - (shifted - rounder) * 0.6931471805599453
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * _into_exponent((shifted,))


@kernel
def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(0 - x))


@kernel
def tanh(x: Any) -> Any:
    return 2 * sigmoid(2 * x) - 1
