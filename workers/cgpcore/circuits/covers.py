"""Sums of products: irredundant ones (ISOP), and their factoring. A product is a tuple of literals."""

from collections import Counter
from collections.abc import Sequence

from cgpcore.circuits.builder import Builder, TooLargeError

Cover = list[tuple[int, ...]]


def isop(on: int, upper: int, signals: Sequence[int], most: int) -> Cover:
    """Of a function between `on` and `upper`, on the full table of these literals (Minato and Morreale's method)."""
    cover: Cover = []

    def extend(on: int, upper: int, level: int, product: tuple[int, ...]) -> int:
        """Add products below this one. Returns the rows that they cover."""
        if on == 0:
            return 0
        if upper.bit_count() == 2**level:
            cover.append(product)
            if len(cover) > most:
                raise TooLargeError
            return upper
        half, signal = 2 ** (level - 1), signals[level - 1]
        mask = (1 << half) - 1
        low_on, low_upper, high_on, high_upper = on & mask, upper & mask, on >> half, upper >> half
        low = extend(low_on & ~high_upper, low_upper, level - 1, (*product, signal ^ 1))
        high = extend(high_on & ~low_upper, high_upper, level - 1, (*product, signal))
        either = extend(low_on & ~low | high_on & ~high, low_upper & high_upper, level - 1, product)
        return low | either | (high | either) << half

    extend(on, upper, len(signals), ())
    return cover


def shorter_cover(on: int, care: int, signals: Sequence[int], most: int) -> tuple[Cover, int]:
    """Of the function, or with a 1 of its complement."""
    free, found = (2**2 ** len(signals) - 1) & ~care, None
    for sign, rows in enumerate((on, care & ~on)):
        try:
            found = isop(rows, rows | free, signals, len(found[0]) - 1 if found else most), sign
        except TooLargeError:
            continue
    if found is None:
        raise TooLargeError
    return found


def flat(builder: Builder, cover: Cover) -> int:
    """With the least depth."""
    return builder.any_of([builder.all_of(product) for product in cover])


def factored(builder: Builder, cover: Cover) -> int:
    """With few gates: the most frequent literal is taken out of the products that have it, again and again."""
    terms = []
    while len(cover) > 1 and all(cover):
        [(literal, count)] = Counter(literal for product in cover for literal in product).most_common(1)
        if count == 1:
            break
        having = [tuple(each for each in product if each != literal) for product in cover if literal in product]
        terms.append(builder.and_(literal, factored(builder, having)))
        cover = [product for product in cover if literal not in product]
    return builder.any_of([*terms, flat(builder, cover)])
