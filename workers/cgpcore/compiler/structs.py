"""A search's state as kernels see it: by reference, and with functions among its fields.

numba hands a named tuple over value by value, seven for each array, which makes a large one slow to compile and to
pass. A `Struct` writes the addresses and shapes of its fields into one table of words, and a kernel gets that table's
address. A `Closure` is a kernel together with its first argument, and can be called by kernels that know neither. So a
search is compiled once, whatever objective and operators it is given.
"""

import dataclasses
import hashlib
import struct
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

from cgpcore.compiler.unchecked import UncheckedType, read_word

_WORD = ir.IntType(64)
_ADDRESS = _WORD.as_pointer()


@dataclass_transform(frozen_default=True, eq_default=False)
class Struct:
    """Subclasses declare fields, as a dataclass does, and are made in Python. Kernels read the fields.

    A field is a contiguous array, a record from `arrays.record`, a number, a `Struct`, a `Closure` or a `Callback`.
    The contents of arrays and records may change, but not which ones a struct has.
    """

    unchecked: ClassVar[bool] = False
    """Whether kernels see its arrays as `unchecked` ones. With numba's bounds checks on, they never do."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False)(cls)

    def __post_init__(self) -> None:
        forms, words = [], list[int]()
        for value in vars(self).values():
            form, own = _described(value)
            forms.append(form)
            words += own
        table = np.array(words, np.int64)
        kind = _struct_type(type(self).__name__, tuple(vars(self)), tuple(forms), self.unchecked)
        vars(self).update(_table=table, _address=table.ctypes.data, _numba_type_=kind)

    def __reduce__(self) -> Any:
        return type(self), tuple(self.fields().values())  # A copy has addresses of its own.

    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.fields() | changes)


@dataclasses.dataclass(frozen=True)
class Closure:
    """A kernel whose first argument is `state`. `signature` has the types of its other arguments and of its result."""

    function: Any
    state: Struct
    signature: Any

    def __call__(self, *arguments: Any) -> Any:
        return self.function(self.state, *arguments)


@dataclasses.dataclass(frozen=True)
class Callback:
    """A Python function of no arguments that returns a number. What it raises passes through the kernels."""

    function: Callable[[], float]

    def __call__(self) -> float:
        return self.function()


class _StructType(types.Type):
    def __init__(self, name: str, members: dict[str, tuple[int, Any]]) -> None:
        self.members = members
        """For each field, its first word in the table and its type."""
        super().__init__(f"{name}_{hashlib.sha256(repr(members).encode()).hexdigest()[:12]}")


class _ClosureType(types.Callable):
    """In a kernel it is the place in a table where the function's address is, followed by its state's."""

    def __init__(self, name: str, signature: Any) -> None:
        self.signature = signature
        super().__init__(f"{name}[{signature}]")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        wanted = self.signature.args
        fits = len(arguments) == len(wanted) and all(map(context.can_convert, arguments, wanted))
        return self.signature.replace(recvr=self) if fits and not keywords else None

    def get_call_signatures(self) -> Any:
        return [self.signature], False

    def get_impl_key(self, signature: Any) -> Any:
        return type(self)


class _CallbackType(_ClosureType):
    pass


for _type in (_StructType, _ClosureType, _CallbackType):
    register_model(_type)(lambda manager, type_: models.PrimitiveModel(manager, type_, _ADDRESS))

_CALLBACK = _CallbackType("Callback", types.float64())


@cache
def _compiled_closure(function: Any, state: Any, signature: Any) -> tuple[Any, int]:
    function.compile(signature.return_type(state, *signature.args))
    result = function.overloads[state, *signature.args]
    if result.signature.return_type != signature.return_type:
        raise TypeError(f"{function.__name__} returns {result.signature.return_type}, not {signature.return_type}")
    return _ClosureType("Closure", signature), result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def _described(value: Any) -> tuple[Any, list[int]]:
    """A field's form, from which its type follows, and its words."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a struct's arrays must be contiguous")
        return (value.dtype, value.ndim), [value.ctypes.data, *value.shape]
    if isinstance(value, Struct):
        return vars(value)["_numba_type_"], [vars(value)["_address"]]
    if isinstance(value, bool | np.bool_):
        return types.boolean, [int(value)]
    if isinstance(value, int | np.integer):
        return types.int64, [int(value)]
    if isinstance(value, float):
        return types.float64, list(struct.unpack("q", struct.pack("d", value)))
    if isinstance(value, np.void):
        return (value.dtype, None), [value.__array_interface__["data"][0]]
    if isinstance(value, Closure):
        state, [address] = _described(value.state)
        kind, function = _compiled_closure(value.function, state, value.signature)
        return kind, [function, address]
    if isinstance(value, Callback):
        return _CALLBACK, [id(value.function)]
    raise TypeError(f"a struct cannot hold a {type(value).__name__}")


@cache
def _struct_type(name: str, fields: tuple[str, ...], forms: tuple[Any, ...], unchecked: bool) -> _StructType:
    members, at = {}, 0
    for field, kind in zip(fields, forms, strict=True):
        if isinstance(kind, tuple):
            item, dimensions = numba.from_dtype(kind[0]), kind[1]
            kind = item if dimensions is None else types.Array(item, dimensions, "C")
        is_unchecked = unchecked and isinstance(kind, types.Array) and not numba.config.BOUNDSCHECK
        members[field] = at, UncheckedType(kind.dtype, kind.ndim) if is_unchecked else kind
        at += 1 + kind.ndim if isinstance(kind, types.Array) else 2 if type(kind) is _ClosureType else 1
    return _StructType(name, members)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.members[name][1] if name in kind.members else None


@lower_getattr_generic(_StructType)
def _field(context: Any, builder: Any, owner: _StructType, table: Any, name: str) -> Any:
    at, kind = owner.members[name]
    if isinstance(kind, _ClosureType | UncheckedType):
        return builder.gep(table, [_WORD(at)], inbounds=True)
    if kind == types.boolean:
        return builder.icmp_signed("!=", read_word(builder, table, at), _WORD(0))
    if not isinstance(kind, types.Array):
        return read_word(builder, table, at, context.get_value_type(kind))
    item = context.get_data_type(kind.dtype)
    shape = [read_word(builder, table, at + 1 + axis) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(item))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    array = context.make_array(kind)(context, builder)
    populate_array(array, read_word(builder, table, at, item.as_pointer()), shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


@unbox(_StructType)
def _from_python(kind: _StructType, value: Any, unboxing: Any) -> Any:
    number = unboxing.pyapi.object_getattr_string(value, "_address")
    address = unboxing.builder.bitcast(unboxing.pyapi.long_as_voidptr(number), _ADDRESS)
    unboxing.pyapi.decref(number)
    return NativeValue(address)


@lower_builtin(_ClosureType, _ClosureType, types.VarArg(types.Any))
def _call_closure(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    result, kinds = signature.return_type, signature.args  # Every struct is passed as the closure itself is.
    function = read_word(builder, arguments[0], 0, context.call_conv.get_function_type(result, kinds).as_pointer())
    state = read_word(builder, arguments[0], 1, _ADDRESS)
    status, value = context.call_conv.call_function(builder, function, result, kinds, [state, *arguments[1:]])
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return value


@lower_builtin(_CallbackType, _CallbackType)
def _call_python(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    returned = python.call_function_objargs(read_word(builder, arguments[0], 0, python.pyobj), [])
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, returned)):
        python.gil_release(lock)
        context.call_conv.return_exc(builder)
    value = python.float_as_double(returned)
    python.decref(returned)
    python.gil_release(lock)
    return value
