import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cgplab
from cgplab.errors import InputError
from cgplab.experiment.document import read_document
from cgplab.reporting.results import read_results
from cgplab.sharing.archive import opened
from cgplab.sharing.bundling import bundle
from cgplab.store.schema import SCHEMA
from cgplab.store.sources import SourceFile, keep_sources
from reporting.synthetic import cell, write

RELEASED = Path(__file__).parents[1] / "store" / "format1" / "results"
RUN = cell("a").run_ids([0])[0]
PLUGIN = "raise SystemExit('a report must not run this')\n"
TABLE = "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(3, 13))


@pytest.fixture
def folder(tmp_path):
    """An experiment with a table, and a plug-in that names a file one folder up."""
    table, plugin, weights = tmp_path / "data" / "t.csv", tmp_path / "code" / "mine.py", tmp_path / "weights.txt"
    for path, text in {table: TABLE, plugin: "edited since", weights: "3"}.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    stored = write(tmp_path / "results" / "study", {cell("a"): []})
    stored.config.write_text(json.dumps({"problems": [{"file": str(table)}], "plugins": [str(plugin)]}))
    keep_sources(stored, {plugin: PLUGIN}, [SourceFile.at(table), SourceFile.at(weights, needed_by=plugin)])
    error = f"Traceback:\n  File \"{plugin}\"\nOSError: cannot open '{tmp_path}/My Data/w.txt' at 1/2"
    stored.write_failures({RUN: {"problem": "parity3", "label": "a", "seed": 0, "error": error}})
    return stored


def test_a_bundle_holds_the_files_as_they_were_run_and_no_absolute_path(folder, tmp_path):
    archive = bundle(folder.path, tmp_path)
    with zipfile.ZipFile(archive) as members:
        assert not [name for name in members.namelist() if str(tmp_path.parent).encode() in members.read(name)]
    with opened(archive) as unpacked:
        config = read_document(unpacked.config)
        plugin = unpacked.path / config["plugins"][0]
        assert (unpacked.path / config["problems"][0]["file"]).read_text() == TABLE
        assert (plugin.read_text(), (plugin.parent / "../weights.txt").read_text()) == (PLUGIN, "3")
        assert unpacked.failures()[RUN]["error"] == "OSError: cannot open 'w.txt' at 1/2"


def test_a_bundle_is_reported_without_running_its_code(folder, tmp_path):
    page = cgplab.report(bundle(folder.path, tmp_path / "paper.zip"))
    assert page == tmp_path / "paper-report" / "index.html"
    assert "inputs/1/t.csv" in page.read_text()


def test_an_unpacked_bundle_can_be_bundled_again(folder, tmp_path):
    with opened(bundle(folder.path, tmp_path)) as unpacked, opened(bundle(unpacked.path, tmp_path / "2.zip")) as again:
        assert again.config.read_text() == unpacked.config.read_text()


def test_a_released_folder_of_tuning_is_bundled_with_its_winners_runs(tmp_path):
    with opened(bundle(RELEASED / "study", tmp_path)) as unpacked:
        assert sum(map(len, read_results(unpacked).settings)) == 9


@pytest.mark.parametrize(
    ("change", "message"), [(Path.unlink, "is gone"), (lambda p: p.write_text("9"), "has changed")]
)
def test_data_that_are_not_those_of_the_runs_are_refused(folder, tmp_path, change, message):
    change(tmp_path / "data" / "t.csv")
    with pytest.raises(InputError, match=f"t.csv: {message}"):
        bundle(folder.path, tmp_path)
    assert not (tmp_path / "study.zip").exists()


def test_a_config_cannot_bring_in_a_file_that_the_runs_never_read(folder, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    folder.config.write_text(json.dumps({"problems": [{"file": str(tmp_path / "private.txt")}]}))
    with pytest.raises(InputError, match=r"private\.txt, of which the folder has no checksum"):
        bundle(folder.path, tmp_path)


def test_a_bundle_replaces_only_a_bundle(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as photos:
        photos.writestr("holiday.txt", "keep me")
    for other in (tmp_path / "weights.txt", tmp_path / "study.zip"):
        before = other.read_bytes()
        with pytest.raises(InputError, match="is not a bundle"):
            bundle(folder.path, other)
        assert other.read_bytes() == before
    assert bundle(folder.path, bundle(folder.path, tmp_path / "mine.zip")).is_file()


def test_what_an_archive_expands_to_is_limited(folder, tmp_path):
    archive = bundle(folder.path, tmp_path)
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), pa.array(["x" * 2**20]))
    runs = pa.table({"expression": texts}, metadata=SCHEMA.metadata)
    with pq.ParquetWriter(tmp_path / "part.parquet", runs.schema, compression="zstd") as writer:
        writer.write_table(runs)
    with zipfile.ZipFile(archive, "a") as members:
        members.write(tmp_path / "part.parquet", "study/runs/part-000001.parquet")
    with pytest.raises(InputError, match=r"expands to 5,2\S+ bytes, and the limit"):
        cgplab.report(archive)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_BZIP2) as members:
        members.writestr("study/more.txt", "")
    with pytest.raises(InputError, match="another method than deflate"):
        cgplab.report(archive)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"../outside.txt": ""}, "lies outside the bundle"),
        ({"study/manifest.json": "{}"}, "was not written by `cgplab bundle`"),
        ({"bundle.json": '{"format_version": 1, "experiment": "../study"}'}, "is damaged"),
        ({"bundle.json": '{"format_version": 2, "experiment": "study"}'}, "upgrade cgplab"),
    ],
)
def test_an_archive_that_is_no_bundle_is_refused(tmp_path, members, message):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(InputError, match=message):
        cgplab.report(tmp_path / "other.zip")


def test_a_bundle_that_was_cut_short_is_refused(folder, tmp_path):
    archive = bundle(folder.path, tmp_path)
    archive.write_bytes(archive.read_bytes()[:-50])
    with pytest.raises(InputError, match="nor a whole bundle"):
        cgplab.report(archive)
