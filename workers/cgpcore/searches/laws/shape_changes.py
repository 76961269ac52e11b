"""The changes to a sum of shapes that need no look at the rows."""

from collections.abc import Collection, Iterator

from cgpcore.formulas.algebra import ONE, multiply
from cgpcore.searches.laws.projection import Component, Components
from cgpcore.searches.laws.shapes import PlacedShape


def with_others(components: Components, number: int, *new: Component) -> Components:
    """With these, which may be none, in the place of one component."""
    return *components[:number], *new, *components[number + 1 :]


def times(first: Component, second: Component) -> Component:
    return Component(multiply(first.fixed, second.fixed), first.shapes + second.shapes)


def _halves(shape: PlacedShape) -> list[PlacedShape]:
    """Two narrower ones side by side, or a faster and a slower decay."""
    if shape.has_place:
        return [shape._replace(place=shape.place + side * shape.width / 2, width=0.7 * shape.width) for side in (-1, 1)]
    return [shape._replace(width=shape.width * factor) for factor in (0.5, 2)]


def _split(components: Components, number: int, names: Collection[str]) -> Iterator[Components]:
    fixed, (shape,) = components[number]
    if shape.family in ("peak", "step", "decay"):
        yield with_others(components, number, *(Component(fixed, (half,)) for half in _halves(shape)))
    if shape.family == "peak" and "logistic" in names:  # It may be a plateau between two steps.
        sides = [(shape.place + side * shape.width, side * shape.width / 3) for side in (-1, 1)]
        edges = tuple(shape._replace(name="logistic", place=place, width=width) for place, width in sides)
        yield with_others(components, number, Component(fixed, edges))
        falling = (edge._replace(width=abs(edge.width)) for edge in edges)
        yield with_others(components, number, *(Component(fixed, (edge,)) for edge in falling))


def exchanged(components: Components, names: Collection[str]) -> Iterator[Components]:
    """With a shape replaced by a relative, or a term's only shape by two."""
    for number, (fixed, shapes) in enumerate(components):
        for at, shape in enumerate(shapes):
            for other in shape.relatives(names):
                new = with_others(components, number, Component(fixed, (*shapes[:at], other, *shapes[at + 1 :])))
                yield new
                if {shape.name, other.name} <= {"logistic", "tanh"}:  # They differ by a constant.
                    yield tuple(each for each in new if each != Component())
        if len(shapes) == 1:
            yield from _split(components, number, names)


def uniform(components: Components, names: Collection[str]) -> Iterator[Components]:
    """With all peaks of one plain sort, as the lines of one spectrum mostly are."""

    def plain(each: Component, name: str) -> Component:
        peaks = [shape for shape in each.shapes if shape.family == "peak"]
        return Component(ONE, (peaks[0].on_feature()._replace(name=name),)) if peaks else each

    for name in ("gaussian", "lorentzian"):
        if name in names and (new := tuple(plain(each, name) for each in components)) != components:
            yield new


def reduced(components: Components) -> Iterator[Components]:
    """Without a term or a factor."""
    for number, (fixed, shapes) in enumerate(components):
        if len(components) > 1:
            yield with_others(components, number)
        if shapes and fixed != ONE:
            yield with_others(components, number, Component(ONE, shapes))
        for at in range(len(shapes)) if len(shapes) + (fixed != ONE) > 1 else ():
            for factor in (ONE, shapes[at].feature):  # A stretch of a shape may be as good as a line.
                others = shapes[:at] + shapes[at + 1 :]
                yield with_others(components, number, Component(multiply(fixed, factor), others))
