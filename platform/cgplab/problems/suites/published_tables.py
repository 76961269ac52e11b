"""Suites that are downloaded: La Cava's Strogatz systems, and the tables of PMLB (Romano et al., 2021)."""

from difflib import get_close_matches

from cgpcore.expressions.written import WrittenFormula
from cgpcore.runs.settings import nearest
from cgpcore.tasks.dataset import Dataset
from cgpcore.tasks.sampling import KnownFormula
from cgplab.errors import InputError
from cgplab.problems.datasets import read_dataset
from cgplab.problems.downloads import downloaded
from cgplab.problems.suites.listings import listed
from cgplab.readers.tables.options import TableOptions

PMLB_PREFIX = "pmlb_"

_STROGATZ = "lacava/ode-strogatz/9e24b3ab8594cf4d32af27f09b5d800fd6b7130b"
_PMLB_COMMITS = {"2020": "b7c16db7b98464782a404d75ecb305fc01922b95", "2025": "7c1f4bdc00136dc2e55c87fa6b8ba6e8af6d1a68"}
"""A table comes from the first of these that has it. By the second, PMLB had moved its tables into Git LFS."""
_AS_PUBLISHED = TableOptions(missing=("none",))
"""Results on a benchmark are compared with others', who took every number in it for a value."""


def strogatz_task(name: str) -> KnownFormula:
    line, file = listed("strogatz")[name], f"d_{name.removeprefix('strogatz_')}.txt"
    table = read_dataset(downloaded(name, file, f"{_STROGATZ}/{file}", line["sha256"]), TableOptions(target="label"))
    formula = WrittenFormula(line["formula"]).stored(table.features)
    return KnownFormula(table.rows, table.features, table.target, formula=formula)


def pmlb_task(name: str) -> Dataset:
    """Any of PMLB's tables. One without a checksum is pinned by its commit alone."""
    tables, given = listed("pmlb") | listed("pmlb_others"), name.removeprefix(PMLB_PREFIX)
    if (table := next((each for each in tables if each.casefold() == given.casefold()), None)) is None:
        closest = get_close_matches(given, tables, cutoff=0)
        raise InputError(f"PMLB has no table {given!r}; {nearest(given, closest)}")
    file, year = f"{table}.tsv.gz", tables[table].get("year", "2020")
    place = f"EpistasisLab/pmlb/{_PMLB_COMMITS[year]}/datasets/{table}/{file}"
    path = downloaded(name, file, place, tables[table]["sha256"] or None, is_in_lfs=year != "2020")
    return read_dataset(path, _AS_PUBLISHED, is_benchmark=True)
