"""The manual's examples, run in the order in which a reader meets them."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cgplab.experiment.bundled import write_bundled
from cgplab.experiment.experiment import read_experiment
from commands import finished, launch

ROOT = Path(__file__).parents[1]


def blocks(page):
    return re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text(), re.S)


def steady(text):
    """The words of each line, without what depends on the machine: progress, seconds and a constant's last digits."""
    text = re.sub(r".*( runs, time left |best so far).*\n", "", text)
    text = re.sub(r"( in [\d.]+ s|  +\d+\.\d{3})$", "", text, flags=re.M)
    lines = re.sub(r"(\.\d{3})\d+", r"\1", text).splitlines()
    return "".join(" ".join(line.split()) + "\n" for line in lines if line.strip())


def assert_printed_as_shown(steps, count):
    """A line that is only … stands for any lines."""
    assert len(steps) == count
    for command, shown, printed in steps:
        pattern = "(.*\n)*".join(map(re.escape, steady(shown).split("…\n")))
        assert re.fullmatch(pattern, steady(printed)), f"{command} printed:\n{printed}"


def as_in_a_terminal(arguments, folder):
    """Standard output and standard error, in the order in which they were written."""
    merged = ["sh", "-c", 'exec "$@" 2>&1', "sh"]
    return finished(launch(*arguments, cwd=folder, prefix=merged, env={"PYTHONUNBUFFERED": "1"}))


def follow(page, folder):
    """Yields each command with what the page says that it prints, and what it printed, beside the clone's `configs`.

    `cat` shows one of those files, or one for the reader to write.
    """
    shutil.copytree(ROOT / "configs", folder / "configs")
    program = ""
    for language, text in blocks(page):
        if language == "python":
            program += text
            subprocess.run([sys.executable, "-c", program], cwd=folder, check=True)
        for step in re.split(r"^\$ ", text, flags=re.M)[1:] if language == "console" else ():
            line, _, shown = step.partition("\n")
            name, *arguments = shlex.split(line)
            if name != "cat":
                yield line, shown, as_in_a_terminal(arguments, folder)
            elif arguments[0].startswith("configs/"):
                yield line, shown, (folder / arguments[0]).read_text()
            else:
                (folder / arguments[0]).write_text(shown)


@pytest.mark.system
@pytest.mark.parametrize(
    ("page", "commands"),
    [("README.md", 3), ("docs/first-experiment.md", 3), ("docs/formulas.md", 3), ("docs/circuits.md", 3)],
)
def test_a_pages_commands_print_what_it_shows(page, commands, tmp_path):
    assert_printed_as_shown(list(follow(page, tmp_path)), commands)


def test_init_writes_the_files_that_the_readme_names(tmp_path):
    named = set(re.findall(r"configs/[\w.-]+\w", (ROOT / "README.md").read_text()))
    written = {path.relative_to(tmp_path).as_posix() for path, _ in write_bundled(tmp_path / "configs")}
    assert named
    assert named <= written


def test_the_readmes_config_is_the_quick_starts_circuits_and_the_references_config_is_valid(tmp_path):
    def identities(page):
        (tmp_path / "example.yaml").write_text(next(text for language, text in blocks(page) if language == "yaml"))
        return [cell.identity for cell in read_experiment(tmp_path / "example.yaml").cells()]

    quick_start = read_experiment(ROOT / "configs" / "quickstart.yaml").cells()
    assert identities("README.md") == [cell.identity for cell in quick_start if cell.family == "boolean"]
    (tmp_path / "circuits").mkdir()
    (tmp_path / "circuits" / "alu.pla").write_text(".i 2\n.o 1\n11 1\n")
    assert len(identities("docs/config.md")) == 7
