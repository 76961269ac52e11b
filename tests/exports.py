"""The writers, on an expression's text."""

from cgpcore.expressions.parsing import parse
from cgplab.models.export import formats, graph, symbolic
from cgplab.models.export import readable as plain


def on_text(writer):
    return lambda text, features, *more: writer(parse(text, len(features)), features, *more)


def exported(form, text, features, *more):
    return formats.exported(form, parse(text, len(features)), features, *more)


graph_of, to_sympy = on_text(graph.graph_of), on_text(symbolic.to_sympy)
readable, reused = on_text(plain.readable), on_text(plain.reused)
