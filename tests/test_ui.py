"""`cgplab ui` beside a running `cgplab tune`, with each sort of database and server, in a real browser."""

import json
import os
import signal
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from commands import alive, assert_mirrored, command, finished, launch, mlflow_runs, wait_until, write_config
from servers import PASSWORD, free_port, mlflow_server, postgres

pytestmark = pytest.mark.system

QUIET = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
WINDOW = {"width": 1280, "height": 760}


def results_show_without_a_click(browser, link):
    """Even if a busy server describes the experiment only after it has sent the runs."""
    page, late = browser.new_page(viewport=WINDOW), []
    page.route("**/graphql", lambda request: late.append(request))
    page.goto(link, timeout=90_000)
    expect(page.get_by_text("active_nodes").first).to_be_visible(timeout=90_000)
    with page.expect_response("**/graphql", timeout=90_000):
        late[0].continue_()
    page.wait_for_timeout(1000)
    shown = page.get_by_text("active_nodes").first.is_visible()
    page.close()
    return shown


def check_columns_outlast_a_visit_to_a_run(browser, link, run_name, columns):
    """By the browser's button, and by the page's own link."""
    page = browser.new_page(viewport=WINDOW)
    page.goto(link, timeout=90_000)
    for go_back in (page.go_back, page.get_by_role("link", name="Runs", exact=True).last.click, page.reload):
        if go_back != page.reload:
            page.get_by_role("link", name=run_name).first.click(timeout=90_000)
            expect(page.get_by_text("About this run")).to_be_visible(timeout=90_000)
        go_back()
        for column in columns:
            expect(page.get_by_role("columnheader").filter(has_text=column).first).to_be_visible(timeout=90_000)
    return page


@contextmanager
def served(name, *options, cwd):
    """The addresses of MLflow, of the dashboard and of the experiment's runs."""
    ui = launch("ui", "--port", free_port(), "--optuna-port", free_port(), *options, cwd=cwd)
    try:
        lines = [ui.stdout.readline() for _ in range(4)]
        assert lines[3].startswith(f"The runs of {name}: ")
        yield [lines[i].split()[-1] for i in (0, 1, 3)]
    finally:
        ui.send_signal(signal.SIGINT)
        printed = finished(ui, 130)
    assert PASSWORD not in "".join(lines) + printed


def fetched(address, **headers):
    with urllib.request.urlopen(urllib.request.Request(address, headers=headers)) as answer:
        return json.load(answer)


def test_both_uis_show_the_experiment_and_stop_on_ctrl_c(tmp_path, program):
    chromium, pictures = program("chromium"), Path(os.environ.get("CGPLAB_SCREENSHOTS", tmp_path))
    algorithm = {
        "label": "point",
        "kind": "es",
        "mutation": "point",
        "nodes": {"int": [50, 300]},
        "rate": {"float": [0.01, 0.2]},
    }
    config = write_config(
        tmp_path, name="demo", problems=["encode8"], algorithms=[algorithm], tuning={"trials": 15, "seeds_per_trial": 3}
    )
    tuner = launch("tune", config, "--workers", 1, cwd=tmp_path)
    wait_until((tmp_path / "results").exists)
    (tmp_path / "results" / "mlflow.py").write_text("raise SystemExit('a workspace is no place for modules')")
    (tmp_path / "results" / "mlflow-ui.log").symlink_to(config)
    ui = launch("ui", "--port", free_port(), "--optuna-port", free_port(), cwd=tmp_path)
    try:
        mlflow, dashboard = (ui.stdout.readline().split()[1] for _ in range(2))
        finished(tuner)
        link = next(line for line in ui.stdout if line.startswith("The runs of demo: ")).split()[-1]
        run = mlflow_runs(f"sqlite:///{tmp_path}/results/mlflow.db", "demo")[0].info
        pages = {
            "mlflow-runs": (link, run.run_name),
            "mlflow-curve": (f"{mlflow}/#/experiments/{run.experiment_id}/runs/{run.run_id}/model-metrics", "loss"),
            "optuna": (f"{dashboard}/dashboard/studies/1", "demo/encode8/point"),
        }
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            assert results_show_without_a_click(browser, link)
            check_columns_outlast_a_visit_to_a_run(browser, link, run.run_name, ["active_nodes", "loss"]).close()
            for name, (address, text) in pages.items():
                page = browser.new_page(viewport=WINDOW)  # Each has a profile of its own.
                page.goto(address, timeout=90_000)
                expect(page.get_by_text(text).first).to_be_visible(timeout=90_000)
                if name == "optuna":
                    expect(page.get_by_text("mean iterations + penalty").first).to_be_attached(timeout=90_000)
                if name == "mlflow-curve":
                    page.get_by_placeholder("Search metric charts").fill("loss")
                    expect(page.get_by_text("active_nodes")).to_have_count(0, timeout=90_000)
                if name != "mlflow-runs":
                    expect(page.locator(".scatterlayer .trace").first).to_be_attached(timeout=90_000)
                page.screenshot(path=pictures / f"{name}.png")
                page.close()
        family = psutil.Process(ui.pid).children(recursive=True)
    finally:
        ui.send_signal(signal.SIGINT)
        tuner.terminate()
    finished(ui, 130)
    assert "trials" in config.read_text()
    assert family
    assert not alive(family)


def test_the_uis_show_studies_and_runs_that_are_kept_in_postgresql(tmp_path, program):
    algorithm = {"kind": "es", "nodes": {"int": [50, 99]}}
    config = write_config(tmp_path, algorithms=[algorithm], tuning={"trials": 3, "seeds_per_trial": 1})
    with postgres(program) as server:
        stores = "--storage", server.url(), "--mlflow", server.new_database("mlflow")
        command("tune", config, "--workers", 1, *stores, cwd=tmp_path)
        with served("trial", *stores, cwd=tmp_path) as (mlflow, dashboard, _):
            [study] = fetched(f"{dashboard}/api/studies")["study_summaries"]
            assert study["study_name"].startswith("trial/parity3/es")
            assert len(fetched(f"{dashboard}/api/studies/{study['study_id']}")["trials"]) == 3
            assert_mirrored(tmp_path / "results/trial", mlflow)
            with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
                fetched(mlflow, Host="other.test")
            refusal.value.close()
    assert not list((tmp_path / "results").glob("*.db"))
    assert PASSWORD not in (tmp_path / "results/mlflow-ui.log").read_text()


def test_the_link_to_a_users_own_mlflow_server_shows_a_circuits_gates_and_depth(tmp_path, program):
    config = write_config(tmp_path, seeds=1, budget={"evaluations": 500}, algorithms=[{"kind": "drift"}])
    with mlflow_server(tmp_path) as address:
        command("run", config, "--workers", 1, "--mlflow", address, cwd=tmp_path)
        with served("trial", "--mlflow", address, cwd=tmp_path) as (mlflow, _, link), sync_playwright() as playwright:
            assert mlflow == address
            page = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET).new_page(viewport=WINDOW)
            page.goto(link, timeout=90_000)
            for column in ("gates", "depth"):
                expect(page.get_by_role("columnheader").filter(has_text=column).first).to_be_visible(timeout=90_000)
        assert_mirrored(tmp_path / "results/trial", address)  # The server outlives the command.
    assert not (tmp_path / "results/mlflow.db").exists()
