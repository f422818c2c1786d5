"""Run a notebook once in JupyterLab, and photograph all of it in both themes at laptop width.

python -m tests.browser.screenshots notebooks/01_learning_to_predict.ipynb FOLDER
"""

import shutil
import time
from pathlib import Path

import typer

from tests.browser.lab import LAPTOP, jupyterlab

HEIGHT = 2000  # of one picture


def main(notebook: Path, folder: Path):
    folder.mkdir(parents=True, exist_ok=True)
    with jupyterlab() as lab:
        page = lab.page
        page.set_viewport_size(LAPTOP | {"height": HEIGHT})
        shutil.copy(notebook, lab.folder)
        lab.open(notebook.name)
        began = time.perf_counter()
        lab.command("notebook:run-all-cells")
        print(f"Run All took {time.perf_counter() - began:.1f} s.")
        page.wait_for_timeout(2000)
        scroller = page.locator(".jp-Notebook:visible .jp-WindowedPanel-outer")
        for theme in ("Light", "Dark"):
            lab.command("apputils:change-theme", theme=f"JupyterLab {theme}")
            page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
            page.wait_for_selector("#jupyterlab-splash", state="detached")
            whole, seen = scroller.evaluate("box => [box.scrollHeight, box.clientHeight]")
            for number, top in enumerate(range(0, whole - 40, seen - 40), 1):
                scroller.evaluate("(box, top) => box.scrollTo(0, top)", top)
                page.wait_for_timeout(200)
                file = folder / f"{notebook.stem}-{theme.lower()}-{number}.png"
                page.screenshot(path=file, clip=scroller.bounding_box())
                print(file)
        shown = page.locator(
            ".memrl-problem:visible, [data-mime-type$='.stderr'], [data-mime-type$='.error']"
        )
        for problem in [*shown.all_inner_texts(), *lab.errors]:
            print("Problem:", problem)


if __name__ == "__main__":
    typer.run(main)
