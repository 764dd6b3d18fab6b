"""A SIMD vector of `LANE_COUNT` doubles as a Numba type, with lane-wise arithmetic.

Kernels put one problem in each lane (a panel, or a set of samples) and read like scalar code. No sum crosses
lanes and no loop has a scalar tail, so a problem gets the same bits in any lane. LLVM maps the vectors to the
processor's instruction set: AVX-512, AVX2, SSE2 or NEON.

A `Vector` supports `+ - * /`, `abs` and comparisons, also with a scalar. A comparison gives a `Mask`, which
supports `& | ~`. `x == x` is the mask of the lanes that are not NaN. The intrinsics are named after their
usual SIMD instructions. A *vector array* is a float64 array of shape (n, LANE_COUNT): `load` and `store`
access one row, and `array[index, lane]` accesses one lane.

This module relies on Numba and llvmlite internals, which is why pyproject.toml bounds their versions:

- the low-level extension API: `intrinsic`, `type_callable`, `lower_builtin`, `models.PrimitiveModel`;
- `numba.core.cgutils.get_or_insert_function`, and the target context's `cast`, `make_array` and
  `get_dummy_value`;
- llvmlite's `ir.VectorType`, typed pointers (`as_pointer`) and `IRBuilder.load(typ=)`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANE_COUNT = 16

# Vectors and masks exist only inside compiled code, so these aliases only document signatures.
Vector = Any
Mask = Any

# An emitter takes an `IRBuilder` and LLVM values, and returns the LLVM value of its result.
_Emitter = Callable[..., Any]
# A lowering is Numba's code generator: (context, builder, signature, arguments) -> LLVM value.
_Lowering = Callable[[Any, Any, Any, Any], Any]

# Callers of an intrinsic omit its first parameter, which a type checker cannot know.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

_DOUBLE_BYTES = 8
_CACHE_LINE_BYTES = 64
_MANTISSA_BITS = 52

_LLVM_DOUBLES = ir.VectorType(ir.DoubleType(), LANE_COUNT)
_LLVM_INTEGERS = ir.VectorType(ir.IntType(64), LANE_COUNT)
_LLVM_BITS = ir.VectorType(ir.IntType(1), LANE_COUNT)


class _SIMDType(types.Type):
    """The Numba type of a vector or of a mask."""


_VECTOR_TYPE = _SIMDType("Vector")
_MASK_TYPE = _SIMDType("Mask")


@register_model(_SIMDType)
class _SIMDModel(models.PrimitiveModel):
    def __init__(self, manager: Any, simd_type: _SIMDType) -> None:
        llvm_type = _LLVM_DOUBLES if simd_type == _VECTOR_TYPE else _LLVM_BITS
        super().__init__(manager, simd_type, llvm_type)


def _broadcast_arguments(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return the LLVM arguments, with each scalar repeated in every lane."""
    vectors = []
    for argument_type, value in zip(signature.args, arguments, strict=True):
        if not isinstance(argument_type, _SIMDType):
            scalar = context.cast(builder, value, argument_type, types.float64)
            first_lane = ir.IntType(32)(0)
            vector = builder.insert_element(_LLVM_DOUBLES(None), scalar, first_lane)
            all_from_first_lane = ir.VectorType(first_lane.type, LANE_COUNT)(None)
            value = builder.shuffle_vector(vector, vector, all_from_first_lane)
        vectors.append(value)
    return vectors


def _make_lowering(emit: _Emitter) -> _Lowering:
    """Return a lowering that broadcasts scalar arguments and then calls `emit`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_broadcast_arguments(context, builder, signature, arguments))

    return lower


def _make_llvm_call(name: str) -> _Emitter:
    """Return an emitter that calls the vector form of the LLVM intrinsic `llvm.<name>`."""

    def emit(builder: Any, *values: Any) -> Any:
        prototype = ir.FunctionType(_LLVM_DOUBLES, [_LLVM_DOUBLES] * len(values))
        function = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.v{LANE_COUNT}f64")
        return builder.call(function, values)

    return emit


def _make_comparison(symbol: str) -> _Emitter:
    """Return an emitter of an ordered comparison, which is false where an operand is NaN."""
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


def _register_unary(function: Any, operand_type: _SIMDType, emit: _Emitter) -> None:
    def infer_type(operand: Any) -> _SIMDType | None:
        return operand_type if operand == operand_type else None

    type_callable(function)(lambda context: infer_type)
    lower_builtin(function, _SIMDType)(_make_lowering(emit))


def _register_binary(function: Any, operand_type: _SIMDType, result_type: _SIMDType, emit: _Emitter) -> None:
    def infer_type(left: Any, right: Any) -> _SIMDType | None:
        return result_type if operand_type in (left, right) else None

    type_callable(function)(lambda context: infer_type)
    lower_builtin(function, _SIMDType, _SIMDType)(_make_lowering(emit))
    lower_builtin(function, _SIMDType, types.Number)(_make_lowering(emit))
    lower_builtin(function, types.Number, _SIMDType)(_make_lowering(emit))


def _register_operators() -> None:
    """Overload Python's operators, and their in-place forms, for vectors and masks."""
    arithmetic = {
        "add": ir.IRBuilder.fadd,
        "sub": ir.IRBuilder.fsub,
        "mul": ir.IRBuilder.fmul,
        "truediv": ir.IRBuilder.fdiv,
    }
    for name, emit in arithmetic.items():
        _register_binary(getattr(operator, name), _VECTOR_TYPE, _VECTOR_TYPE, emit)
        _register_binary(getattr(operator, f"i{name}"), _VECTOR_TYPE, _VECTOR_TYPE, emit)
    for function in (operator.and_, operator.iand):
        _register_binary(function, _MASK_TYPE, _MASK_TYPE, ir.IRBuilder.and_)
    for function in (operator.or_, operator.ior):
        _register_binary(function, _MASK_TYPE, _MASK_TYPE, ir.IRBuilder.or_)
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        _register_binary(getattr(operator, name), _VECTOR_TYPE, _MASK_TYPE, _make_comparison(symbol))
    all_true = _LLVM_BITS([1] * LANE_COUNT)
    _register_unary(operator.invert, _MASK_TYPE, lambda builder, mask: builder.xor(mask, all_true))
    _register_unary(operator.neg, _VECTOR_TYPE, ir.IRBuilder.fneg)
    _register_unary(abs, _VECTOR_TYPE, _make_llvm_call("fabs"))


_register_operators()


@intrinsic
def broadcast(typing_context: Any, scalar: Any) -> Any:
    """Return a vector with `scalar` in every lane."""
    return _VECTOR_TYPE(scalar), _make_lowering(lambda builder, vector: vector)


@intrinsic
def where(typing_context: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true` in the lanes where `mask` is set, and `if_false` in the others."""
    return _VECTOR_TYPE(mask, if_true, if_false), _make_lowering(ir.IRBuilder.select)


@intrinsic
def maximum(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the lane-wise maximum. A lane in which either operand is NaN gets `right`."""

    def emit(builder: Any, left_value: Any, right_value: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left_value, right_value), left_value, right_value)

    return _VECTOR_TYPE(left, right), _make_lowering(emit)


@intrinsic
def muladd(typing_context: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend`, as one fused operation where the processor has one."""
    return _VECTOR_TYPE(left, right, addend), _make_lowering(_make_llvm_call("fmuladd"))


@intrinsic
def log(typing_context: Any, vector: Any) -> Any:
    return _VECTOR_TYPE(vector), _make_lowering(_make_llvm_call("log"))


@intrinsic
def sqrt(typing_context: Any, vector: Any) -> Any:
    return _VECTOR_TYPE(vector), _make_lowering(_make_llvm_call("sqrt"))


@intrinsic
def shift_into_exponent(typing_context: Any, vector: Any) -> Any:
    """Return the doubles whose exponent field is the low bits of `vector`, and whose mantissa is zero."""

    def emit(builder: Any, value: Any) -> Any:
        bits = builder.bitcast(value, _LLVM_INTEGERS)
        shifted = builder.shl(bits, _LLVM_INTEGERS([_MANTISSA_BITS] * LANE_COUNT))
        return builder.bitcast(shifted, _LLVM_DOUBLES)

    return _VECTOR_TYPE(vector), _make_lowering(emit)


@intrinsic
def any_lane(typing_context: Any, mask: Any) -> Any:
    """Return whether `mask` is set in at least one lane."""

    def emit(builder: Any, bits: Any) -> Any:
        packed_type = ir.IntType(LANE_COUNT)
        return builder.icmp_unsigned("!=", builder.bitcast(bits, packed_type), packed_type(0))

    return types.boolean(mask), _make_lowering(emit)


def _emit_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the address of the vector at index `arguments[1]` of the array `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _LLVM_DOUBLES.as_pointer()), [arguments[1]])


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """Return the vector at element `index * LANE_COUNT` of a contiguous float64 array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _emit_address(context, builder, signature, arguments)
        return builder.load(address, align=_DOUBLE_BYTES, typ=_LLVM_DOUBLES)

    return _VECTOR_TYPE(array, types.intp), lower


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` at element `index * LANE_COUNT` of a contiguous float64 array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _emit_address(context, builder, signature, arguments)
        builder.store(arguments[2], address, align=_DOUBLE_BYTES)
        return context.get_dummy_value()

    return types.none(array, types.intp, _VECTOR_TYPE), lower


def allocate_vectors(vector_count: int) -> np.ndarray:
    """Return an uninitialised (vector_count, LANE_COUNT) array, aligned so that no load spans cache lines."""
    size = vector_count * LANE_COUNT
    buffer = np.empty(size + _CACHE_LINE_BYTES // _DOUBLE_BYTES)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES // _DOUBLE_BYTES
    return buffer[start : start + size].reshape(vector_count, LANE_COUNT)
