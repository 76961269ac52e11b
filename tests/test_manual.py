"""The manual's reference tables come from the declared settings. `python tests/test_manual.py` prints them."""

import re
from pathlib import Path

from cgpcore.catalogue import BUILT_IN
from cgpcore.regression.search import regression_settings
from cgplab.experiment.cell import shown
from cgplab.experiment.sections import TUNING

ROOT = Path(__file__).parents[1]


def table(settings):
    lines = ["| Setting | Default | Takes | Meaning |", "| --- | --- | --- | --- |"]
    for setting in settings:
        default = "required" if setting.default is None else shown(setting.default).replace(",", ", ")
        default = "all of them" if setting.default == list(setting.words) else default
        when = f" Only with `{setting.when[0]}: {shown(setting.when[1])}`." if setting.when else ""
        lines.append(f"| `{setting.name}` | {default} | {setting.expected} | {setting.help}{when} |")
    return "\n".join(lines)


def tables():
    common = regression_settings(BUILT_IN)
    for (name, family), kind in BUILT_IN.kinds.items():
        if (name, family) != ("es", "regression"):
            yield f"### `{name}`\n\n{table(s for s in kind.settings(BUILT_IN) if s not in common)}"
    yield f"### Every kind on a table of numbers\n\n{table(common)}"
    yield f"## Tuning\n\n{table(TUNING)}"


def test_the_reference_has_every_setting_as_it_is_declared():
    manual = (ROOT / "docs" / "config.md").read_text()
    assert [text for text in tables() if text not in manual] == []


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
