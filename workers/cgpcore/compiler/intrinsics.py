"""The few things that numba cannot say, in portable LLVM IR.

A *quad* is four adjacent 64-bit words of an array, addressed by its number. LLVM gives it one vector register where
the CPU has one that wide, and splits it elsewhere.
"""

import operator
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from cgpcore.compiler.unchecked import first_item

LANES = 4

_WORD = ir.IntType(64)
_QUAD = ir.VectorType(_WORD, LANES)


class _QuadType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="quad")


_quad = _QuadType()
register_model(_QuadType)(lambda manager, type_: models.PrimitiveModel(manager, type_, _QUAD))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = first_item(context, builder, signature.args[0], arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(builder.bitcast(data, _QUAD.as_pointer()), [index])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read a quad."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _quad(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, quad: Any) -> Any:
    """Write a quad."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, index, quad), generate


@intrinsic
def splat(typing: Any, word: Any) -> Any:
    """A quad with the word in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_QUAD, ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))

    return _quad(types.uint64), generate


@intrinsic
def lane(typing: Any, quad: Any, index: Any) -> Any:
    """One word of a quad."""
    return types.int64(quad, types.int64), lambda context, builder, signature, args: builder.extract_element(*args)


def _lanewise(instruction: str) -> Any:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _quad(a, b), lambda context, builder, signature, args: getattr(builder, instruction)(*args)

    return apply


plus, shifted = map(_lanewise, ("add", "shl"))


def _define_operator(sign: Any, instruction: str, arity: int) -> None:
    quads = (_quad,) * arity
    if arity == 1:
        type_callable(sign)(lambda context: lambda a: _quad if a == _quad else None)
    else:
        type_callable(sign)(lambda context: lambda a, b: _quad if (a, b) == quads else None)
    lower_builtin(sign, *quads)(lambda context, builder, signature, args: getattr(builder, instruction)(*args))


# Quads take &, |, ^ and ~ as words do.
_define_operator(operator.and_, "and_", 2)
_define_operator(operator.or_, "or_", 2)
_define_operator(operator.xor, "xor", 2)
_define_operator(operator.invert, "not_", 1)


@intrinsic
def is_empty(typing: Any, quad: Any) -> Any:
    """Whether a quad has no set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64 * LANES)
        return builder.icmp_unsigned("==", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(quad), generate


@intrinsic
def total(typing: Any, quad: Any) -> Any:
    """The sum of a quad's words."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return reduce(builder.add, (builder.extract_element(arguments[0], _WORD(i)) for i in range(LANES)))

    return types.int64(quad), generate


@intrinsic
def ones(typing: Any, bits: Any) -> Any:
    """The number of set bits in a word, or in each lane of a quad."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        name = "llvm.ctpop.v4i64" if kind == _QUAD else "llvm.ctpop.i64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), arguments
        )

    return (_quad(bits) if bits == _quad else types.int64(types.uint64)), generate


@intrinsic
def nonzero_bits(typing: Any, array: Any) -> Any:
    """A word with a bit for each of an array's first 64 whole numbers, which is set unless that number is 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(array.dtype), 64)
        address = builder.bitcast(first_item(context, builder, array, arguments[0]), kind.as_pointer())
        numbers = builder.load(address, align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", numbers, ir.Constant(kind, None)), _WORD)

    return types.uint64(array), generate


@intrinsic
def part(typing: Any, array: Any, start: Any, size: Any) -> Any:
    """`array[start : start + size]` of one dimension, without the clipping that costs a slice its time."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.data, view.nitems = builder.gep(view.data, [arguments[1]]), arguments[2]
        view.shape = cgutils.pack_array(builder, [arguments[2]])
        return impl_ret_borrowed(context, builder, array, view._getvalue())

    return array(array, types.int64, types.int64), generate


@intrinsic
def flat(typing: Any, array: Any) -> Any:
    """A contiguous array in one dimension. `reshape` checks what cannot fail, and is slow to compile."""
    line = array.copy(ndim=1)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(line)(context, builder)
        populate_array(view, whole.data, [whole.nitems], [whole.itemsize], whole.itemsize, whole.meminfo)
        return impl_ret_borrowed(context, builder, line, view._getvalue())

    return line(array), generate


@intrinsic
def bits_of(typing: Any, number: Any) -> Any:
    """The bits of a float64."""
    return types.int64(types.float64), lambda context, builder, signature, args: builder.bitcast(args[0], _WORD)


@intrinsic
def float_of(typing: Any, bits: Any) -> Any:
    """The float64 with these bits."""
    double = ir.DoubleType()
    return types.float64(types.int64), lambda context, builder, signature, args: builder.bitcast(args[0], double)


@intrinsic
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch."""
    kind = typing.unify_types(types.unliteral(yes), types.unliteral(no))
    return kind(types.boolean, kind, kind), lambda context, builder, signature, args: builder.select(*args)


def _function_attribute(attribute: str) -> Any:
    @intrinsic
    def add(typing: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            set.add(builder.function.attributes, attribute)  # llvmlite's own add knows only some names

        return types.void(), generate

    return add


prefer_wide_vectors = _function_attribute('"prefer-vector-width"="512"')
"""Let the calling function's loops use the widest vectors that the CPU has; LLVM stops at 256 bits unasked."""

prefer_small_code = _function_attribute("optsize")
"""Spare the calling function's loops, which are short or rarely run, the time that unrolling and vectorising take."""


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    double = types.float64
    return double(double, double, double), lambda context, builder, signature, args: builder.fma(*args)
