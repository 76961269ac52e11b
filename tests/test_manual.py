"""The manual's references come from the settings and the docstrings. `python tests/test_manual.py` rewrites them."""

import inspect
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import cgplab
from cgpcore import plugin
from cgpcore.objectives.circuits.objective import CircuitObjective
from cgpcore.objectives.formulas.objective import FormulaObjective
from cgpcore.searches.evolution.kinds import ALGORITHMS, OBJECTIVES
from cgpcore.searches.evolution.options import RECORD, START
from cgplab.experiment.plugins import catalogue_with
from cgplab.experiment.sections import TUNING
from cgplab.store.cell import shown

ROOT = Path(__file__).parents[1]
CONFIG, API = ROOT / "docs" / "config.md", ROOT / "docs" / "api.md"
BUILT_IN = catalogue_with(())
WITHOUT_A_GENOME = {name for name, _ in BUILT_IN.kinds} - {algorithm.name for algorithm in ALGORITHMS}


def table(settings):
    lines = ["| Option | Default | Takes | Meaning |", "| --- | --- | --- | --- |"]
    for setting in settings:
        default = "required" if setting.default is None else shown(setting.default).replace(",", ", ")
        default = "all of them" if setting.default == list(setting.words) else default
        default = "none" if setting.default == [] else default
        when = f" Only with `{setting.when[0]}: {shown(setting.when[1])}`." if setting.when else ""
        lines.append(f"| `{setting.name}` | {default} | {setting.expected} | {setting.help}{when} |")
    return "\n".join(lines)


def is_of_networks(setting):
    return setting.name in ("recurrent", "weights", "constant_rate") or setting.when == ("weights", True)


def tables():
    shared = {"Genomes on a truth table": CircuitObjective, "Genomes on a table of numbers": FormulaObjective}
    common = [
        setting for objective in OBJECTIVES for trees in (0, 1) for setting in objective.declared(BUILT_IN, trees)
    ]
    of_es = (
        BUILT_IN.kinds["es", "custom-real"].settings(BUILT_IN),
        BUILT_IN.kinds["es", FormulaObjective.family].settings(BUILT_IN),
    )
    of_networks = [each for settings in of_es for each in settings if is_of_networks(each)]
    for name in dict.fromkeys(name for name, _ in BUILT_IN.kinds):
        own = {}
        for kind in (kind for kind in BUILT_IN.kinds.values() if kind.name == name):
            for setting in kind.settings(BUILT_IN):
                if setting.when == ("weights", False):
                    setting = replace(setting, when=None)
                if name in WITHOUT_A_GENOME or setting not in (*common, *of_networks, START, RECORD):
                    own.setdefault((setting.name, setting.when), setting)
        yield f"### `{name}`\n\n{table(own.values())}"
    yield f"### Starting and recording\n\n{table([START, RECORD])}"
    for title, objective in shared.items():
        yield f"### {title}\n\n{table(objective.declared(BUILT_IN))}"
    listed = {}
    for setting in of_networks:
        listed.setdefault(setting.name, setting)
    yield f"### Constants, weights and memory\n\n{table(listed.values())}"
    yield f"## Tuning\n\n{table(TUNING)}"


def sectioned(docstring):
    """The estimators follow scikit-learn's layout, which is brought to that of the other docstrings."""
    head, *sections = re.split(r"^(\w+)\n-+\n", docstring, flags=re.M)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        title = {"Parameters": "Args", "Examples": "Example"}.get(title, title)
        body = re.sub(r"^(\w[\w, ]*) : (.)", lambda entry: f"{entry[1]}: {entry[2].upper()}", body, flags=re.M)
        head += f"{title}:\n{textwrap.indent(body, '    ')}"
    return head


def described(module, name):
    thing = getattr(module, name)
    thing = getattr(thing, "py_func", thing)
    arguments = [] if name == "InputError" else inspect.signature(thing).parameters.values()
    signature = inspect.Signature([argument.replace(annotation=argument.empty) for argument in arguments])
    text, _, example = sectioned(inspect.getdoc(thing)).partition("Example:\n")
    text = re.sub(
        r"^(Args|Returns|Raises|Attributes):$",
        lambda title: f"**{title[1].replace('Args', 'Arguments')}**\n",
        text,
        flags=re.M,
    )
    text = re.sub(r"^    (\*?\w+(?:, \w+)*):", r"- `\1`:", text, flags=re.M)
    text = re.sub(r"^    ", "", text, flags=re.M)
    call = f"{name}{signature}" if arguments else name
    return f"### `{name}`\n\n```text\n{call}\n```\n\n{text}```pycon\n{inspect.cleandoc(chr(10) + example)}\n```"


def api():
    parts = ["# API reference\n\nThese are all the public names. The text is that of their docstrings."]
    for module in (cgplab, plugin):
        parts += [f"## `{module.__name__}`", *(described(module, name) for name in module.__all__)]
    return "\n\n".join(parts) + "\n"


def config():
    manual = CONFIG.read_text()
    return manual[: manual.index("### `es`")] + "\n\n".join(tables()) + "\n"


def test_the_reference_has_every_setting_as_it_is_declared():
    assert CONFIG.read_text() == config()


def test_every_public_name_is_in_the_reference_with_an_example():
    assert API.read_text() == api()
    assert api().count("```pycon\n>>> ") == len(cgplab.__all__) + len(plugin.__all__)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"


if __name__ == "__main__":
    CONFIG.write_text(config())
    API.write_text(api())
