"""The example notebook runs in a real Jupyter kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "docs/example.ipynb"


def test_the_notebook_runs_and_shows_its_documents(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # not the user's own kernels and settings
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "stored outputs go stale"
    NotebookClient(notebook, timeout=200, startup_timeout=200, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    solution, proof, fitted = (output.data["text/html"] for output in outputs if "data" in output)
    assert "<math" in solution and "<svg" in solution and "<math" in proof and "<svg" in fitted
    printed = "".join(output.get("text", "") for output in outputs)
    assert "decisions: correct" in printed and "error: incorrect" in printed
    assert "[0.3085, 0.1587, 0.0228]" in printed  # the normal table at -1/2, -1 and -2
    assert (tmp_path / "bolts.pdf").read_bytes().startswith(b"%PDF")
