import numpy as np
import pytest

import naive
from cgpcore.catalogue import BUILT_IN
from cgpcore.runs.settings import SettingError
from cgplab.problems.families import bits
from cgplab.problems.problem import built_in_problem
from own_problems import BITS, NUMBERS
from searches import ALL_GATES, checked, finish, noisy_dataset, random_table, start

TABLE, DATA = random_table(0, 100)[0], noisy_dataset()
SMALL = {"es": {}, "ga": {}, "cgp-gomea": {"population": 50}, "cgp-classic": {"population": 50}, "cgp-anneal": {}}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("cgp-gomea", {"population": "auto", "rows": 4, "columns": 5}),
        ("gp-gomea", {"population": "auto", "height": 3}),
        ("cgp-anneal", {"nodes": 30, "cycle": 5000}),
        *(("ga", {"crossover": name, "nodes": 30, "population": 8, "offspring": 8}) for name in BUILT_IN.crossovers),
    ],
)
def test_every_kind_finds_a_circuit(kind, settings):
    outcome = finish(built_in_problem("add2").task, kind, 0, {"evaluations": 10**7}, functions=ALL_GATES, **settings)
    numbers = np.arange(16)
    assert outcome["stop_reason"] == "solved"
    assert (naive.circuit_outputs(outcome["expression"], bits(numbers, 4)) == bits(numbers % 4 + numbers // 4, 3)).all()


@pytest.mark.parametrize(("selection", "offspring"), [("plus", 3), ("comma", 9), ("tournament", 3), ("tournament", 9)])
def test_who_survives_a_generation(selection, offspring):
    run = start(TABLE, "ga", population=6, offspring=offspring, selection=selection, crossover="uniform")
    losses = run.search.candidates.loss
    for generation in range(1, 21):
        old, run.search.counts.max_iterations = sorted(losses[offspring:]), generation
        run.advance()
        young = sorted(losses[:offspring])
        expected = {"plus": sorted(old + young), "comma": young, "tournament": young[:5] + old}[selection]
        assert generation == 1 or losses[offspring:].tolist() == expected[:6]


@pytest.mark.parametrize("kind", SMALL)
@pytest.mark.parametrize(
    ("task", "settings"),
    [(TABLE, {}), (BITS, {}), (DATA, {"constants": True, "max_length": 12}), (NUMBERS, {"constants": True})],
)
def test_a_search_starts_from_a_stored_expression(kind, task, settings):
    found = finish(task, budget={"evaluations": 300}, nodes=8, **settings)
    again = finish(task, kind, 0, {"evaluations": 1}, start=found["expression"], **SMALL[kind], **settings)
    assert again["loss"] == pytest.approx(found["loss"])


@pytest.mark.parametrize(
    ("task", "kind", "settings", "message"),
    [
        (TABLE, "es", {"start": "y0 = x0"}, "start: it has 1 outputs, and the problem 3"),
        (TABLE, "es", {"start": "y0 = x0 ^ x1\ny1 = x0\ny2 = x0"}, "start: it uses xor, which is not among"),
        (DATA, "es", {"start": "x0 + x1 * x2", "nodes": 1}, "start: it does not fit the genome"),
        (DATA, "es", {"start": "x0 + 2.5"}, "start: it has 1 constants; give constants: true"),
        (DATA, "es", {"start": "import os"}, "start: 'import os' is not allowed"),
        (DATA, "cgp-anneal", {"start": "x0 + x1 * x2", "max_length": 4}, "start: its length is 6"),
        (DATA, "es", {"record": ["active_node"]}, "record: .*did you mean 'active_nodes'"),
        (TABLE, "es", {"levels_back": 2, "reorder": "end"}, "levels_back: reordering"),
        (TABLE, "es", {"mutation": "semantic", "functions": ["mux"]}, "functions: semantic mutation takes only"),
        (DATA, "es", {"mutation": "semantic"}, "mutation: 'semantic' is unknown"),
        (TABLE, "ga", {"selection": "comma", "offspring": 3}, "offspring: comma selection needs at least"),
        (TABLE, "ga", {"levels_back": 2, "crossover": "subgraph"}, "levels_back: subgraph crossover"),
        (TABLE, "gp-gomea", {"height": 9, "functions": ["mux"]}, "height: gives trees of"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(task, kind, settings, message):
    with pytest.raises(SettingError, match=f"^{message}"):
        checked(task, kind, **settings)


def test_a_value_that_the_problem_does_not_return_cannot_be_recorded():
    with pytest.raises(ValueError, match="record: 'eror' is unknown; did you mean 'error'"):
        finish(BITS, budget={"iterations": 10**9}, record=["eror"])


@pytest.mark.parametrize("kind", SMALL)
def test_recording_follows_a_run_and_does_not_change_it(kind):
    budget, settings = {"evaluations": 2000}, SMALL[kind]
    plain, recorded = (finish(BITS, kind, 0, budget, record=names, **settings) for names in ([], ["error", "depth"]))
    history = recorded["extra"]["history"]
    assert recorded["genome"] == plain["genome"]
    assert (np.diff(history["evaluations"]) >= 0).all()
    assert (history["evaluations"][-1], history["error"][-1]) == (2000, plain["extra"]["error"])
    assert len(history["depth"]) == len(history["iterations"]) < 45
