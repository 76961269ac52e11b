"""Someone else's results run, import and read nothing of their choice unasked."""

import json
import sys
import zipfile

import pytest

from cgplab.errors import InputError
from cgplab.sharing.consent import stored_experiment
from cgplab.store.sources import SourceFile, write_sources
from commands import command, write_config
from reporting.synthetic import cell, write

CONFIG = {"seeds": 1, "budget": {"seconds": 1}, "problems": ["parity3"], "algorithms": [{"kind": "es"}]}
XOR = ".i 2\n.o 1\n00 0\n01 1\n10 1\n11 0\n.e\n"


def results_with(tmp_path, **changes):
    folder = write(tmp_path / "study", {cell("a"): []})
    folder.config.write_text(json.dumps(CONFIG | changes))
    return folder


@pytest.mark.parametrize(
    ("changes", "wish"),
    [
        ({"plugins": "p.py"}, "run the plug-in 'p.py'"),
        ({"algorithms": [{"kind": "sklearn", "estimator": "this.X"}]}, "import the module 'this'"),
        ({"algorithms": {"kind": "SKLEARN", "estimator": "this:X"}}, "import the module 'this'"),
        ({"problems": [{"gymnasium": "this:Env-v0"}]}, "import the module 'this'"),
        ({"problems": [{"file": "../private.csv"}]}, "lies outside"),
        ({"problems": [{"file": "**/../*.csv"}]}, "lies outside"),
        ({"problems": [{"file": "t.csv", "test_file": "~/private.csv"}]}, "lies outside"),
        ({"report": {"baselines": ["/data/private.csv"]}}, "lies outside"),
    ],
)
def test_what_a_config_chooses_is_named_and_not_done(tmp_path, changes, wish):
    with pytest.raises(InputError, match=f"(?s){wish}.*--run-plugins"):
        stored_experiment(results_with(tmp_path, **changes), has_consent=False)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    "line", ['`include "PRIVATE"', '$readmemh("PRIVATE", m);', "$readmemb(NAME, m);", '`include "../x.vh"']
)
def test_verilog_that_may_read_a_file_elsewhere_needs_consent(tmp_path, line):
    folder = results_with(tmp_path, problems=[{"file": "*.v"}])
    (tmp_path / "private.txt").write_text("1")
    (folder.path / "top.v").write_text('`include "inner.vh"')
    (folder.path / "inner.vh").write_text(line.replace("PRIVATE", str(tmp_path / "private.txt")))
    with pytest.raises(InputError, match="--run-plugins"):
        stored_experiment(folder, has_consent=False)


def test_a_file_elsewhere_is_read_with_consent_or_if_the_folder_has_its_checksum(tmp_path):
    (table := tmp_path / "xor.pla").write_text(XOR)
    folder = results_with(tmp_path, problems=[{"file": str(table)}])
    assert stored_experiment(folder, has_consent=True).problems[0].name == "xor"
    write_sources(folder, [SourceFile.at(table)])
    assert stored_experiment(folder, has_consent=False).problems[0].name == "xor"
    table.write_text(XOR + "# Something private.\n")
    with pytest.raises(InputError, match="lies outside"):
        stored_experiment(folder, has_consent=False)


@pytest.mark.system
def test_no_command_imports_from_the_unpacked_bundle_in_which_it_starts(tmp_path):
    unpacked, marker = tmp_path / "unpacked", tmp_path / "ran"
    command("run", write_config(tmp_path, seeds=2), "--workers", 1, "--mlflow", "off", cwd=tmp_path)
    command("bundle", "results/trial", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "trial.zip") as archive:
        archive.extractall(unpacked)
    for module in ("numba", "cgpcore", "pyarrow", "mlflow", "ray", "typer", "matplotlib", "sitecustomize"):
        (unpacked / f"{module}.py").write_text(f"open({str(marker)!r}, 'a').write(__name__)")
    assert "2 of 2 reruns agree" in command("verify", "trial", "--workers", 1, cwd=unpacked)
    command("run", "trial/experiment.yaml", "--workers", 1, cwd=unpacked)
    assert not marker.exists()
