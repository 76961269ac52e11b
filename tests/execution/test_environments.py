"""Gymnasium environments with arguments and with code of the user's, and what of them counts in a run's id."""

import hashlib
import shutil
import sys

import gymnasium
import pytest

import cgplab
from cgplab.experiment.experiment import read_experiment
from cgplab.experiment.plugins import Plugin
from commands import command, write_config
from searches import finish

CLASS = """
import gymnasium

PAY = 1.0

class Corridor(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)

    def __init__(self, bonus=0, length=1, table=None):
        self.bonus, self.length = bonus, length

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, PAY + self.bonus, self.steps == self.length, False, {}
"""
REGISTER = "import gymnasium\ngymnasium.register('Corridor-v0', entry_point={})\n"
WHOLE = CLASS + REGISTER.format("Corridor")
IN_PACKAGE = {
    "halls/__init__.py": REGISTER.format("'halls.long:Corridor'"),
    "halls/long.py": CLASS.replace("PAY = 1.0", "from .wages import PAY"),
    "halls/wages.py": "PAY = 1.0",
}
ON_THE_PATH = {f"library/{name}": text for name, text in IN_PACKAGE.items()}
LAYOUTS = {
    "plug-in": ("Corridor-v0", {"mine.py": WHOLE}),
    "plug-in that names itself": ("Corridor", {"mine.py": CLASS + REGISTER.format("'mine:Corridor'")}),
    "module beside a plug-in": ("Corridor-v0", {"mine.py": "import hall", "hall.py": WHOLE}),
    "package beside a plug-in": ("Corridor-v0", {"mine.py": "import halls", **IN_PACKAGE}),
    "package that a plug-in imports": ("Corridor-v0", {"mine.py": "import halls", **ON_THE_PATH}),
    "named package": ("halls:Corridor-v0", ON_THE_PATH),
    "named file": (
        "hall:Corridor-v0",
        {"hall.py": WHOLE.replace("PAY = 1.0", "from wages import PAY"), "wages.py": "PAY = 1.0"},
    ),
}


@pytest.fixture(autouse=True)
def _own_imports(tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "library")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's cache misses an edit within one second.
    yield
    gymnasium.registry.pop("Corridor-v0", None)
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "hall", "halls", "wages")]:
        del sys.modules[name]


def study(folder, name, files=(), pay="1.0", **arguments):
    for path in files:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(files[path].replace("PAY = 1.0", f"PAY = {pay}"))
    problem = {"gymnasium": name, "episodes": 1, "test_episodes": 2, **arguments}
    plugins = {"plugins": ["mine.py"]} if "mine.py" in files else {}
    return write_config(folder, seeds=1, budget={"evaluations": 5}, problems=[problem], **plugins)


def id_and_reward(config):
    [problem] = read_experiment(config).problems
    return problem.hash, finish(problem.task, budget={"evaluations": 5}, nodes=5)["extra"]["reward"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_of_the_environment_changes_the_id_and_the_result(tmp_path, layout):
    first, edited, restored = (id_and_reward(study(tmp_path, *LAYOUTS[layout], pay)) for pay in ("1.0", "5.0", "1.0"))
    assert (first[1], edited[1]) == (1, 5)
    assert first == restored
    assert first[0] != edited[0]


def test_arguments_reach_the_environment_and_count_in_the_id(tmp_path):
    cases = [{}, {"bonus": 2}, {"length": 9}, {"length": 9, "max_episode_steps": 4}, {"table": {"a": [1]}}]
    ids, rewards = zip(*(id_and_reward(study(tmp_path, *LAYOUTS["plug-in"], **each)) for each in cases), strict=True)
    assert rewards == (1, 3, 9, 4, 1)
    assert len(set(ids)) == len(cases)


def test_a_file_that_an_argument_names_counts_by_its_content(tmp_path):
    config, ids = study(tmp_path, *LAYOUTS["plug-in"], table=str(tmp_path / "map.txt")), set()
    for text in "abb":
        (tmp_path / "map.txt").write_text(text)
        ids.add(id_and_reward(config)[0])
    assert len(ids) == 2


def test_a_grid_of_an_argument_makes_a_problem_of_each_value(tmp_path):
    problems = read_experiment(study(tmp_path, "FrozenLake-v1", is_slippery={"grid": [True, False]})).problems
    assert [each.name for each in problems] == ["FrozenLake-v1 is_slippery=true", "FrozenLake-v1 is_slippery=false"]
    assert problems[0].hash != problems[1].hash


@pytest.mark.parametrize("name", ["CartPole-v1", "CartPole"])
def test_gymnasiums_own_environment_keeps_its_released_id_whatever_a_plug_in_registers(tmp_path, name):
    [problem] = read_experiment(study(tmp_path, name, {"mine.py": WHOLE}, episodes=3, test_episodes=100)).problems
    assert (problem.name, problem.hash) == ("CartPole-v1", "a184967b4fc6c837")


def test_a_plug_in_that_imports_only_installed_libraries_keeps_its_released_id(tmp_path):
    (tmp_path / "mine.py").write_text("import gymnasium, math, numpy.linalg\nfrom cgpcore.plugin import problem")
    plugin = Plugin.read(tmp_path / "mine.py")
    assert plugin.identity == hashlib.sha256(plugin.source.encode()).hexdigest()[:16]


def test_a_registration_of_gymnasiums_own_class_counts_in_the_id(tmp_path):
    lake = REGISTER.format("'gymnasium.envs.toy_text:FrozenLakeEnv', kwargs={'success_rate': PAY}")
    files = {"mine.py": f"PAY = 1.0\n{lake}"}
    one, other = (read_experiment(study(tmp_path, "Corridor-v0", files, pay)).problems[0] for pay in ("1.0", "0.5"))
    assert one.hash != other.hash


def test_a_module_that_a_plug_ins_problem_imports_counts_in_the_id(tmp_path):
    source = "from cgpcore.plugin import problem\nfrom wages import PAY\n"
    (tmp_path / "mine.py").write_text(f"{source}@problem(inputs=1)\ndef flat(program, rng, settings): return PAY")
    config, seen = write_config(tmp_path, plugins=["mine.py"], problems=["flat"]), {}
    for pay in (1, 5):
        (tmp_path / "wages.py").write_text(f"PAY = {pay}")
        [problem] = read_experiment(config).problems
        seen[problem.hash] = finish(problem.task, budget={"evaluations": 5})["loss"]
    assert list(seen.values()) == [1, 5]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("FrozenLake-v1", {"is_slipery": False}, r"problems\[0\].is_slipery: unknown key; did you mean 'is_slippery'"),
        ("FrozenLake-v1", {"episode": 1}, "did you mean 'episodes'"),
        ("FrozenLake-v1", {"is_slippery": "no"}, "is_slippery: expected true or false"),
        ("FrozenLake-v1", {"map_name": "5x5"}, "FrozenLake-v1: KeyError: '5x5'"),
        ("FrozenLake-v1", {"max_episode_steps": -1}, "max_episode_steps: expected a whole number from 1"),
        ("nowhere:Lake-v0", {}, "No module named 'nowhere'; install it"),
        ("a:b:c", {}, "gymnasium: a:b:c"),
    ],
)
def test_a_bad_environment_is_refused_with_its_cause(tmp_path, name, arguments, message):
    with pytest.raises(cgplab.InputError, match=message):
        read_experiment(study(tmp_path, name, **arguments))


@pytest.mark.system
def test_a_named_file_and_its_module_reach_the_workers_and_a_bundle(tmp_path):
    (folder := tmp_path / "study").mkdir()
    config = study(folder, *LAYOUTS["named file"], "5.0")
    command("run", config, "--workers", 1, "--mlflow", "off", cwd=tmp_path)
    assert cgplab.load(tmp_path / "results/trial").loss.tolist() == [-5]
    command("bundle", "results/trial", cwd=tmp_path)
    shutil.rmtree(folder)
    assert "agree" in command("verify", "trial.zip", "--run-plugins", "--workers", 1, cwd=tmp_path)
