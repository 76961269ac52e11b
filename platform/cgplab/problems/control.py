"""A Gymnasium environment as a problem: the program is a policy, and its loss is minus its mean reward."""

import importlib
import inspect
import runpy
import warnings
from functools import cache, partial
from typing import Any

import numpy as np

from cgpcore.runs.settings import Setting, SettingError, nearest
from cgpcore.tasks.custom import Definition
from cgplab.errors import InputError, gist

SETTINGS = (
    Setting("episodes", 3, "The episodes that one evaluation averages.", low=1, high=10_000),
    Setting("test_episodes", 100, "The new episodes that give the test score.", low=1, high=100_000),
)

_FIRST_TEST_SEED = 2**31  # The search's episodes have seeds below it.
_STEPS_WITHOUT_A_LIMIT = 1000


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError('needs Gymnasium: run pip install ".[gymnasium]" in the clone of cgplab') from None
    return gymnasium


def registered(name: str) -> Any:
    """The specification of `Env-v0`, of the latest version of `Env`, or of either once `module:` is imported."""
    gymnasium, (module, _, plain) = _gymnasium(), name.rpartition(":")
    registration = gymnasium.envs.registration
    try:
        with warnings.catch_warnings(action="ignore"):
            if module:
                importlib.import_module(module)
            namespace, stem, version = registration.parse_env_id(plain)
            version = registration.find_highest_version(namespace, stem) if version is None else version
            return gymnasium.spec(registration.get_env_id(namespace, stem, version))
    except ModuleNotFoundError as error:
        raise InputError(f"{name}: {gist(error)}; install it, or put it as one file beside the config") from None
    except Exception as error:  # The module may raise anything.
        raise InputError(f"{name}: {gist(error)}") from None


@cache
def _gymnasiums_own() -> dict[str, Any]:
    """The registry as Gymnasium alone fills it."""
    gymnasium = _gymnasium()
    present = dict(gymnasium.registry)
    gymnasium.registry.clear()
    try:
        runpy.run_path(gymnasium.envs.__file__)
        return dict(gymnasium.registry)
    finally:
        gymnasium.registry.clear()
        gymnasium.registry.update(present)


def is_gymnasiums_own(spec: Any) -> bool:
    return bool(spec == _gymnasiums_own().get(spec.id))


def _check_arguments(creator: Any, arguments: dict[str, Any]) -> None:
    parameters = inspect.signature(creator).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    known = [*(setting.name for setting in SETTINGS), "name", "max_episode_steps", *parameters]
    for key, value in arguments.items():
        if key not in known and not takes_any:
            raise SettingError(key, f"unknown key; {nearest(key, known)}")
        if key in parameters and isinstance(parameters[key].default, bool) and isinstance(value, str):
            raise SettingError(key, f"expected true or false, not {value!r:.40}")  # Python takes "no" for true.


def _classes_of(made: Any) -> list[type]:
    return [type(made), *(_classes_of(made.env) if made is not made.unwrapped else ())]


class Environment:
    def __init__(self, spec: Any, arguments: dict[str, Any]) -> None:
        gymnasium, name = _gymnasium(), spec.id
        spaces, load = gymnasium.spaces, gymnasium.envs.registration.load_env_creator
        steps = arguments.get("max_episode_steps", spec.max_episode_steps or _STEPS_WITHOUT_A_LIMIT)
        if type(steps) is not int or steps < 1:
            raise SettingError("max_episode_steps", f"expected a whole number from 1, not {steps!r:.40}")
        try:
            with warnings.catch_warnings(action="ignore"):
                creator = load(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
                _check_arguments(creator, arguments)
                made = gymnasium.make(spec, **arguments | {"max_episode_steps": steps, "disable_env_checker": True})
            self.inputs = spaces.flatdim(made.observation_space)
        except SettingError:
            raise
        except Exception as error:  # An environment may raise anything at its arguments.
            raise InputError(f"{name}: {type(error).__name__}: {gist(error)}") from None
        self.modules = {getattr(each, "__module__", None) or "builtins" for each in (creator, *_classes_of(made))}
        """The names of those that define the environment and its wrappers."""
        is_flat = isinstance(made.observation_space, spaces.Box) and len(made.observation_space.shape) == 1
        self._environment: Any = made if is_flat else gymnasium.wrappers.FlattenObservation(made)
        self._actions: Any = made.action_space
        self._is_discrete = isinstance(self._actions, spaces.Discrete)
        if not (self._is_discrete or isinstance(self._actions, spaces.Box)):
            raise InputError(f"{name}: its actions are {type(self._actions).__name__}, and must be Discrete or Box")
        self.outputs = spaces.flatdim(self._actions)
        self.name, self.threshold = name, spec.reward_threshold

    def definition(self) -> Definition:
        inputs = tuple(f"x{i}" for i in range(self.inputs))
        outputs = tuple(f"y{i}" for i in range(self.outputs))
        evaluate, test = partial(_evaluate, self), partial(_test, self)
        return Definition(self.name, evaluate, inputs, outputs, "real", SETTINGS, noisy=True, test=test)

    def _action(self, outputs: Any) -> Any:
        """The largest output picks a discrete action. Continuous ones are clipped to their bounds."""
        actions = self._actions
        if self._is_discrete:
            return int(actions.start + outputs.argmax())
        return np.clip(np.nan_to_num(outputs).reshape(actions.shape), actions.low, actions.high).astype(actions.dtype)

    def mean_reward(self, program: Any, seeds: Any) -> float:
        total = 0.0
        for seed in seeds.tolist():
            observation, _ = self._environment.reset(seed=seed)
            program.reset()
            ended = cut_short = False
            while not (ended or cut_short):
                observation, reward, ended, cut_short, _ = self._environment.step(self._action(program(observation)))
                total += float(reward)
        return total / len(seeds)


def _evaluate(environment: Environment, program: Any, rng: np.random.Generator, settings: Any) -> dict[str, Any]:
    reward = environment.mean_reward(program, rng.integers(_FIRST_TEST_SEED, size=settings.episodes))
    solved = environment.threshold is not None and reward >= environment.threshold
    return {"loss": -reward, "reward": reward, "solved": solved}


def _test(environment: Environment, program: Any, rng: np.random.Generator, settings: Any) -> float:
    return environment.mean_reward(program, _FIRST_TEST_SEED + rng.integers(2**31, size=settings.test_episodes))
