import io
import os
import time
from pathlib import Path

import numpy as np
from PIL import Image

from cgplab.reporting.figures.canvas import Plot, legend, logarithmic, panels
from cgplab.reporting.figures.saving import saved_plots
from cgplab.reporting.pool import DrawingPool
from commands import needs_two_cores


def labelled(label):
    figure, grid = panels(2, 2, sharey=True)
    for axes in grid:
        axes.plot([1, 1e6], [0, 1])
        axes.set(xlabel="Evaluations", title=label)
        logarithmic(axes, "x")
    grid[0].set_yticks([0, 1], [label, "a much longer name\non two lines"])
    grid[0].set_ylabel(label)
    legend(figure, {label: {}})
    yield Plot(label, str(os.getpid()), figure)


def fatal_to_a_child(parent_and_sign):
    parent, sign = parent_and_sign
    if os.getpid() != parent:
        sign.touch()
        os._exit(1)
    yield from labelled("here")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_no_text_is_cut_off_and_letters_outside_the_small_font_are_embedded_too():
    ((plain,), (greek,)) = (saved_plots(labelled, label) for label in ("plain", "μ+λ"))
    pixels = np.asarray(Image.open(io.BytesIO(greek.png)))
    assert all((edge == 255).all() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))
    assert (plain.pdf.count(b"/FontFile2"), greek.pdf.count(b"/FontFile2")) == (1, 2)


@needs_two_cores
def test_a_child_draws_the_same_files_reads_nothing_in_the_working_folder_and_may_die(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])  # The child must find this module.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matplotlib.py").write_text("raise SystemExit")
    (tmp_path / "matplotlibrc").write_bytes(b"\xff")
    with DrawingPool() as pool:
        (drawn,) = pool.submit([labelled], "a")
        (fatal,) = pool.submit([fatal_to_a_child], (os.getpid(), tmp_path / "died"))
        wait_until((tmp_path / "died").exists)
        pool.finish()
    (there,), (here,) = drawn.plots, saved_plots(labelled, "a")
    assert there.caption != here.caption == fatal.plots[0].caption
    assert (there.png, there.pdf) == (here.png, here.pdf)
