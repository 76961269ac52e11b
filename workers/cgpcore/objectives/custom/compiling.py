"""A user's problem as a kernel. It is written as in Python, and gets the same `program`, `rng` and `settings`."""

import ctypes
from collections.abc import Mapping
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils, compiler, compiler_machinery, ir, ir_utils, untyped_passes
from numba.core.imputils import lower_builtin
from numba.core.typing import templates
from numba.extending import intrinsic, make_attribute_wrapper, models, register_model
from numba.np.random import generator_core  # noqa: F401 (it registers the generator's layout)

from cgpcore.compiler.arrays import Array, record
from cgpcore.compiler.intrinsics import flat
from cgpcore.compiler.jit import compiled, inline
from cgpcore.compiler.structs import Closure, Struct
from cgpcore.objectives.custom.answers import ALWAYS_READ, MOST_CASES, VERDICT
from cgpcore.objectives.custom.machine import Machine
from cgpcore.tasks.custom import Definition

EVALUATE = numba.float64()

_MOST_VALUES = 64
_GENERATOR = numba.typeof(np.random.default_rng(0))
_ADDRESSES = ("state_address", "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double", "bit_generator")
_allocating = compiled(_nrt=True, no_cpython_wrapper=True)


@_allocating
def _run(machine: Machine, rows: Array) -> Array:
    if rows.shape[-1] != machine.program.features:
        raise TypeError("program takes rows × inputs, and was given another number of inputs")
    table = np.ascontiguousarray(np.asarray(rows, machine.blank.dtype))
    out = np.empty((*rows.shape[:-1], machine.program.roots.size), machine.blank.dtype)
    machine.run(flat(_writable(table)), flat(out))
    return out


@intrinsic
def _writable(typing: Any, array: Any) -> Any:
    """A plug-in's global arrays are read-only to numba, and so of another type. The machine only reads its rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, array, arguments[0])
        return arguments[0]

    return array.copy(readonly=False)(array), generate


class _CandidateType(types.Callable):
    """`machine.Candidate` for compiled code."""

    def __init__(self, machine: Any) -> None:
        self.machine = machine
        super().__init__(f"program[{machine}]")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        run = numba.typeof(_run).get_call_type(context, (self.machine, *arguments), keywords)
        return run.return_type(*run.args[1:]).replace(recvr=self)

    def get_call_signatures(self) -> Any:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return _CandidateType


@register_model(_CandidateType)
class _CandidateModel(models.StructModel):
    def __init__(self, manager: Any, kind: _CandidateType) -> None:
        super().__init__(manager, kind, [("machine", kind.machine), ("active_nodes", types.int64)])


make_attribute_wrapper(_CandidateType, "active_nodes", "active_nodes")


@inline
def _reset(machine: Machine) -> None:
    for delay in range(machine.program.totals.delays):
        machine.memory[delay] = 0.0


@templates.infer_getattr
class _CandidateMethods(templates.AttributeTemplate):
    """numba's `overload_method` takes no type that can itself be called."""

    key = _CandidateType

    @templates.bound_function("program.reset")
    def resolve_reset(self, kind: _CandidateType, arguments: Any, keywords: Any) -> Any:
        numba.typeof(_reset).get_call_type(self.context, (kind.machine,), {})
        return None if arguments or keywords else types.none()


@lower_builtin("program.reset", _CandidateType)
def _reset_candidate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    reset = context.get_function(numba.typeof(_reset), types.none(signature.args[0].machine))
    return reset(builder, [builder.extract_value(arguments[0], 0)])


@lower_builtin(_CandidateType, _CandidateType, types.Array)
def _call_candidate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    run = signature.return_type(signature.args[0].machine, signature.args[1])
    return context.get_function(numba.typeof(_run), run)(
        builder, [builder.extract_value(arguments[0], 0), arguments[1]]
    )


@intrinsic
def _candidate(typing: Any, machine: Any, active_nodes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, arguments)

    return _CandidateType(machine)(machine, types.int64), generate


def _addresses(generator: np.random.Generator) -> Array:
    """Of a generator's state and functions, as `_ADDRESSES` names them."""
    c = generator.bit_generator.ctypes
    functions = (ctypes.cast(each, ctypes.c_void_p).value for each in (c.next_uint64, c.next_uint32, c.next_double))
    return np.array([c.state_address, c.state.value, *functions, c.bit_generator.value], np.uint64)


@intrinsic
def _generator_at(typing: Any, addresses: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = context.make_array(addresses)(context, builder, arguments[0]).data
        generator = cgutils.create_struct_proxy(_GENERATOR)(context, builder)
        bits = cgutils.create_struct_proxy(numba.typeof(np.random.PCG64(0)))(context, builder)
        for i, name in enumerate(_ADDRESSES):
            setattr(bits, name, builder.load(cgutils.gep(builder, words, i)))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    return _GENERATOR(addresses), generate


def _returns(function_ir: Any) -> list[tuple[Any, dict[str, Any]]]:
    """Each block that returns, with the variable for each name that it returns. A written-out dict is removed."""
    found = []
    for block in function_ir.blocks.values():
        if isinstance(block.terminator, ir.Return):
            cast = ir_utils.get_definition(function_ir, block.terminator.value)
            made = ir_utils.guard(ir_utils.get_definition, function_ir, cast.value)
            values = {"loss": cast.value}
            if isinstance(made, ir.Expr) and made.op == "build_map":
                values = {ir_utils.find_const(function_ir, key): value for key, value in made.items}
                made.op, made._kws = "build_tuple", {"items": list(values.values())}
            found.append((block, values))
    return found


@_allocating
def _as_cases(errors: Any) -> Array:
    return np.asarray(errors).astype(np.float64).ravel()


@_allocating
def _keep_cases(call: Any, cases: Array | None) -> None:
    if cases is not None:
        call.verdict.cases = cases.size
        for case in range(min(cases.size, call.cases.size)):
            call.cases[case] = cases[case]


def _returning_floats(names: list[str]) -> Any:
    """A compiler under which a function returns a tuple of floats, whose names it adds to `names`, and its cases.

    numba's own dicts would cost more than most problems' evaluation. NaN stands for a value that a `return` lacks.
    """

    @compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
    class Rewrite(compiler_machinery.FunctionPass):
        _name = f"return_floats_{id(names)}"

        def __init__(self) -> None:
            compiler_machinery.FunctionPass.__init__(self)

        def run_pass(self, state: Any) -> bool:
            returns = _returns(state.func_ir)
            names.extend(dict.fromkeys(name for _, values in returns for name in values if name not in names))
            has_cases = "cases" in names
            names[:] = [name for name in names if name != "cases"]
            for block, values in returns:
                place = block.body.pop().loc

                def assigned(value: Any, block: Any = block, place: Any = place) -> Any:
                    variable = block.scope.redefine("$returned", place)
                    block.append(ir.Assign(value, variable, place))
                    return variable

                to_float, nan = assigned(ir.Global("float64", np.float64, place)), assigned(ir.Const(np.nan, place))
                given = {"violation": assigned(ir.Const(-np.inf, place))} | values
                floats = [assigned(ir.Expr.call(to_float, [given.get(name, nan)], (), place)) for name in names]
                cases = assigned(ir.Const(None, place))
                if has_cases:
                    errors = values.get("cases") or assigned(ir.Global("no_cases", np.zeros(0), place))
                    cases = assigned(
                        ir.Expr.call(assigned(ir.Global("as_cases", _as_cases, place)), [errors], (), place)
                    )
                both = ir.Expr.build_tuple([assigned(ir.Expr.build_tuple(floats, place)), cases], place)
                result = assigned(ir.Expr.cast(assigned(both), place))
                block.append(ir.Return(result, place))
            state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
            return True

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> Any:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.add_pass_after(Rewrite, untyped_passes.IRProcessing)
            pipeline.finalize()
            return [pipeline]

    return Compiler


@cache
def _kernel_of(definition: Definition) -> tuple[Any, list[str]]:
    names = list(ALWAYS_READ)
    own = compiled(_nrt=True, boundscheck=True, pipeline_class=_returning_floats(names))(definition.evaluate)

    @compiled(_nrt=True)
    def evaluate(call: Any) -> float:
        program = _candidate(call.machine, call.machine.program.totals.nodes)
        _reset(call.machine)
        numbers, cases = own(program, _generator_at(call.generator), call.settings)
        _keep_cases(call, cases)
        for i, value in enumerate(numbers):
            call.returned[i] = value
        call.verdict.solved, call.verdict.numbers = call.returned[1] > 0, len(numbers)
        return call.returned[0]

    return evaluate, names


class _Arguments(Struct):
    machine: Machine
    generator: Array
    settings: Struct
    returned: Array
    cases: Array
    verdict: Any


class CompiledProblem:
    """`evaluate()` gives the loss of the machine's program, and `answer()` all that this last call returned."""

    def __init__(
        self, definition: Definition, machine: Machine, generator: np.random.Generator, settings: Mapping[str, Any]
    ) -> None:
        namespace = type("settings", (Struct,), {"__annotations__": dict.fromkeys(settings, Any)})(**settings)
        self.verdict, self.returned, self.cases = record(VERDICT), np.zeros(_MOST_VALUES), np.empty(MOST_CASES)
        evaluate, self.names = _kernel_of(definition)
        call = _Arguments(machine, _addresses(generator), namespace, self.returned, self.cases, self.verdict)
        self.evaluate = Closure(evaluate, call, EVALUATE)

    def answer(self) -> dict[str, float]:
        pairs = dict(zip(self.names, self.returned.tolist(), strict=False))
        if pairs["violation"] == -np.inf:
            del pairs["violation"]
        return {name: value for name, value in pairs.items() if name in ("loss", "violation") or value == value}
