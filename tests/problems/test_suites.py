import gzip
import hashlib
import math
import threading
from contextlib import nullcontext
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from cgpcore.expressions.parsing import parse
from cgpcore.expressions.written import WrittenFormula
from cgpcore.tasks.sampling import TARGET_FUNCTIONS
from cgplab.errors import InputError
from cgplab.problems import downloads
from cgplab.problems.problem import built_in_problem, file_problem
from cgplab.problems.suites import names
from cgplab.problems.suites.listings import listed
from cgplab.readers.tables.options import TableOptions

ROWS = {
    "koza-1": (20, 1000),
    "nguyen-9": (100, 1000),
    "pagie-1": (676, 1000),
    "keijzer-1": (21, 2001),
    "keijzer-4": (201, 201),
    "keijzer-5": (1000, 10_000),
    "keijzer-6": (50, 120),
    "keijzer-12": (20, 361_201),
    "vladislavleva-1": (100, 2025),
    "vladislavleva-2": (100, 221),
    "vladislavleva-3": (600, 5083),
    "vladislavleva-4": (1024, 5000),
    "vladislavleva-5": (300, 2700),
    "vladislavleva-6": (30, 93_636),
    "vladislavleva-7": (300, 1000),
    "vladislavleva-8": (50, 1156),
}
SIZES = {"koza": 3, "nguyen": 12, "keijzer": 15, "pagie": 1, "vladislavleva": 8}
SIZES |= {"feynman": 119, "strogatz": 14, "pmlb": 122, "gbfs": 35}


def test_the_suites_have_their_published_sizes_and_every_member_is_found_by_its_name():
    assert {suite: len(names.members_named(suite)) for suite in SIZES} == SIZES
    for member in (member for members in names.suites().values() for member in members):
        assert names.members_named(member.upper()) == [member]


@pytest.mark.parametrize("name", ROWS)
def test_a_problem_has_as_many_points_as_its_paper(name):
    assert tuple(len(rows.y) for rows in names.task_of(name).split(5)) == ROWS[name]


def test_every_classic_problem_is_finite_on_all_its_points():
    for member in (member for suite in list(SIZES)[:5] for member in names.members_named(suite)):
        assert all(np.isfinite(rows.y).all() and rows.y.var() > 0 for rows in names.task_of(member).split(1)), member


@pytest.mark.parametrize(
    ("name", "point", "value"),
    [
        ("koza-3", [2], 36),
        ("nguyen-7", [1], 2 * math.log(2)),
        ("keijzer-5", [1, 2, 3], -2.5),
        ("keijzer-6", [4], 25 / 12),
        ("keijzer-6", [5000.5], sum(1 / i for i in range(1, 5001))),
        ("pagie-1", [1, 2], 1 / 2 + 16 / 17),
        ("vladislavleva-5", [2, 2, 3], -1.875),
        ("vladislavleva-8", [5, 1], 10 / 11),
    ],
)
def test_a_formula_has_the_value_worked_out_by_hand(name, point, value):
    assert names.task_of(name).true_values(np.array([point], float)) == pytest.approx(value, rel=1e-12)


def test_every_feynman_equation_has_the_values_that_python_gives_it():
    meanings = vars(np) | {"ln": np.log}
    for name, line in listed("feynman").items():
        task = names.task_of(name)
        expected = eval(line["formula"], meanings | dict(zip(task.features, task.rows.x.T, strict=True)))  # noqa: S307
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(task.rows.y, expected, rtol=1e-9, err_msg=name)


def test_one_member_can_be_fitted_as_a_fixed_table_and_a_suite_cannot():
    task = built_in_problem("Keijzer6").task
    assert (sorted(task.split(7)[0].x[:, 0]), len(task.split(7)[1].y)) == (list(range(1, 51)), 120)
    with pytest.raises(InputError, match="a suite of 15 problems; name one, such as keijzer-1"):
        built_in_problem("keijzer")


def rows_of(table):
    inputs, outputs = (
        np.unpackbits(words.T.copy().view(np.uint8), axis=1, bitorder="little")
        .T[: 2 ** len(table.input_names)]
        .tolist()
        for words in (table.inputs, table.outputs)
    )
    return dict(zip(map(tuple, inputs), outputs, strict=True))


def bits_of(number, width):
    return [number >> i & 1 for i in range(width)]


@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("add3", [*bits_of(5, 3), *bits_of(6, 3), 1], bits_of(12, 4)),
        ("add_sub3", [*bits_of(2, 3), *bits_of(5, 3), 1], bits_of(13, 4)),
        ("alu3", [*bits_of(3, 3), *bits_of(5, 3), *bits_of(6, 3)], [1, *bits_of(3, 4)]),
        ("alu3", [*bits_of(6, 3), *bits_of(5, 3), *bits_of(6, 3)], [1, *bits_of(7, 4)]),
        ("demux8", [1, *bits_of(6, 3)], bits_of(64, 8)),
        ("epar8", bits_of(7, 8), [1]),
        ("icomp3", [0, 1, 0], [1, 0, 0, 0, 1, 0, 0, 0, 1]),
        ("mcomp3", [*bits_of(4, 3), *bits_of(3, 3)], [0, 0, 1]),
        ("mul2", [*bits_of(3, 2), *bits_of(2, 2)], bits_of(6, 4)),
    ],
)
def test_a_boolean_family_has_the_row_worked_out_by_hand(name, inputs, outputs):
    assert rows_of(built_in_problem(f"gbfs-{name}").task)[tuple(inputs)] == outputs


@pytest.mark.parametrize("name", ["add3", "mul3"])
def test_a_boolean_table_is_the_published_one(shared, name):
    ours, published = (
        names.task_of(f"gbfs-{name}"),
        file_problem(shared / f"data/boolean/{name}.pla", TableOptions()).task,
    )
    assert (rows_of(ours), ours.input_names) == (rows_of(published), published.input_names)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder of a web server on loopback, from which the downloads then come."""
    (folder := tmp_path / "site").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(downloads, "LARGE_FILE_HOST", f"{downloads.HOST}/lfs")
        monkeypatch.setattr(downloads, "_PAUSES", (0, 0))
        monkeypatch.setenv("CGPLAB_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def publish(site, table, content):
    path = site / f"EpistasisLab/pmlb/b7c16db7b98464782a404d75ecb305fc01922b95/datasets/{table}/{table}.tsv.gz"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return path


@pytest.fixture
def small_table(monkeypatch):
    """The content of a table that is listed as PMLB's `iris`, of 2020, and as its `nikuradse_1`, of 2025."""
    content = gzip.compress(("target\ta\n" + "".join(f"{i * i}\t{i}\n" for i in range(12)) + "-999\t1\n").encode())
    for name in ("iris", "nikuradse_1"):
        monkeypatch.setitem(listed("pmlb_others")[name], "sha256", hashlib.sha256(content).hexdigest())
    return content


def test_a_pmlb_table_is_downloaded_once_and_read_as_published(site, small_table):
    path = publish(site, "iris", small_table)
    first = built_in_problem("pmlb_iris")
    path.unlink()
    assert first.task.rows.y[-2:].tolist() == [121, -999]
    assert built_in_problem("pmlb-Iris").hash == first.hash


def test_a_newer_pmlb_table_comes_from_git_lfs_and_an_unknown_one_from_nowhere(site, small_table):
    folder = site / "lfs/EpistasisLab/pmlb/7c1f4bdc00136dc2e55c87fa6b8ba6e8af6d1a68/datasets/nikuradse_1"
    folder.mkdir(parents=True)
    (folder / "nikuradse_1.tsv.gz").write_bytes(small_table)
    assert len(built_in_problem("pmlb_nikuradse_1").task.rows.y) == 13
    with pytest.raises(InputError, match="PMLB has no table 'irris'; did you mean 'iris'"):
        built_in_problem("pmlb_irris")


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (429, 3), (404, 1)])
def test_a_download_is_tried_again_unless_it_was_refused(site, small_table, monkeypatch, status, tries):
    publish(site, "iris", small_table)
    asked, serve = [], SimpleHTTPRequestHandler.do_GET

    def fail_twice(handler):
        asked.append(handler.path)
        return serve(handler) if len(asked) > 2 else handler.send_error(status)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", fail_twice)
    with pytest.raises(InputError, match="404") if status == 404 else nullcontext():
        built_in_problem("pmlb_iris")
    assert len(asked) == tries


def test_a_download_that_is_missing_or_altered_is_refused(site):
    publish(site, "1027_ESL", gzip.compress(b"target\ta\n"))
    for name, file in (("pmlb_1027_esl", "1027_ESL.tsv.gz"), ("strogatz_lv1", "d_lv1.txt")):
        with pytest.raises(InputError, match=f"could not be downloaded; save .*/{file} as"):
            built_in_problem(name)


def test_a_published_pmlb_table_passes_its_checksum(shared, site):
    publish(site, "1027_ESL", (shared / "data/pmlb/1027_ESL.tsv.gz").read_bytes())
    assert built_in_problem("pmlb_1027_ESL").task.rows.x.shape == (488, 4)


def test_the_strogatz_formulas_give_the_published_targets(shared):
    for name, line in listed("strogatz").items():
        table = np.loadtxt(shared / "data" / "strogatz" / f"{name}.csv", delimiter=",", skiprows=1)
        formula = parse(WrittenFormula(line["formula"]).stored(["x", "y"]), 2, TARGET_FUNCTIONS)
        np.testing.assert_allclose(formula.values(table[:, :2]), table[:, 2], rtol=1e-5, atol=1e-6, err_msg=name)
