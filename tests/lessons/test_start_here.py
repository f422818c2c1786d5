"""Start here: its routes for a single class name sections that exist."""

import re

from tests.lessons import reading

START = reading.NOTEBOOKS[0]


def text(path):
    return "\n".join(cell.source for cell in reading.cells(path) if cell.cell_type == "markdown")


def test_two_routes_of_90_minutes_lead_through_real_sections():
    routes = text(START).split("| Minutes |")[1:]
    assert len(routes) == 2
    for route in routes:
        stops = re.findall(r"^\| (\d+) \| \[.+\]\((.+\.ipynb)\) \| \*(.+)\* \|$", route, re.M)
        assert sum(int(minutes) for minutes, _, _ in stops) == 90
        for _, name, sections in stops:
            headings = re.findall(r"^## (.+)$", text(START.with_name(name)), re.M)
            assert set(sections.split("*; *")) <= set(headings), name
