"""How `fit` finds a circuit of cells or LUTs."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cgpcore.circuits.cells import Technology
from cgpcore.runs.parts import Kind
from cgpcore.runs.search import Outcome
from cgplab.errors import InputError
from cgplab.fitting.circuit_summary import front_text, notes, size_text, verdict
from cgplab.fitting.circuits import Circuits
from cgplab.fitting.method import Record
from cgplab.hardware.mapped_blif import read_mapped
from cgplab.models.export.names import printable
from cgplab.reporting.notation import counted

_TECHNOLOGY = ("liberty", "dont_use", "lut")


def is_mapped(options: Mapping[str, Any], resumed: Record | None) -> bool:
    """Whether a fit with these options is one of cells or LUTs."""
    was_mapped = bool(resumed and "mapping" in resumed["extra"] and "gates" not in options)
    return was_mapped or "liberty" in options or "lut" in options


def _contents(mapping: Mapping[str, Any]) -> str:
    made_of = mapping.get("library", "LUTs")
    kinds = Counter(
        name if "library" in mapping else counted(len(sources), "input")
        for name, *sources in mapping["nodes"]
        if sources
    )
    lines = (f"  {count:>6,}  {printable(kind)}" for kind, count in kinds.most_common())
    return "\n".join([f"The cells, from {printable(made_of)}" if "library" in mapping else "The LUTs", *lines])


class MappedCircuits(Circuits):
    accepted = Circuits.accepted | {"source_file", "start_mapping"}
    """`source_file` is the netlist's file."""

    def _given_luts(self, path: Path, inputs: int) -> dict[str, str]:
        """A BLIF file that is made of such LUTs already is a start as it stands."""
        technology, task = Technology.of_luts(inputs), self.task
        with suppress(InputError, OSError, ValueError, LookupError):
            model = read_mapped(path.read_text(encoding="utf-8-sig"), technology)
            if (model.inputs, model.outputs) == (list(task.input_names), list(task.output_names)):
                return {"start_mapping": json.dumps(model.circuit.stored(technology))}
        return {}

    def _resumed_settings(self, model: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's library is read again from its place. Its mapping is a start if its cells are still allowed."""
        extra, params = model["extra"], model["params"]
        plain = {**model, "extra": {key: value for key, value in extra.items() if key != "front"}}
        kept = super()._resumed_settings(plain, given)
        kept.pop("functions", None)
        if "mapping" not in extra:
            return kept | ({"max_depth": "none"} if params.get("max_depth") == "none" else {"max_depth": None})
        own = {name: params[name] for name in (*_TECHNOLOGY, "max_delay") if name in params}
        if ("lut" in given and "library" in extra["mapping"]) or ("liberty" in given and "lut" in extra["mapping"]):
            return kept | {"max_depth": None}
        if own.get("liberty", "none") != "none":
            own["liberty"] = extra.get("liberty_file")
            if "liberty" not in given and not Path(str(own["liberty"])).is_file():
                raise InputError("--resume: the model's library is no longer where it was; name it with --liberty")
        return kept | own | {"start_mapping": json.dumps(extra["mapping"])}

    def choose(self) -> tuple[Kind, dict[str, Any]]:
        options = self.options = dict(self.options)
        source = options.pop("source_file", None)
        path = Path(options.get("start") or source or "")
        if "liberty" in options:
            options["liberty"] = str(options["liberty"])
        with suppress(KeyError, ValueError):
            options["max_delay"] = float(options["max_delay"])
        is_blif = path.suffix.lower() == ".blif" and options.get("lut") in range(3, 7)
        luts = self._given_luts(path, options["lut"]) if is_blif else {}
        kind, settings = super().choose()
        return kind, luts | settings

    def flag(self, setting: str) -> str:
        return super().flag("start" if setting == "start_mapping" else setting)

    def completed(self, outcome: Outcome) -> Outcome:
        outcome, library = super().completed(outcome), self._settings["liberty"]
        place = {} if library == "none" else {"liberty_file": str(Path(library).absolute())}
        return outcome | {"extra": outcome["extra"] | place}

    def summary(self, record: Record) -> str:
        extra = json.loads(record["extra"])
        parts = [_contents(extra["mapping"]), f"ABC's mapping has {size_text(extra['first_mapping'])}.", verdict(extra)]
        if not record["solved"]:
            state = "within the bounds on its error" if extra.get("worst_error") else "right"
            word, bound = ("deep", "depth") if "luts" in extra else ("slow", "delay")
            parts[-1] = (
                f"Too {word}: this circuit is {state}, but with {size_text(extra)} it misses --max-{bound} "
                f"{extra[f'max_{bound}']:g}. There may be no circuit that meets it. "
                "Raise the limit, or try more --seconds."
            )
        if "front" in extra:
            parts.append(front_text(extra["front"]))
        parts += notes(self.task, extra, None)
        return "\n\n".join([*parts, f"{counted(record['evaluations'], 'evaluation')} in {record['seconds']:.1f} s"])
