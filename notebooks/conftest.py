"""After nbval has run a notebook's cells, use the same kernel to work its widgets and try its answers."""

from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed and report.result:
        prelude = f"import sys; sys.path.append({str(ROOT)!r}); from tests.lessons import probe as _probe\n"
        path = str(collector.path)
        probes = {
            "has enough widgets": f"_probe.count_widgets({path!r})",
            "answers pass and stubs do not": f"_probe.try_answers({path!r})",
            "controls work": f"await _probe.work_widgets({path!r})",
        }
        for name, call in probes.items():
            cell, number = nbformat.v4.new_code_cell(prelude + call), len(report.result)
            options = report.result[0].options.copy()
            options.clear()
            report.result.append(
                IPyNbCell.from_parent(collector, name=name, cell_num=number, cell=cell, options=options)
            )
    return report
