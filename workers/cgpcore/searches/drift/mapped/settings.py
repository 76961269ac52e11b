"""The settings that make `kind: drift` search through cells or LUTs, and the rules between them."""

from cgpcore.circuits.cells import MOST_PINS
from cgpcore.circuits.goal import GIVEN
from cgpcore.circuits.mapped_goal import START
from cgpcore.expressions.functions import TWO_INPUT_GATES
from cgpcore.runs.settings import Setting, SettingError, Settings

MAPPING_SETTINGS = (
    Setting("liberty", "none", "A Liberty file, in whose standard cells the area is minimised.", form="text"),
    Setting("dont_use", [], "Patterns for the names of cells to leave out, such as `*_16`.", form="names"),
    Setting(
        "max_delay",
        GIVEN,
        "With `liberty`, the most delay in ps; `given` is that of ABC's area-minded mapping, and `start` that of "
        "`start_mapping`.",
        form="float",
        low=0,
        high=10**12,
        words=(GIVEN, START, "none"),
    ),
    Setting("lut", "none", "Minimise LUTs with this many inputs.", form="int", low=3, high=MOST_PINS, words=("none",)),
    Setting("start_mapping", "none", "Cells or LUTs to start from, as a run's `extra.mapping` in JSON.", form="text"),
)


def is_mapped(settings: Settings) -> bool:
    return bool(settings["liberty"] != "none" or settings["lut"] != "none")


def check_mapping_settings(settings: Settings) -> None:
    if settings["liberty"] == "none":
        for name, default in (("dont_use", []), ("max_delay", GIVEN)):
            if settings[name] != default:
                raise SettingError(name, "applies only to the cells of a library, which `liberty` names")
    elif settings["lut"] != "none":
        raise SettingError("lut", "a circuit is made of LUTs or of the cells of `liberty`, so give only one of them")
    elif isinstance(settings["max_depth"], int):
        raise SettingError("max_depth", "counts gates or LUTs; with `liberty`, bound the delay with `max_delay`")
    if is_mapped(settings) and set(settings["functions"]) != set(TWO_INPUT_GATES):
        raise SettingError("functions", "does not apply to cells or LUTs; `dont_use` leaves cells out")
    if not is_mapped(settings) and settings["objective"] in ("area", "delay"):
        raise SettingError("objective", f"{settings['objective']} needs `liberty` or `lut`; gates have a depth")
    if settings["max_delay"] == START and settings["start_mapping"] == "none":
        raise SettingError("max_delay", "start needs a mapped circuit to start from, such as that of a resumed model")
    if not is_mapped(settings) and settings["start_mapping"] != "none":
        raise SettingError("start_mapping", "needs `liberty` or `lut`")
