"""Arrays that kernels only index with whole numbers from 0 up. They are much quicker to compile than numba's own.

In a kernel such an array is the place in a struct's table where its address is, followed by its shape. It has `len`,
and items to get and set, but no slices and no negative indices.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import models, register_model

_WORD = ir.IntType(64)


class UncheckedType(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"unchecked({dtype}, {ndim}d)")


register_model(UncheckedType)(lambda manager, type_: models.PrimitiveModel(manager, type_, _WORD.as_pointer()))


def read_word(builder: Any, table: Any, at: int, form: Any = _WORD) -> Any:
    """Of a struct's table, which never changes."""
    value = builder.load(builder.bitcast(builder.gep(table, [_WORD(at)], inbounds=True), form.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # So LLVM may move it out of loops.
    return value


def first_item(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The address of an array's data, whether it is unchecked or numba's own."""
    if isinstance(kind, UncheckedType):
        return read_word(builder, array, 0, context.get_data_type(kind.dtype).as_pointer())
    return context.make_array(kind)(context, builder, array).data


def _index_type(array: UncheckedType) -> Any:
    return types.int64 if array.ndim == 1 else types.UniTuple(types.int64, array.ndim)


def _declare(function: Any, typed: Any) -> None:
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return typed(arguments[0]) if isinstance(arguments[0], UncheckedType) else None

    infer_global(function)(Template)


_declare(len, lambda array: signature(types.int64, array))
_declare(operator.getitem, lambda array: signature(array.dtype, array, _index_type(array)))
_declare(operator.setitem, lambda array: signature(types.none, array, _index_type(array), array.dtype))


def _item(context: Any, builder: Any, kind: UncheckedType, array: Any, index: Any) -> Any:
    offset = index if kind.ndim == 1 else builder.extract_value(index, 0)
    for axis in range(1, kind.ndim):
        size = read_word(builder, array, 1 + axis)
        offset = builder.add(builder.mul(offset, size), builder.extract_value(index, axis))
    return builder.gep(first_item(context, builder, kind, array), [offset], inbounds=True)


@lower_builtin(len, UncheckedType)
def _length(context: Any, builder: Any, typed: Any, arguments: Any) -> Any:
    return read_word(builder, arguments[0], 1)


@lower_builtin(operator.getitem, UncheckedType, types.Any)
def _get(context: Any, builder: Any, typed: Any, arguments: Any) -> Any:
    return builder.load(_item(context, builder, typed.args[0], *arguments))


@lower_builtin(operator.setitem, UncheckedType, types.Any, types.Any)
def _set(context: Any, builder: Any, typed: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _item(context, builder, typed.args[0], *arguments[:2]))
    return context.get_dummy_value()
