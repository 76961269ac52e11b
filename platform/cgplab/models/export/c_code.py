"""A formula as a C99 function that needs math.h alone."""

import json
from collections.abc import Sequence

from cgpcore.expressions.expression import Expression
from cgpcore.expressions.functions import Function
from cgpcore.expressions.notation import Notation, Text, plain_signals
from cgpcore.expressions.protected import STORED_FUNCTIONS
from cgplab.errors import InputError
from cgplab.models.export.names import output_names

# fmin and fmax would hide a NaN, which NumPy passes on.
_OWN = {
    "min": "static double cgp_min(double a, double b) { return a < b || isnan(a) ? a : b; }",
    "max": "static double cgp_max(double a, double b) { return a > b || isnan(a) ? a : b; }",
    "square": "static double cgp_square(double a) { return a * a; }",
    "sigmoid": "static double cgp_sigmoid(double a) { return 1 / (1 + exp(-a)); }",
    "relu": "static double cgp_relu(double a) { return a < 0 ? 0 : a; }",
    "pdiv": "static double cgp_pdiv(double a, double b) { return b == 0 ? 1 : a / b; }",
    "ppow": "static double cgp_ppow(double a, double b) { return a == 0 && b < 0 ? 1 : pow(fabs(a), b); }",
    "plog": "static double cgp_plog(double a) { return a == 0 ? 0 : log(fabs(a)); }",
    "plog10": "static double cgp_plog10(double a) { return a == 0 ? 0 : log10(fabs(a)); }",
    "psqrt": "static double cgp_psqrt(double a) { return sqrt(fabs(a)); }",
    "pasin": "static double cgp_pasin(double a) { return asin(a > 1 ? 1 : a < -1 ? -1 : a); }",
    "pacos": "static double cgp_pacos(double a) { return acos(a > 1 ? 1 : a < -1 ? -1 : a); }",
}
_MEMORY = """\
/* Each call of predict is one step in time. reset clears what it remembers of the earlier ones. */
static double memory[{size}];

void reset(void)
{{
    for (int i = 0; i < {size}; i++)
        memory[i] = 0;
}}"""


class _C(Notation):
    def call(self, function: Function, arguments: Sequence[Text]) -> Text:
        name = function.name
        return self.called(f"cgp_{name}" if name in _OWN else "fabs" if name == "abs" else name, arguments)


def _comment(name: str) -> str:
    """A user's name in quotes, with nothing in it that could end the comment."""
    return "/* " + json.dumps(name).replace("*", "\\u002a").replace("?", "\\u003f") + " */"


def check_functions(expression: Expression) -> None:
    for function in expression.functions():
        if function is not STORED_FUNCTIONS.get(function.name):
            raise InputError(f"the formula calls {function.name!r} of a plug-in, which has no C; export it as python")


def c_code(expression: Expression, features: Sequence[str], outputs: Sequence[str] = ()) -> str:
    """`double predict(const double x[])`, or `void predict(const double x[], double y[])` for several outputs."""
    if expression.is_circuit:
        raise InputError("--format c is for formulas; export a circuit as python, verilog, blif or aiger")
    check_functions(expression)
    signals = plain_signals(expression)
    lines, ends = _C().definitions(expression, signals)
    stored = [f"memory[{i}] = {signals[delay.source]};" for i, (_, delay) in enumerate(expression.delays())]
    read = {signals[number]: f"memory[{i}]" for i, (number, _) in enumerate(expression.delays())}
    body = [f"const double x{i} = x[{i}]; {_comment(features[i])}" for i in expression.used_inputs()] or ["(void)x;"]
    body += [f"const double {signal} = {read.get(signal, definition)};" for signal, definition in lines] + stored
    if len(ends) == 1:
        head, body = (
            "double predict(const double x[])",
            [*body, " ".join([f"return {ends[0]};", *map(_comment, outputs)])],
        )
    else:
        head, named = (
            "void predict(const double x[], double y[])",
            zip(ends, output_names(expression, outputs), strict=True),
        )
        body += [f"y[{i}] = {end}; {_comment(name)}" for i, (end, name) in enumerate(named)]
    own = [_OWN[function.name] for function in expression.functions() if function.name in _OWN]
    own += [_MEMORY.format(size=len(stored))] if stored else []
    top = f"/* Found by cgplab. x holds the model's features in order, {len(features)} in all. Link with -lm. */"
    return "\n".join(
        [top, "#include <math.h>", "", *own, *[""] * bool(own), head, "{", *(f"    {line}" for line in body), "}"]
    )
