import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from memrl_edu.errors import BadInput
from memrl_edu.experiments import log_input
from memrl_edu.tasks.base import Continuous, Discrete, MultiDiscrete
from tests.experiments.logged import at, each, puck

BOX = gymnasium.spaces.Box(-1, 1, (2,))
PATHS, PUSHES = puck()
SEEN, DONE = ["x", "y"], ["east", "north"]
TABLE = pd.concat(
    pd.DataFrame(path, columns=SEEN).join(pd.DataFrame(pushes, columns=DONE)).assign(run=run)
    for run, (path, pushes) in enumerate(zip(PATHS, PUSHES, strict=True), 1)
)


def from_episodes(seen, done, space=None, row_action=None):
    parts = log_input.from_episodes("observations", seen), log_input.from_episodes("actions", done)
    return log_input.to_log(*parts, space, row_action)[0]


def from_table(data, seen=SEEN, done=DONE, episode="run", space=None):
    return log_input.to_log(*log_input.from_table(data, seen, done, episode), space, None)[0]


def assert_clean(log, entries=slice(None)):
    assert_allclose(log.observations, np.concatenate([path[:-1, entries] for path in PATHS]))
    assert_allclose(log.outcomes, np.concatenate([path[1:, entries] for path in PATHS]))
    assert_allclose(log.actions, np.concatenate(PUSHES))
    assert log.ends.sum() == len(PATHS)


def frames(table, columns):
    return [part[columns] for _, part in table.groupby("run")]


FORMS = {
    "generators": lambda: (iter(PATHS), (iter(pushes) for pushes in PUSHES)),
    "a last action of NaN": lambda: (PATHS, [np.vstack([pushes, [np.nan] * 2]) for pushes in PUSHES]),
    "a last action of None": lambda: (PATHS, [[*pushes, None] for pushes in PUSHES]),
    "a blank first action": lambda: (PATHS, [np.vstack([[np.nan] * 2, pushes]) for pushes in PUSHES]),
    "columns in other orders": lambda: (
        at(3, lambda part: part[["y", "x"]])(frames(TABLE, SEEN)),
        at(5, lambda part: part[["north", "east"]])(frames(TABLE, DONE)),
    ),
    "nullable columns": lambda: [frames(TABLE.convert_dtypes(), names) for names in (SEEN, DONE)],
    "a groupby": lambda: (TABLE.groupby("run")[SEEN], TABLE.groupby("run")[DONE]),
    "a groupby's results": lambda: [TABLE.groupby("run")[names].apply(np.asarray) for names in (SEEN, DONE)],
    "dicts in other orders": lambda: (dict(enumerate(PATHS, 1)), dict(reversed([*enumerate(PUSHES, 1)]))),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_episodes_gives_the_same_log(form):
    assert_clean(from_episodes(*FORMS[form]()))


def test_a_single_observation_entry_needs_no_axis():
    assert_clean(from_episodes([path[:, 0] for path in PATHS], PUSHES), [0])
    assert_clean(from_episodes(TABLE.groupby("run")["x"], PUSHES), [0])
    assert_clean(from_table(TABLE, "x"), [0])


@pytest.mark.parametrize("table", [TABLE, TABLE.convert_dtypes(), TABLE.sort_index(kind="stable")])
def test_a_table_gives_the_same_log_even_if_its_episodes_are_interleaved(table):
    assert_clean(from_table(table))


@pytest.mark.parametrize("kind", [bool, "boolean", "Int64"])
def test_true_and_false_are_one_and_zero(kind):
    table = TABLE.assign(on=(TABLE.east > 0).astype(kind), right=(TABLE.x > 0).astype(kind))
    for log in (
        from_table(table, ["x", "right"], ["on"]),
        from_episodes(frames(table, ["x", "right"]), frames(table, "on")),
    ):
        assert log.space == Discrete(2)
        assert_array_equal(log.actions, np.concatenate(PUSHES)[:, 0] > 0)
        assert_array_equal(log.observations[:, 1], log.observations[:, 0] > 0)


def test_rows_that_hold_the_action_that_led_to_them_are_recognised():
    led_here = [np.vstack([[0, 0], pushes]) for pushes in PUSHES]
    with pytest.raises(BadInput, match=r'led to its observation.*row_action="previous"'):
        from_episodes(PATHS, led_here)
    assert_clean(from_episodes(PATHS, led_here, row_action="previous"))
    assert_clean(from_episodes(PATHS, [np.vstack([pushes, [0, 0]]) for pushes in PUSHES]))
    assert_array_equal(from_episodes(PATHS, led_here, row_action="next").actions[1], PUSHES[0][0])


@pytest.mark.parametrize(
    ("logged", "given", "space"),
    [
        (lambda pushes: (pushes[:, 0] > 0).astype(float).tolist(), None, Discrete(2)),
        (lambda pushes: (pushes > 0).astype(int), None, MultiDiscrete((2, 2))),
        (lambda pushes: (pushes[:, :1] > 0).astype(int), gymnasium.spaces.Discrete(2), Discrete(2)),
        (lambda pushes: pushes[:, 0].clip(-0.5, 0.5), None, Continuous((-0.5,), (0.5,))),
    ],
)
def test_the_actions_are_read_from_the_log_unless_given(logged, given, space):
    assert from_episodes(PATHS, map(logged, PUSHES), given).space == space


@pytest.mark.parametrize(
    ("seen", "done", "space", "cause"),
    [
        (at(3, lambda path: [*path[:-1], [0.0]]), list, None, "episode 3 must have rows of equal length"),
        (at(3, lambda path: path[:, :1]), list, None, "observations of episode 3 must have shape"),
        (list, at(4, lambda pushes: [*pushes[:-1], [0.0]]), None, "episode 4 must have rows of equal length"),
        (list, at(4, lambda pushes: pushes[:, :1]), None, "actions of episode 4 must have shape"),
        (list, at(4, lambda pushes: pushes[:5]), None, "Episode 4 has 17 observations and 5 actions"),
        (list, lambda actions: actions[:-1], None, "20 episodes of observations, but 19"),
        (
            lambda paths: dict(enumerate(paths, 1)),
            lambda done: dict(enumerate(done, 2)),
            None,
            "Episode 1 has",
        ),
        (
            at(2, lambda path: path * [1, np.nan]),
            list,
            None,
            "episode 2, observation entry 1 must be a finite",
        ),
        (list, at(2, lambda pushes: pushes * np.nan), None, "episode 2, action entry 0 must be a finite"),
        (each(lambda path: path * [1, 0]), list, None, "observation entry 1 never changes"),
        (each(lambda path: np.float32(path + 5e6)), list, None, "entry 0 seems to be rounded to float32"),
        (list, each(lambda pushes: pushes * [1, 0]), None, "action entry 1 never changes"),
        (list, each(lambda pushes: pushes * 0), None, "action entry 0 never changes"),
        (list, at(7, lambda pushes: pushes + 2), BOX, "episode 7, action entry 0 must be from -1 to 1"),
        (list, each(np.sign), None, "whole numbers from -1 to 1 for action entry 0"),
        (list, each(lambda pushes: np.round(15 * pushes + 15)), None, "whole numbers from 0 to 30"),
        (list, list, (-1, 1), "space must be"),
        (list, list, Discrete(2), "space has 1 action entries"),
        (lambda paths: paths[0], lambda actions: actions[0][:, 0], None, "list of episodes"),
        (lambda _: [], lambda _: [], None, "no actions"),
        (lambda _: SEEN, lambda _: DONE, None, "data="),
        (lambda _: TABLE, list, None, "data="),
        (
            lambda _: at(1, lambda part: part[["x"]])(frames(TABLE, SEEN)),
            list,
            None,
            "episode 1 need the columns",
        ),
    ],
)
def test_bad_episodes_are_refused_by_episode_or_entry(seen, done, space, cause):
    with pytest.raises(BadInput, match=cause):
        from_episodes(seen(PATHS), done(PUSHES), space)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.assign(y=1.0), "'y' never changes"),
        (TABLE.assign(y=TABLE.y.where(TABLE.run != 20)), "In episode 20, 'y' must be .* blank at step 0"),
        (TABLE.assign(north=TABLE.north.where(TABLE.index != 4)), "In episode 1, 'north' .* blank at step 4"),
        (TABLE.assign(run=TABLE.run.where(TABLE.run != 2)), "'run' is blank in row 13"),
        (TABLE.assign(x="far"), "column 'x' must hold real numbers"),
        (TABLE.drop(columns="east"), "one column called 'east'"),
    ],
)
def test_a_bad_table_is_refused_in_its_own_names(table, cause):
    with pytest.raises(BadInput, match=cause):
        from_table(table)


@pytest.mark.parametrize(
    "saved",
    [
        lambda: TABLE.to_csv(index=False).encode(),
        lambda: (TABLE.to_csv(index=False, lineterminator="\r\n") + ",,,,\r\n\r\n").encode("utf-8-sig"),
        lambda: ("sep=;\nPuck\n\n" + TABLE.to_csv(sep=";", decimal=",")).encode(),
        lambda: TABLE.to_csv(decimal=",").encode(),
        lambda: TABLE.to_csv(sep="\t").encode("utf-16"),
        lambda: TABLE.rename(columns=lambda name: f" {name.upper()} ").to_csv().encode(),
    ],
)
def test_a_file_gives_the_same_log_however_it_was_saved(saved, tmp_path):
    (tmp_path / "log.csv").write_bytes(saved())
    assert_clean(from_table(tmp_path / "log.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_column_may_have_a_degree_sign(encoding, tmp_path):
    TABLE.rename(columns={"x": "T (°C)"}).to_csv(tmp_path / "log.csv", encoding=encoding)
    assert_clean(from_table(tmp_path / "log.csv", ["T (°C)", "y"]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('T,u\n"1,250",0\n900,1', "Line 2 .* '1,250', whose comma could mark decimals or thousands"),
        ("T;u\n1.250;0\n9,5;1", "Line 3 .* '9,5', whose comma"),
        ("T,u\n1,0\n2,5,1", "Line 3 .* has 3 cells"),
        ("T,u\n1,0\nwarm,1", "Line 3 .* 'warm' under 'T'"),
        ("T;power\n1;0", r"no column 'u'. Its header seems to be \['T', 'power'\]"),
        ("T,u,T\n1,0,1", "more than one column called 'T'"),
        ("", "no column 'T', 'u'"),
        (None, "Cannot read"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(text, cause, tmp_path):
    if text is not None:
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        from_table(str(tmp_path / "log.csv"), "T", "u", None)
