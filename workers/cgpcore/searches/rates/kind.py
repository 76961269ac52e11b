"""How the kind `cgp-laws` checks and starts a problem with a `time`."""

from cgpcore.dynamics.series import check_series
from cgpcore.dynamics.simulator import SIMULATED
from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Search
from cgpcore.runs.settings import SettingError, Settings
from cgpcore.searches.rates.given import GivenRatesFit, read_rates
from cgpcore.searches.rates.search import RateSearch
from cgpcore.tasks.dataset import Dataset


def check_rates(task: Dataset, settings: Settings, parts: Parts) -> None:
    check_series(task)
    if task.units is not None:
        raise SettingError("units", "cannot be used with `time`, since the constants of a rate have units of their own")
    if settings["loss"] == "absolute":
        raise SettingError("loss", "`absolute` cannot be used with `time`; give squared or relative")
    for name in settings["functions"]:
        if name not in SIMULATED or parts.functions[name].scalar:
            raise SettingError("functions", f"the plug-in's {name!r} cannot be simulated, so leave it out with `time`")
    given = [name for name in ("form", "start", "guess", "bounds") if settings[name] != "none"]
    if given[:2] == ["form", "start"]:
        raise SettingError("start", "cannot be used with a `form`; give its constants a `guess`")
    if given and given[0] in ("form", "start"):
        read_rates(task, settings, parts, given[0])
    elif given:
        raise SettingError(given[0], "is for the constants of a `form`, and there is none")


def start_rates(task: Dataset, settings: Settings, seed: int, parts: Parts, stream: int = 0) -> Search:
    return (RateSearch if settings["form"] == "none" else GivenRatesFit)(task, settings, seed, parts, stream)
