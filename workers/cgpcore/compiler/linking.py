"""Compiling a helper no further than its callers need.

numba optimises every function and makes machine code of it, and then does both again inside each caller. For a
function that only kernels call, the first time is wasted, and it is about half of all the time that compiling takes.
This shortcut reaches deep into numba, so it is taken only with the versions on which it has been tried.
"""

from typing import Any

import numba
from numba.core import codegen, compiler, compiler_machinery, typed_passes

TAKES_SHORTCUT = numba.version_info.short == (0, 68)

# Helpers have no closures, array expressions or literal arguments, and LLVM does their inlining.
_NEEDLESS = {
    *("InlineClosureLikes", "InlineInlinables", "MakeFunctionToJitFunction", "FindLiterallyCalls", "LiteralUnroll"),
    *("LiteralPropagationSubPipelinePass", "InlineOverloads", "NopythonRewrites"),
}


class _ForLinking(codegen.JITCodeLibrary):
    """Holds a function and its callees as LLVM IR."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN") and function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _TypesWithViews(typed_passes.NopythonTypeInference):
    """Lets a function without reference counts return a part of an array. Python owns them all, so that is safe."""

    _name = "types_with_views"

    def run_pass(self, state: Any) -> bool:
        context, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        try:
            return bool(super().run_pass(state))
        finally:
            state.targetctx = context


class HelperCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        ours = {typed_passes.NopythonTypeInference: _TypesWithViews}
        needed = [each for each in pipeline.passes if not (TAKES_SHORTCUT and each[0].__name__ in _NEEDLESS)]
        pipeline.passes = [(ours.get(step, step), name) for step, name in needed]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        if not TAKES_SHORTCUT:
            return super().compile_extra(function)
        state = self.state
        state.flags.no_compile = True
        state.library = _ForLinking(state.targetctx.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        # numba knows a compiled function by its entry point, which must be a built-in of its own. Called from Python,
        # this one raises an error.
        entry_point = dict[None, None]().popitem
        state.targetctx.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)
