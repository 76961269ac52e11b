"""Circuits of cells and LUTs, which ABC proves and measures."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cgplab
from cgpcore.catalogue import BUILT_IN
from cgpcore.circuits.cells import MOST_PINS, Technology
from cgpcore.circuits.mapped import PINS, TARGET
from cgpcore.runs.run import Budget, Run
from cgpcore.searches.drift.annealer import Cooling
from cgpcore.searches.drift.mapped.annealer import Annealer
from cgpcore.searches.drift.mapped.costs import cost_model
from cgpcore.searches.drift.mapped.lut_mapping import as_luts
from cgpcore.searches.drift.mapped.timing import Surroundings, measured, network_of
from cgpcore.searches.drift.mapped.window import Window
from cgpcore.searches.drift.sample import every_row, random_rows
from cgplab.errors import InputError
from cgplab.experiment.entry import Entry
from cgplab.fitting.fit import fit, fit_by, method_for
from cgplab.hardware.abc import run_abc
from cgplab.models.export.formats import Format, exported
from cgplab.models.model import read_resumable, solution_of, to_json
from cgplab.problems.problem import built_in_problem, file_problem
from cgplab.readers.tables.options import TableOptions
from small_library import naive_delay, naive_outputs, write_library

BUDGET = Budget(evaluations=25_000)
DESIGN = """module unit(input [{0}:0] a, b, input s, output [{0}:0] y, output less, same, again, zero, through);
assign y = s ? a + b : a & ~b; assign less = a < b; assign same = a == b;
assign again = less; assign zero = 0; assign through = s; endmodule"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("hardware")
    write_library(folder / "cells.lib")
    for name, top_bit in (("narrow", 4), ("wide", 11)):
        (folder / f"{name}.v").write_text(DESIGN.format(top_bit))
        script = f"read_verilog {name}.v; synth -noabc; aigmap; write_aiger -symbols {name}.aig"
        subprocess.run([program("yosys"), "-q", "-p", script], cwd=folder, check=True)
    return folder


def problem(folder, name="narrow"):
    return file_problem(folder / f"{name}.aig", TableOptions())


def cell_of(folder, name="narrow", **settings):
    return Entry(problem(folder, name), "drift", BUILT_IN.kinds["drift", "netlist"], settings, {}, {}).cell({}, [0])


def by_abc(folder, name, record, form=Format.BLIF, entry=None):
    """The size and the time of an export that ABC has proved."""
    file = "found.v" if form == Format.VERILOG else "found.blif"
    (folder / file).write_text(exported(form, *solution_of(record, entry=entry)) + "\n")
    is_lut = "luts" in json.loads(record["extra"])
    reading = f"read {file}" if is_lut else f"read_lib cells.lib; read -m {file}"
    [printed] = run_abc(folder, f"{reading}; {'print_stats' if is_lut else 'topo; stime'}; strash; cec {name}.aig")
    assert "Networks are equivalent" in printed
    pattern = r"nd = *(\d+).*lev = *(\d+)" if is_lut else r"Area = *([\d.]+).*Delay = *([\d.]+)"
    return tuple(map(float, re.search(pattern, printed).groups()))


def first_mapping(folder, is_lut):
    target = cell_of(folder, **({"lut": 5} if is_lut else {"liberty": str(folder / "cells.lib")})).settings[TARGET]
    return target.technology, cost_model(target.technology), target.starts[0]


def table_of(circuit):
    return [naive_outputs(circuit, row) for row in range(2**circuit.inputs)]


@pytest.mark.parametrize("is_lut", [False, True])
@pytest.mark.parametrize("has_all_rows", [False, True])
def test_hot_moves_keep_the_function_and_the_timing_is_the_naive_one(folder, is_lut, has_all_rows):
    technology, costs, circuit = first_mapping(folder, is_lut)
    around = Surroundings.of_whole(circuit, 0.9 * measured(circuit, costs).delay)
    rows = every_row(circuit.inputs) if has_all_rows else random_rows(circuit.inputs, 2)
    if not has_all_rows:
        rows.inputs[:] = 0  # So all that the moves may rely on has to come from counterexamples.
    annealer = Annealer(costs, np.array([1], np.uint64), SimpleNamespace(delay_price=1.0, pin_price=0.1))
    found = annealer.run(circuit, rows, around, Cooling(5000, 0.4, 0.4))
    assert found.last.nodes.tobytes() != circuit.nodes.tobytes()
    assert rows.inputs.any()
    for each in (found.best, found.last):
        assert table_of(each) == table_of(circuit)
        assert is_lut or measured(each, costs).delay == pytest.approx(naive_delay(each, technology))


@pytest.mark.parametrize("is_lut", [False, True])
def test_a_window_has_its_size_and_can_be_put_back_with_no_path_out_and_in_again(folder, is_lut):
    _, costs, circuit = first_mapping(folder, is_lut)
    network, rng = network_of(circuit, costs, Surroundings.of_whole(circuit, 1e6)), np.array([2], np.uint64)
    for size in range(1, len(circuit), 2):
        window = Window(network, rng, size, float(size % 5))
        whole = window.replaced(window.circuit)
        assert len(window.circuit) == size or len(window.circuit) <= 1  # A constant has no neighbours.
        assert (whole.nodes[:, :MOST_PINS].max(axis=1) < whole.first_cell + np.arange(len(whole))).all()
        assert all(naive_outputs(whole, row) == naive_outputs(circuit, row) for row in range(0, 2**11, 29))


@pytest.mark.parametrize("pins", [3, 6])
def test_gates_become_fewer_luts_with_the_same_function(folder, pins):
    gates = problem(folder).task.circuit
    luts = measured(as_luts(gates, pins), cost_model(Technology.of_luts(pins))).circuit
    assert table_of(luts) == table_of(first_mapping(folder, True)[2])
    assert luts.nodes[:, PINS].max() == pins
    assert len(luts) < 2 * len(gates) / pins


@pytest.mark.parametrize("name", ["narrow", "wide"])
def test_cells_are_smaller_and_no_slower_than_abcs_and_have_its_figures(folder, name):
    record = fit(problem(folder, name), BUDGET, liberty=folder / "cells.lib", dont_use=["oai*"])
    extra = json.loads(record["extra"])
    assert extra["area"] < extra["first_mapping"]["area"]
    assert extra["delay"] <= extra["first_mapping"]["delay"]
    assert "oai21" not in extra["mapping"]["cells"]
    for form in (Format.BLIF, Format.VERILOG):
        assert by_abc(folder, name, record, form) == pytest.approx((extra["area"], extra["delay"]), rel=1e-3)


@pytest.mark.parametrize(("name", "inputs"), [("narrow", 3), ("narrow", 6), ("wide", 4)])
def test_luts_are_fewer_and_no_deeper_than_abcs(folder, name, inputs):
    record = fit(problem(folder, name), BUDGET, lut=inputs)
    extra = json.loads(record["extra"])
    assert extra["luts"] < extra["first_mapping"]["luts"]
    assert extra["depth"] <= extra["first_mapping"]["depth"]
    assert max(map(len, extra["mapping"]["nodes"])) <= 1 + inputs
    assert by_abc(folder, name, record)[0] == extra["luts"] + 3  # ABC counts the two wires and the constant.
    by_abc(folder, name, record, Format.VERILOG)


def test_a_front_trades_area_for_delay_and_each_entry_exports(folder):
    record = fit(problem(folder), BUDGET, liberty=folder / "cells.lib", objective="front")
    front = [(each["area"], each["delay"]) for each in json.loads(record["extra"])["front"]]
    assert len(front) > 2
    assert front == sorted(front, reverse=True) == sorted(front, key=lambda each: each[1])
    assert by_abc(folder, "narrow", record, entry=0) == pytest.approx(front[0], rel=1e-3)


def test_the_objective_delay_beats_every_mapping_of_abc(folder):
    target = cell_of(folder, liberty=str(folder / "cells.lib")).settings[TARGET]
    record = fit(problem(folder), BUDGET, liberty=folder / "cells.lib", objective="delay")
    assert json.loads(record["extra"])["delay"] < min(naive_delay(each, target.technology) for each in target.starts)


def test_a_bound_that_is_missed_is_told(folder):
    method = method_for(given := problem(folder), {"liberty": folder / "cells.lib", "max_delay": "1"})
    record = fit_by(method, given, Budget(evaluations=1000), 0, 1)
    assert method.has_missed_its_goal(record)
    assert "Too slow" in method.summary(record)


def test_a_large_circuit_is_improved_in_windows(folder, monkeypatch):
    monkeypatch.setattr("cgpcore.searches.drift.mapped.episodes.LARGE", 20)
    record = fit(problem(folder, "wide"), BUDGET, liberty=folder / "cells.lib")
    (area, delay), first = by_abc(folder, "wide", record), json.loads(record["extra"])["first_mapping"]
    assert area < 0.99 * first["area"]
    assert delay <= 1.001 * first["delay"]


def test_an_approximate_table_takes_less_area(folder):
    options = {"liberty": folder / "cells.lib", "max_delay": "none"}
    exact, rough = (
        json.loads(fit(built_in_problem("multiply3"), Budget(evaluations=400_000), **options, **bound)["extra"])
        for bound in ({}, {"max_error": 7})
    )
    assert 0 < rough["worst_error"] <= 7
    assert rough["area"] < 0.8 * exact["area"]


def test_a_checkpoint_changes_nothing(folder):
    settings, task = cell_of(folder, "wide", liberty=str(folder / "cells.lib")).settings, problem(folder, "wide").task
    start, budget = BUILT_IN.kinds["drift", "netlist"].start, Budget(evaluations=90_000)
    whole = Run(start(task, settings, 0, BUILT_IN), budget)
    while whole.search.counts.evaluations < 60_000:
        whole.advance(0)
    saved = {name: array.copy() for name, array in whole.checkpoint().items()}
    resumed = Run(start(task, settings, 0, BUILT_IN), budget, saved)
    whole.advance()
    resumed.advance()
    assert resumed.search.solution() == whole.search.solution()


def test_resuming_starts_from_the_models_cells(folder):
    first = fit(given := problem(folder), BUDGET, liberty=folder / "cells.lib")
    (folder / "model.json").write_text(to_json(first))
    second = fit_by(method_for(given, {}, read_resumable(folder / "model.json")), given, Budget(evaluations=1), 0, 1)
    assert json.loads(second["extra"])["area"] <= json.loads(first["extra"])["area"]


def test_the_content_of_a_library_makes_the_id_and_not_its_path(folder):
    copy, other = shutil.copy(folder / "cells.lib", folder / "copy.lib"), folder / "other.lib"
    other.write_text(copy.read_text().replace("area : 8", "area : 9"))
    first, same, different = (cell_of(folder, liberty=str(each)) for each in (folder / "cells.lib", copy, other))
    assert first.identity == same.identity != different.identity
    assert first.params == same.params


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"liberty": "cells.lib", "dont_use": ["inv*"]}, "--dont-use: must leave an inverter"),
        ({"liberty": "narrow.v"}, "--liberty: .*is no Liberty file"),
        ({"liberty": "missing.lib"}, "--liberty: .*No such file"),
        ({"liberty": "cells.lib", "lut": 4}, "give only one"),
        ({"liberty": "cells.lib", "max_depth": 3}, "bound the delay"),
        ({"lut": 7}, "--lut: expected"),
        ({"max_delay": "300"}, "--max-delay: "),
        ({"objective": "delay"}, "needs `liberty` or `lut`"),
    ],
)
def test_what_cannot_be_done_is_refused(folder, monkeypatch, options, message):
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match=message):
        fit(problem(folder), BUDGET, **options)


def command(*words, cwd):
    done = subprocess.run(
        [sys.executable, "-m", "cgplab", *words], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.system
def test_an_experiment_is_tuned_by_area_and_its_bundle_needs_no_library(folder, tmp_path):
    for name in ("cells.lib", "narrow.aig"):
        shutil.copy(folder / name, tmp_path)
    (tmp_path / "cells.yaml").write_text(
        "seeds: 2\nbudget: {evaluations: 3000}\nproblems: [{file: narrow.aig}]\ntuning: {grid_seeds: 1}\n"
        "algorithms: [{kind: drift, liberty: cells.lib, temperature: {grid: [0.2, 0.4]}}]\n"
    )
    assert "area" in command("tune", "cells.yaml", "--workers", "1", cwd=tmp_path).lower()
    command("bundle", "results/cells", cwd=tmp_path)
    (tmp_path / "cells.lib").unlink()
    run_id = cgplab.load(tmp_path / "results" / "cells")["run_id"].iloc[0]
    assert ".gate " in command("export", "results/cells", run_id, "--format", "blif", cwd=tmp_path)
    command("verify", next(tmp_path.glob("*.zip")).name, "--workers", "1", cwd=tmp_path)


@pytest.mark.system
@pytest.mark.parametrize(
    ("target", "told"), [("-liberty cells.lib", "cgplab: area"), ("-lut 4", "cgplab: LUTs"), ("", "own result is kept")]
)
def test_yosys_runs_cgplab_in_abcs_place(folder, program, monkeypatch, target, told):
    wrapper = Path(folder / "cgplab-abc")
    wrapper.write_text(f"#!{sys.executable}\nfrom cgplab.hardware.yosys_flow import main\nraise SystemExit(main())\n")
    wrapper.chmod(0o755)
    monkeypatch.setenv("CGPLAB_SECONDS", "1")
    script = (
        f"read_verilog narrow.v; synth -noabc; design -save given; abc -exe {wrapper} {target}; "
        "read_liberty cells.lib; flatten; design -copy-from given -as given unit; "
        "miter -equiv -flatten given unit miter; sat -verify -prove trigger 0 miter"
    )
    done = subprocess.run([program("yosys"), "-p", script], cwd=folder, capture_output=True, text=True, check=True)
    assert told in done.stdout
