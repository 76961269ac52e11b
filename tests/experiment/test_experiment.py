import json
from pathlib import Path

import jsonschema
import pytest

from cgpcore.runs.settings import Setting, resolve
from cgplab import InputError
from cgplab.experiment.document import document_text, read_document
from cgplab.experiment.experiment import read_experiment
from cgplab.experiment.schema import json_schema

BASE = {"seeds": "3", "budget": "{iterations: 10}", "problems": "[parity3]", "algorithms": "[{label: a, kind: es}]"}
BOMB = "&a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefghij", "bcdefghijk", strict=True)
)
CONFIGS = sorted((Path(__file__).parents[2] / "configs").rglob("*.yaml"))


@pytest.fixture
def read(tmp_path):
    def experiment(overrides=(), **keys):
        (tmp_path / "x.yaml").write_text("".join(f"{key}: {value}\n" for key, value in (BASE | keys).items() if value))
        return read_experiment(tmp_path / "x.yaml", overrides)

    return experiment


def es(settings):
    return {"algorithms": f"[{{label: a, kind: es, {settings}}}]"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": "3"}, "seed: unknown key; did you mean 'seeds'"),
        ({"seeds": None}, "seeds: is required"),
        ({"seeds": "0"}, "seeds.count: expected a whole number from 1"),
        ({"seeds": "[1, 1]"}, "seeds: lists a seed twice"),
        ({"seeds": "[1000000000]"}, "up to 999,999,999"),
        ({"seeds": "6000000", "problems": "[parity3, parity4]"}, "12,000,000 runs, and the limit is 10,000,000"),
        ({"name": "../up"}, "cannot name a folder"),
        ({"budget": "{second: 1}"}, "budget.second: unknown key; did you mean 'seconds'"),
        ({"budget": "{seconds: .nan}"}, "budget.seconds: expected a number"),
        ({"budget": None}, r"algorithms\[0\].budget: is required"),
        ({"problems": "[multiply40]"}, r"problems\[0\]: multiply40 is beyond the limits"),
        ({"problems": "[parity3, Parity3]"}, "two problems are called"),
        ({"problems": "[{file: absent.pla}]"}, "absent.pla: No such file"),
        ({"algorithms": "[{knd: es}]"}, r"algorithms\[0\].knd: unknown key; did you mean 'kind'"),
        ({"algorithms": "[{kind: es}, {kind: es}]"}, "used twice"),
        (es("node: 5"), r"algorithms\[0\].node: unknown key; did you mean 'nodes'"),
        (es("nodes: 100001"), r"algorithms\[0\].nodes: expected a whole number from 1 up to 100,000"),
        (es("nodes: true"), "expected a whole number"),
        (es("nodes: 5, nodes: 6"), 'line 4: found duplicate key "nodes"'),
        (es("reorder: off"), "'off' is unknown; choose from none, original"),
        (es("mutation: point"), "rate: is required with mutation: point"),
        (es("rate: 0.1"), "rate: applies only with mutation: point"),
        (es("mutation: semantic, reorder: dag"), "dag works with single or point"),
        (es("nodes: {grid: {start: 1, stop: 1e12}}"), "more than the limit of 100,000 values"),
        (es("nodes: {grid: {start: 1, stop: 1000}}, offspring: {grid: {start: 1, stop: 1000}}"), "limit is 100,000"),
        (es("nodes: {int: [1, 9]}"), "is a range; use `cgplab tune`"),
        (es("nodes: {float: [1, 9]}"), "its range must be `int`"),
        (es("nodes: {int: [0, 9]}"), "from 1 up to"),
        (es("only: [party3]"), "did you mean 'parity3'"),
        ({"tuning": "{objective: test_r2}"}, "tuning.objective: 'test_r2' is unknown"),
        ({"report": "{labels: [b]}"}, "report.labels: 'b' is no label"),
        ({"a": BOMB}, "aliases expanded"),
        ({"a": "&a [*a]"}, "aliases expanded"),
        ({"a": "[" * 2000}, "nested too deeply"),
        ({"a": "!!python/object/apply:os.getcwd []"}, "line 5: could not determine a constructor"),
    ],
)
def test_bad_input_is_refused_with_the_file_and_the_key(read, keys, message):
    with pytest.raises(InputError, match=f"x.yaml: .*{message}"):
        read(**keys).cells()


def test_a_label_may_be_any_text_on_one_line(read):
    label = "<b>a_&% 👩\u200d🔬"
    assert read(algorithms=f"[{{label: '{label}', kind: es}}]").cells()[0].label == label


def test_grids_include_their_stop_and_skip_settings_that_do_not_apply(read):
    cells = read(**es("mutation: {grid: [single, point]}, rate: {grid: {start: 1e-1, stop: 0.3, step: 0.1}}")).cells()
    assert [cell.params.get("rate") for cell in cells] == [None, 0.1, 0.2, 0.3]


def test_spelling_and_stated_defaults_do_not_change_a_run_id(read):
    [plain] = read(**es("functions: [and, xor]"), budget="{seconds: 1000}").cells()
    [spelt] = read(
        **es("functions: [XOR, And], nodes: 1e2, reorder: None"), budget="{seconds: 1e3}", problems="PARITY3"
    ).cells()
    assert plain.run_ids([0]) == spelt.run_ids([0]) != plain.run_ids([1])


def test_a_new_setting_leaves_the_settings_that_make_a_run_id_alone():
    old = [Setting("nodes", 100)]
    assert resolve(old, {"nodes": 5})[1] == resolve([*old, Setting("novel", True)], {"nodes": 5})[1] == {"nodes": 5}


def test_set_reaches_keys_by_label_and_spares_aliases(read):
    algorithms = "[{label: a.1, kind: es, budget: &b {seconds: 1}}, {label: b, kind: es, budget: *b}]"
    first, second = read(
        ["algorithms.a.1.nodes=7", "algorithms.b.budget.seconds=5", "seeds=[4]"], algorithms=algorithms
    ).cells()
    assert (first.params["nodes"], first.budget, second.budget, second.seeds) == (
        7,
        {"seconds": 1},
        {"seconds": 5},
        (4,),
    )
    with pytest.raises(InputError, match="no algorithm has that label"):
        read(["algorithms.z.nodes=1"])


def test_the_resolved_file_means_the_same_from_any_folder(read, tmp_path):
    (tmp_path / "and.pla").write_text(".i 2\n.o 1\n11 1\n")
    experiment = read(problems="[{file: and.pla}]", algorithms="[{label: 'no', kind: es, mutation: point, rate: 1e-5}]")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "again.yaml").write_text(document_text(experiment.document))
    assert read_experiment(tmp_path / "sub" / "again.yaml").cells()[0].to_json() == experiment.cells()[0].to_json()


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.name)
def test_bundled_configs_are_valid_and_match_the_schema(config, request, monkeypatch):
    document = read_document(config)
    jsonschema.validate(document, json.loads(json.dumps(json_schema())))
    if "boston" in document["problems"]:
        monkeypatch.setenv("CGPLAB_DATA", str(request.getfixturevalue("shared") / "data" / "as-published"))
    assert read_experiment(config).name == config.stem


def test_the_schema_catches_a_value_out_of_range():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"seeds": 1, "problems": [], "algorithms": [{"kind": "es", "nodes": 0}]}, json_schema())


def test_released_run_ids_never_change(read):
    assert read(**es("nodes: 7")).cells()[0].run_ids([0]) == ["f494eae836399efe"]
