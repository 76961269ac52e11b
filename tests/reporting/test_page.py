"""One whole report, on both families at once, with labels that each format could mistake for its own syntax."""

import csv
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cgplab.errors import InputError
from cgplab.reporting.page import report
from cgplab.reporting.pool import DrawingPool
from reporting.synthetic import boolean_runs, cell, gamma, regression_runs, write

MARKUP, FORMULA = r"<b>a_&% $\oops$", "=1+1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    fast, slow = cell(MARKUP), cell(FORMULA)
    good, poor = cell("[μ+λ]é中|#{^~", "boston"), cell("_poor", "boston")
    runs = {slow: boolean_runs(slow, gamma(60_000)), fast: boolean_runs(fast, gamma(900))}
    runs[poor] = regression_runs(poor, [np.nan, -np.inf, *np.linspace(0.5, 0.6, 16)])
    runs[good] = regression_runs(good, np.linspace(0.8, 0.9, 20), recovered=True)
    published = [{"problem": "parity3", "label": MARKUP, "mean_iterations": "1234"}]
    experiment = write(tmp_path_factory.mktemp("results") / "study", runs, published=published)
    failure = {"problem": "boston", "label": "_poor", "seed": 19, "error": "MemoryError: <none left>"}
    experiment.write_failures({poor.run_ids([19])[0]: failure, "of-an-older-config": failure})
    (experiment.path / "report/figures").mkdir(parents=True)
    (experiment.path / "report/figures/stale.png").touch()
    (experiment.path / "report/index.html").write_text('<title>a: cgplab report</title><a href="figures/stale.png">')
    return report(experiment.path).parent


@pytest.fixture(scope="module")
def page(folder):
    return re.sub(r'"data:[^"]*"', '""', (folder / "index.html").read_text(encoding="utf-8"))


def test_the_page_leads_with_the_answer_and_ends_with_the_provenance(page):
    assert re.findall(r'<section id="(\w+)"', page) == ["answer", "tables", "figures", "checks", "provenance"]
    assert r"<strong>&lt;b&gt;a_&amp;% $\oops$</strong> is best" in page
    assert "name: study" in page
    assert "x86_64 (78 runs)" in page


def test_the_page_loads_nothing_and_its_links_lead_to_files(page, folder):
    assert set(re.findall(r'src="([^"]*)"', page)) == {""}
    assert all((folder / link).is_file() for link in re.findall(r'href="([^"#]+)"', page))


def test_missing_and_failed_runs_are_told_apart(page):
    assert "unfinished: 1 of 80 runs missing" in page
    assert "1 run failed" in page
    assert "MemoryError: &lt;none left&gt;" in page


def test_each_figure_is_a_pdf_and_a_png_and_none_is_left_from_before(folder):
    shared = ["intervals", "convergence", "active-nodes", "solution", "traces"]
    stems = [f"parity3-{name}" for name in [*shared, "solved", "predictive", "solution-1-1"]]
    stems += [f"boston-{name}" for name in [*shared, "front", "solution-poor"]]
    assert {path.name for path in folder.glob("figures/*")} == {f"{s}.{form}" for s in stems for form in ("pdf", "png")}


def test_the_best_formula_names_what_it_uses_again(page):
    assert "<dt>Used 2 times</dt><dd><code>sin(a + b)</code>" in page


def test_no_file_holds_nan_or_a_label_as_markup(folder, page):
    for text in [page, *(path.read_text(encoding="utf-8") for path in folder.glob("tables/*"))]:
        assert not re.search(r"\b(nan|none(?! left))\b", re.sub(r"<style>.*</style>", "", text, flags=re.S), re.I)
    assert "<b>" not in page + (folder / "tables/boolean.md").read_text(encoding="utf-8")


def test_the_summary_has_a_row_for_each_setting_best_first(folder):
    fast, slow, good, poor = csv.DictReader((folder / "summary.csv").read_text(encoding="utf-8").splitlines())
    assert (fast["label"], slow["label"]) == (MARKUP, f"'{FORMULA}")
    assert float(fast["hpdi_low"]) < float(fast["mean_iterations"]) == gamma(900).mean() < float(fast["hpdi_high"])
    assert float(fast["p_best"]) + float(slow["p_best"]) == pytest.approx(1)
    assert (fast["published_mean_iterations"], fast["median_test_r2"]) == ("1234", "")
    assert (float(good["median_test_r2"]), good["recovered"]) == (pytest.approx(0.85), "20")
    assert [poor[name] for name in ("runs", "failed", "missing", "wild_test_r2")] == ["18", "1", "1", "2"]


def test_a_tables_csv_holds_numbers_and_not_their_text(folder):
    fast, _ = csv.DictReader((folder / "tables/boolean.csv").read_text(encoding="utf-8").splitlines())
    assert float(fast["95% interval from"]) < float(fast["Mean"]) == gamma(900).mean() < float(fast["95% interval to"])
    assert (fast["Solved"], fast["Solved of"]) == ("20", "20")


def test_a_doubtful_check_is_mentioned_among_the_checks_and_not_above_the_verdicts(tmp_path, monkeypatch):
    monkeypatch.setattr(DrawingPool, "submit", lambda *_: [])
    only = cell("only")
    write(tmp_path, {only: boolean_runs(only, [*range(100, 119), 90_000])})
    top, _, checks = report(tmp_path).read_text(encoding="utf-8").partition('<section id="checks">')
    assert "has a doubtful check" not in top
    assert '<a href="#table-gamma-checks">The gamma model of iterations has a doubtful check on parity3.' in checks


@pytest.mark.parametrize("name", ["index.html", "summary.csv", "tables", "tables/boolean.csv"])
def test_a_file_that_no_report_wrote_is_not_replaced(tmp_path, monkeypatch, name):
    monkeypatch.setattr(DrawingPool, "submit", lambda *_: [])
    if "/" not in name:  # These are known before the work.
        monkeypatch.setattr("cgplab.reporting.page.findings_of", None)
    only, mine = cell("only"), tmp_path / "report" / name
    write(tmp_path, {only: boolean_runs(only, [5])})
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(InputError, match=r"left as it is|cannot be written"):
        report(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("report/**/*") if path.is_file()] == ["mine"]


def test_a_second_report_replaces_the_first_and_keeps_the_users_files_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(DrawingPool, "submit", lambda *_: [])
    only = cell("only")
    write(tmp_path, {only: boolean_runs(only, [5])})
    (mine := report(tmp_path).parent / "tables/mine.csv").write_text("mine")
    report(tmp_path).unlink()
    assert (report(tmp_path).is_file(), mine.read_text()) == (True, "mine")


def test_an_experiment_without_runs_has_a_report_that_says_so(tmp_path):
    write(tmp_path, {cell("a"): [], cell("b", "boston"): []})
    assert report(tmp_path).read_text(encoding="utf-8").count("No run has finished") == 2


def test_a_folder_without_an_experiment_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="holds no experiment"):
        report(tmp_path)


@pytest.mark.system
def test_the_latex_compiles(folder, program, tmp_path):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", folder / "tables/all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout


@pytest.mark.system
def test_a_browser_shows_the_labels_and_every_figure(folder, program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        tab.goto((folder / "index.html").as_uri())
        assert tab.locator(".headline").first.inner_text() == f"{MARKUP} is best"
        assert tab.locator("#table-boolean td").first.inner_text() == MARKUP
        assert tab.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 15
        tab.set_viewport_size({"width": 400, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for table in ("boolean", "regression"):
            box = tab.locator(f"#table-{table} th", has_text="P(largest)").bounding_box()
            assert box["x"] + box["width"] <= 400


def test_what_report_returns_is_a_path_of_which_only_the_page_shows_itself(folder):
    page = folder / "index.html"
    assert page == Path(str(page)) == pickle.loads(pickle.dumps(page))  # noqa: S301
    assert page._repr_html_().startswith("<iframe sandbox ")
    assert (folder / "summary.csv")._repr_html_() is None


@pytest.mark.system
def test_in_a_notebook_the_page_keeps_its_styles_to_itself_and_its_links_stay_in_the_frame(folder, program, tmp_path):
    from playwright.sync_api import sync_playwright

    notebook = tmp_path / "notebook.html"
    shown = (folder / "index.html")._repr_html_()
    notebook.write_text(f'<meta charset="utf-8"><style>h1 {{ display: none }}</style>{shown}', encoding="utf-8")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        tab.goto(notebook.as_uri())
        frame = tab.frame_locator("iframe")
        assert frame.locator("h1").is_visible()
        assert tab.evaluate("getComputedStyle(document.body).maxWidth") == "none"
        frame.locator("nav a", has_text="Figures").click()
        assert frame.locator("img").count() == 15
        assert frame.locator("#figures:target").count() == 1


def test_a_report_does_not_wait_for_the_slow_parts_of_scipy():
    script = "import sys, cgplab.reporting.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy.stats", "scipy.optimize", "numba"} & set(loaded)
