"""A bundle holds what its current runs need, and no more."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cgplab
from cgplab.execution.keeping import keep_sources_of
from cgplab.experiment.experiment import read_experiment
from cgplab.sharing.archive import opened
from cgplab.sharing.bundling import Additions, bundle
from cgplab.sharing.consent import stored_experiment
from cgplab.store.folder import Manifest
from cgplab.store.sources import keep_sources
from reporting.synthetic import boolean_runs, cell, write

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "secret_name": [f"Secret person {letter}" for letter in "abcdefghijklmnopqrstuvwx"],
        "secret_pay": RNG.integers(7_000_000, 8_000_000, 24),
        "Size, net": RNG.random(24).astype(np.float32),
        "site": ["north", "south", "east"] * 8,
        "sd": RNG.random(24) + 0.1,
        "grade": [1, 2] * 12,
        "y": np.where(np.arange(24) == 5, np.nan, RNG.normal(size=24)),
    }
)
WRITERS = {
    "t.csv": lambda path: path.write_text("# Secret title\n" + FRAME.to_csv(index=False)),
    "t.txt": lambda path: FRAME.to_csv(path, index=False, sep=";", decimal=","),
    "t.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False, sheet_name="secret sheet"),
    "t.parquet": FRAME.to_parquet,
}


def round_trip(tmp_path, problems, kind="cgp-laws", **config):
    """The text of a bundle of these problems, which must give the same experiment."""
    config |= {"seeds": 1, "budget": {"seconds": 1}, "problems": problems, "algorithms": [{"kind": kind}]}
    (tmp_path / "study.yaml").write_text(json.dumps(config))
    experiment, folder = read_experiment(tmp_path / "study.yaml"), write(tmp_path / "study", {})
    folder.config.write_text(json.dumps(experiment.document))
    folder.write_manifest(Manifest("study", experiment.cells(), experiment.report))
    keep_sources_of(experiment, folder)
    with opened(bundle(folder.path, tmp_path)) as unpacked:
        again = stored_experiment(unpacked, has_consent=False)
        assert [(each.name, each.hash) for each in again.problems] == [(p.name, p.hash) for p in experiment.problems]
        assert again.report == experiment.report
        return "".join(path.read_text() for path in unpacked.path.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("name", WRITERS)
def test_no_dropped_or_unused_column_is_packed_and_the_problems_stay_the_same(tmp_path, name):
    WRITERS[name](tmp_path / name)
    options = [
        {"drop": "secret_pay", "test_file": name},
        {"features": ["site", "size, net"], "sigma": "SD"},
        {"features": ["sd"], "target": "grade", "classify": True},
        {"features": ["sd"], "target": ["grade", "y"], "units": {"sd": "m", "y": "m", "secret_pay": "s"}},
    ]
    text = round_trip(tmp_path, [{"file": name, "name": f"p{i}"} | each for i, each in enumerate(options)])
    assert "secret" not in text
    assert str(FRAME.secret_pay[0]) not in text


def test_units_under_the_header_and_a_table_without_one_survive(tmp_path):
    rows = "".join(f"{x + 0.5},7654321,{3 * x}\n" for x in range(12))
    (tmp_path / "units.csv").write_text("x,secret,y\nm,s,m\n" + rows)
    (tmp_path / "bare.csv").write_text(rows)
    problems = [{"file": "units.csv", "units": "header", "drop": "secret"}, {"file": "bare.csv", "drop": "x1"}]
    assert "7654321" not in round_trip(tmp_path, problems)


def test_a_truth_table_and_other_programs_results_lose_what_is_not_used(tmp_path):
    (tmp_path / "t.csv").write_text("a,who,b,y\n0,secret,0,0\n0,secret,1,1\n1,secret,x,1\n")
    (tmp_path / "rival.csv").write_text("problem,label,seed,loss,by\nt,rival,0,0.125,secret\nsecret,rival,0,1,secret\n")
    problems = [{"file": "t.csv", "outputs": ["y"], "drop": ["who"]}]
    assert "secret" not in round_trip(tmp_path, problems, "es", report={"baselines": ["rival.csv"]})


def test_the_files_that_verilog_includes_come_along(tmp_path, program):
    program("yosys")
    (tmp_path / "gate.vh").write_text("`define GATE ^\n")
    (tmp_path / "old.vh").write_text("secret")
    module = "module top(input a, b, output y); assign y = a `GATE b; endmodule\n"
    (tmp_path / "top.v").write_text('// `include "old.vh"\n`include "gate.vh"\n' + module)
    assert "secret" not in round_trip(tmp_path, [{"file": "top.v"}], "drift")


@pytest.mark.parametrize("asked", [False, True])
def test_old_runs_old_plug_ins_and_hosts_are_packed_only_on_request(tmp_path, asked):
    kept, removed, plugin = cell("kept", seeds=2), cell("removed", seeds=2), tmp_path / "p.py"
    folder = write(tmp_path / "study", {each: boolean_runs(each, [5]) for each in (kept, removed)})
    folder.write_manifest(Manifest("study", [replace(kept, label="renamed")], {}))
    failure = {"problem": "parity3", "label": "x", "seed": 1, "error": "bench is down"}
    folder.write_failures({each.run_ids([1])[0]: failure for each in (kept, removed)})
    folder.config.write_text(json.dumps({"plugins": [str(plugin)]}))
    for text in ("TOKEN = 1", "# Deleted."):
        keep_sources(folder, {plugin: text}, [])
    listing = []
    archive = bundle(folder.path, tmp_path, Additions(old_runs=asked, hosts=asked), listing.append)
    with zipfile.ZipFile(archive) as members:
        assert [line.split()[2] for line in listing] == members.namelist()
        assert any(b"TOKEN" in members.read(name) for name in members.namelist()) == asked
    with opened(archive) as unpacked:
        runs, errors = cgplab.load(unpacked.path, all=True), [each["error"] for each in unpacked.failures().values()]
    assert (runs.label.tolist(), set(runs.host), errors) == (
        (["kept", "removed"], {"bench"}, ["bench is down"] * 2)
        if asked
        else (["renamed"], {"withheld"}, ["withheld is down"])
    )
