import pickle
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from cgpcore.expressions.parsing import parse
from cgplab.errors import InputError
from cgplab.execution.record import record_of
from cgplab.experiment.document import document_text
from cgplab.experiment.experiment import read_experiment
from searches import finish


def config_of(*problems, **entry):
    return {
        "seeds": 1,
        "budget": {"evaluations": 9},
        "problems": list(problems),
        "algorithms": [{"kind": "es", **entry}],
    }


def problems_of(*problems):
    return read_experiment(config_of(*problems)).problems


def task_of(formula, **more):
    return problems_of({"formula": formula, **more})[0].task


def test_each_seed_draws_its_own_rows_and_a_worker_draws_the_same():
    task = task_of("x**4 + x", sample={"range": [2, 3], "rows": 20})
    (train, test), (other, _) = task.split(1), task.split(2)
    assert (train.x.shape, test.x.shape) == ((20, 1), (1000, 1))
    assert not set(train.x[:, 0]) & {*other.x[:, 0], *test.x[:, 0]}
    for x, y in (train, test):
        assert 2 <= x.min() < x.max() <= 3
        np.testing.assert_allclose(y, x[:, 0] ** 4 + x[:, 0])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(task)).split(1)[0].y, train.y)  # noqa: S301


def test_a_grid_has_both_ends_an_exact_zero_and_a_step_for_each_variable():
    sample = {"range": {"v": [-0.3, 0.3], "unused": [1, 2]}, "step": {"v": 0.1, "unused": 0.5}}
    task = task_of("speed = 2*v", sample=sample, test={"step": 0.25})
    train, test = task.split(0)
    assert (task.features, task.target, len(train.y), len(test.y)) == (("v", "unused"), "speed", 21, 15)
    np.testing.assert_allclose(np.unique(train.x[:, 0]), [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3], atol=0)


def test_noise_is_a_share_of_the_root_mean_square_and_spares_the_inputs_and_the_test_rows():
    exact, noisy = (task_of("x + 10", sample={"rows": 20_000}, noise=noise).split(3) for noise in (0, 0.1))
    np.testing.assert_array_equal(exact[0].x, noisy[0].x)
    np.testing.assert_array_equal(exact[1].y, noisy[1].y)
    assert np.std(noisy[0].y - exact[0].y) == pytest.approx(0.1 * np.sqrt(100 + 1 / 3), rel=0.02)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2 + 2^-1", lambda x: 0.5 - x**2),
        (" y = SIN(2·π·x) − ln(e×x)\n", lambda x: np.sin(2 * np.pi * x) - 1 - np.log(x)),
        ("tan(x) + cot(x) + min(x, 1.5)", lambda x: 2 / np.sin(2 * x) + np.minimum(x, 1.5)),
        ("+".join(["x"] * 200), lambda x: 200 * x),
    ],
)
def test_a_formula_is_read_as_people_write_it(text, expected):
    x, y = task_of(text, sample={"range": [1, 1.5]}).split(0)[0]
    np.testing.assert_allclose(y, expected(x[:, 0]), atol=1e-12)


def test_the_spelling_does_not_decide_a_problems_identity_and_all_else_does():
    first, *others = (
        problems_of({"formula": "x**4 + x"} | more)[0].hash
        for more in (
            *({}, {"formula": "x^4+x", "name": "other", "sample": {"range": [-1.0, 1]}}),
            *({"formula": "x**4 - x"}, {"noise": 0.1}, {"sample": {"rows": 99}}, {"test": {"rows": 99}}),
        )
    )
    assert others[0] == first
    assert len(set(others)) == len(others)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"formula": "2x + 1"}, "formula: '2x \\+ 1' cannot be read"),
        ({"formula": "x.real"}, "is not allowed"),
        ({"formula": "[x for x in y]"}, "cannot be read"),
        ({"formula": "open('made', 'w')"}, "'open' is no function"),
        ({"formula": "sine(x)"}, "did you mean 'sin'"),
        ({"formula": "log(x, 2)"}, "takes one argument"),
        ({"formula": "0,5 * x"}, "decimals with a point"),
        ({"formula": "1e999 * x"}, "is not allowed"),
        ({"formula": "-" * 2000 + "x"}, "cannot be read|nested too deeply"),
        ({"formula": "pi"}, "has no variable"),
        ({"formula": "x - x"}, "nothing to find"),
        ({"formula": "1e200 * x"}, "beyond float64"),
        ({"formula": "log(x)"}, "not finite at x = -"),
        ({"formula": "1 / x", "test": {"step": 0.5}}, "not finite at x = 0;"),
        ({"formula": "x + y", "sample": {"range": {"x": [0, 1]}}}, "'y' has no range"),
        ({"formula": "x", "sample": {"range": [1, 0]}}, "sample.range: its low end"),
        ({"formula": "x", "sample": {"rows": 9, "step": 0.1}}, "not both"),
        ({"formula": "x", "sample": {"step": 5}}, "its grid has 1"),
        ({"formula": "x*y*z", "sample": {"step": 1e-200}}, "the limit is"),
        ({"formula": "x", "sample": {"row": 9}}, "did you mean 'rows'"),
        ({"formula": "x", "noise": -1}, "noise: expected"),
        ({"suite": "ngyuen"}, "did you mean 'nguyen'"),
        ({"suite": "pagie", "rows": 50}, "is not drawn at random"),
        ({"suite": "gbfs-mul", "noise": 0.1}, "has no known formula"),
        ("nguyen-13", "goes from nguyen-1 to nguyen-12"),
        ("kieijzer", "did you mean 'keijzer'"),
        ("gbfs-mul11", "beyond the limits"),
    ],
)
def test_a_mistake_is_named(entry, message):
    with pytest.raises(InputError, match=message):
        problems_of(entry)


@pytest.mark.parametrize(
    ("found", "is_recovered"),
    [
        ("0.0795774 * sin(x0)", True),
        ("pdiv(sin(x0) * x0, 12.566370614 * x0)", True),
        ("0.0796 * sin(x0) + 0.001", False),
        ("0.0795774715 * (x0 - x0**3 / 6 + x0**5 / 120 - x0**7 / 5040)", False),
    ],
)
def test_a_formula_is_recovered_if_it_holds_beyond_the_data(found, is_recovered):
    assert task_of("sin(x) / (4*pi)").is_recovered_by(parse(found, 1)) is is_recovered


def test_a_run_on_a_formula_records_that_it_found_it():
    experiment = read_experiment(config_of({"formula": "x**3 + x"}))
    task = experiment.problems[0].task
    outcome = finish(task, seed=1, budget={"evaluations": 10**5}, functions=["add", "mul"], nodes=20)
    assert '"recovered": true' in record_of(experiment.cells()[0], 1, task, outcome, datetime.now(UTC))["extra"]


def test_a_suite_expands_to_its_members_which_only_can_name_together():
    config = config_of("Koza", "nguyen_7", {"suite": "feynman-i.6.2a", "rows": 50, "noise": 0.01}, "gbfs-mul")
    config["algorithms"] = [
        {"kind": "es", "only": ["koza", "gbfs"]},
        {"kind": "ga", "only": ["nguyen", "feynman_I_6_2a", "gbfs-mul3"]},
    ]
    assert [(cell.problem, cell.kind) for cell in read_experiment(config).cells()] == [
        *((f"koza-{i}", "es") for i in (1, 2, 3)),
        *(("nguyen-7", "ga"), ("feynman_I_6_2a rows=50 noise=0.01", "ga")),
        *(("gbfs-mul3", "es"), ("gbfs-mul3", "ga"), ("gbfs-mul4", "es")),
    ]


def test_a_plug_ins_problem_wins_over_a_suite(tmp_path):
    (plugin := tmp_path / "own.py").write_text(
        "from cgpcore.plugin import problem\n"
        "@problem(inputs=1, outputs=1)\ndef koza(program, rng, settings):\n    return 0.0\n"
    )
    (found,) = read_experiment(config_of("koza") | {"plugins": [str(plugin)]}).problems
    assert found.task.family.startswith("custom")


def files_named(folder, pattern, *names, **more):
    for i, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f".i {i + 2}\n.o 1\n{'1' * (i + 2)} 1\n")
    (folder / "study.yaml").write_text(document_text(config_of({"file": pattern, **more})))
    experiment = read_experiment(folder / "study.yaml")
    assert [each.hash for each in read_experiment(experiment.document).problems] == [
        each.hash for each in experiment.problems
    ]
    return [problem.name for problem in experiment.problems]


def test_a_pattern_stands_for_its_files_in_natural_order(tmp_path):
    names = "add10.pla", "add2.pla", ".hidden.pla", "folder.pla/inner.pla"
    assert files_named(tmp_path / "runs [new]", "*.pla", *names) == ["add2", "add10"]
    assert files_named(tmp_path / "runs [new]", "add?.pla", name="mine") == ["mine add2"]


def test_files_with_one_stem_are_named_by_their_paths(tmp_path):
    assert files_named(tmp_path, "**/*.pla", "sets/a/x.pla", "sets/b/x.pla") == ["a/x.pla", "b/x.pla"]


def test_a_file_with_the_patterns_very_name_wins(tmp_path):
    assert files_named(tmp_path, "a[1].pla", "a[1].pla", "a1.pla") == ["a[1]"]


def test_a_pattern_without_a_file_or_with_one_test_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"file: no file matches .*\*\.csv"):
        files_named(tmp_path, "*.csv", "a.pla", "b.pla")
    with pytest.raises(InputError, match="matches 2 files"):
        files_named(tmp_path, "*.pla", test_file="a.pla")


def test_the_manuals_examples_are_valid(tmp_path):
    examples = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs" / "suites.md").read_text(), re.S)
    counts = []
    for text in examples:
        (tmp_path / "example.yaml").write_text(text)
        counts.append(len(read_experiment(tmp_path / "example.yaml").cells()))
    assert counts == [12, 2, 45]
