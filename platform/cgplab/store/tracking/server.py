"""`mlflow server`, with a page whose table of runs shows cgplab's metrics however it is reached.

The page forgets a shared view on the way back from a run. It keeps only what the browser has stored, so a script
adds the metrics to that, unless the user has chosen some. It also keeps a run's page among those for model training,
whose links lead back to the table, and keeps MLflow's assistant from opening over the columns.
"""

import json
from pathlib import Path
from typing import Any

import mlflow.cli
import mlflow.server

from cgplab.store.tracking.view import COLUMNS

_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
const stored = Storage.prototype.getItem;
Storage.prototype.getItem = function (key) {
  const text = stored.call(this, key);
  if (!/^MLflowLocalStorage-.*-ExperimentPage-.*-ReactComponentState$/.test(key)) return text;
  const view = JSON.parse(text ?? "{}"), columns = view.selectedColumns ?? [];
  if (columns.some((column) => column.startsWith("metrics."))) return text;
  return JSON.stringify({...view, selectedColumns: [...columns, ...COLUMNS]});
};
</script>""".replace("COLUMNS", json.dumps(COLUMNS))


def application() -> Any:
    """What uvicorn serves."""
    from mlflow.server.fastapi_app import app

    page = Path(str(mlflow.server.app.static_folder), "index.html").read_text(encoding="utf-8")
    mlflow.server.app.view_functions["serve"] = lambda: page.replace("</head>", f"{_SCRIPT}</head>")
    return app


def main() -> None:
    """MLflow's command takes another application only from an installed plug-in, which all its servers would offer."""
    command, factory = mlflow.server._build_uvicorn_command, "cgplab.store.tracking.server:application"
    mlflow.server._build_uvicorn_command = lambda *given: [*command(*given)[:-1], "--factory", factory]
    mlflow.cli.server()


if __name__ == "__main__":
    main()
