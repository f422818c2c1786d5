import numpy as np

from memrl_edu.learners.progress import Point
from memrl_edu.plots import curves, style


def test_measures_are_grouped_and_thinned_and_keep_their_ends():
    history = [
        Point(0, n, f"level {1 + (n > 4000)}", {"score: a": n, "score: b": 1, "error": 1 / n})
        for n in range(1, 5001)
    ]
    score, error = curves.learning_charts(history)
    assert [line["name"] for line in score["lines"]] == ["a", "b"]
    assert score["x"] == [1, 5000] and len(score["lines"][0]["x"]) <= curves.MOST_POINTS + 1
    assert [label for _, label in score["marks"]] == ["level 1", "level 2"]
    assert error["log"] and not score["log"]


def test_a_wide_trace_is_a_heat_map():
    _, (wide, narrow) = style.figure(2)
    curves.draw_chart(wide, curves.trace_chart(curves.Trace("wide", np.ones((9, 13))), 9))
    curves.draw_chart(narrow, curves.trace_chart(curves.Trace("narrow", np.ones((9, 2))), 9))
    assert wide.images[0].get_array().shape == (13, 9) and len(narrow.lines) == 2
