"""Real JupyterLab on loopback, driven through the Chromium on PATH."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
LAPTOP = {"width": 1280, "height": 800}
PANEL = "jupyterapp.shell.currentWidget"
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
}


class Lab:
    """One page, showing one notebook at a time. `errors` collects the page's uncaught exceptions."""

    def __init__(self, page, folder):
        self.page, self.folder, self.errors = page, folder, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, a]) => { await jupyterapp.commands.execute(name, a) }", [name, arguments]
        )

    def open(self, name):
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(
            f"name => {PANEL}?.context?.path === name"
            f" && {PANEL}.sessionContext.session?.kernel?.status === 'idle'",
            arg=name,
        )

    def new(self, name):
        kernel = {"name": "python3", "display_name": "Python 3"}
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell()], metadata={"kernelspec": kernel}
        )
        nbformat.write(notebook, self.folder / name)
        self.open(name)

    def run(self, source, wait=True):
        """Run `source` in a new cell at the top, and return that cell."""
        cell = {"cell_type": "code", "source": source, "metadata": {"trusted": True}}
        self.page.evaluate(f"cell => {{ {PANEL}.model.sharedModel.insertCell(0, cell) }}", cell)
        self.run_again(wait)
        return self.page.locator(".jp-Notebook:visible .jp-Cell").first

    def run_again(self, wait=True):
        self.page.evaluate(f"() => {{ {PANEL}.content.deselectAll(); {PANEL}.content.activeCellIndex = 0 }}")
        self.page.evaluate(
            f"async () => {{ {'await' * wait} jupyterapp.commands.execute('notebook:run-cell') }}"
        )


@contextmanager
def jupyterlab():
    """A `Lab` on an empty folder, with none of the user's settings."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, token = Path(scratch), secrets.token_hex()
        (home / "work").mkdir()
        for plugin, settings in SETTINGS.items():
            file = home / "config" / "lab" / "user-settings" / f"{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(settings), encoding="utf-8")
        folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
        options = ["--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", "--port=0"]
        options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
        with (home / "log").open("wb") as log:
            server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options],
                cwd=home / "work",
                env=os.environ | folders | {"JUPYTER_TOKEN": token},
                stdout=log,
                stderr=log,
            )
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport=LAPTOP)
                page.set_default_timeout(120_000)
                page.goto(f"http://127.0.0.1:{_port(server, home)}/lab?token={token}")
                page.wait_for_function("window.jupyterapp")
                page.evaluate("async () => { await jupyterapp.restored }")
                yield Lab(page, home / "work")
        finally:
            server.terminate()
            server.wait(60)


def _port(server, home):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        if any((home / "runtime").glob("jpserver-*-open.html")):  # written after the server's JSON file
            return json.loads(next((home / "runtime").glob("jpserver-*.json")).read_bytes())["port"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text(encoding='utf-8')}")
