"""The gradebook beside a model, in any order of typing, saving, resubmitting, regrading and crashing.

In the model, a cell holds the last value typed into it. A save may be refused only if somebody else, or an
earlier save of the same copy, put another value there that this copy has never shown. It must be refused in
that case, unless that same value was read before and has been corrected since: then the correction may stay.
"""

import contextlib
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from memrl_edu.errors import BadInput
from tests.homework.classroom import save
from tests.homework.desk import Desk

STUDENTS = ["Zoë", "bo"]
MARKS = ["0", "1.5", "3"]
VALUES = {"why": MARKS, "read_the_curve": MARKS, "adjustment": ["-2", "1"], "comment": ["Good", "a;b, c"]}
markers, students = st.sampled_from(["first", "second"]), st.sampled_from(STUDENTS)
cells = st.sampled_from([(column, value) for column in VALUES for value in [*VALUES[column], ""]])


class Marking(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.desk = Desk(Path(tempfile.mkdtemp()), STUDENTS)
        self.values = {(student, column): "" for student in STUDENTS for column in VALUES}
        self.changes = dict.fromkeys(self.values, 0)  # how often each cell has changed
        self.copies, self.seen = {}, set()
        for marker in ("first", "second"):
            self.reopen(marker)

    def teardown(self):
        shutil.rmtree(self.desk.out)

    @rule(marker=markers)
    def reopen(self, marker):
        self.copies[marker] = self.desk.open(), dict(self.values), dict(self.changes)

    @rule(marker=markers, student=students, cell=cells, own_file=st.booleans(), crash=st.integers(0, 7))
    def type_and_save(self, marker, student, cell, own_file, crash):
        (rows, opened, changes), (column, value) = self.copies[marker], cell
        where = student, column
        if value == opened[where]:
            return  # the sheet would look as if nothing had been typed
        rows[student][column] = value
        path = self.desk.out / (f"{marker}.csv" if own_file else "grades.csv")
        save(path, rows)
        self.crash_at(crash)
        refused = False
        try:
            self.desk.grade()
        except BadInput as error:
            refused = True
            rivals = [
                (who, what)
                for who, what in self.values
                if f"{what} for {who} is '{rows[who][what]}' there" in str(error)
            ]
            assert len(rivals) == str(error).count("there, but") > 0
            assert all(self.changes[each] > changes[each] for each in rivals)
            self.desk.grade(overrule=True)
            for who, what in rivals:
                self.set((who, what), rows[who][what])
        if (where, changes[where], value) not in self.seen or self.changes[where] == changes[where]:
            assert refused or self.changes[where] == changes[where] or self.values[where] == value
            self.set(where, value)
        elif self.desk.open()[student][column].replace("awaiting a mark", "") == value:
            self.set(where, value)
        self.seen.add((where, changes[where], value))

    def set(self, where, value):
        self.changes[where] += self.values[where] != value
        self.values[where] = value

    def crash_at(self, write):
        """Grade, with the disk full from the given write on. Past the last write, do not grade at all."""
        real, count = Path.replace, iter(range(99))

        def replace(draft, path):
            if next(count) >= write:
                raise OSError(28, "No space left on device")
            return real(draft, path)

        if write < 5:
            with mock.patch.object(Path, "replace", replace), contextlib.suppress(BadInput):
                self.desk.grade()

    @rule(student=students, points=st.sampled_from([0, 9, 16]), crash=st.integers(0, 5))
    def resubmit(self, student, points, crash):
        self.desk.coded[student], self.desk.answers[student] = points, f"worth {points}."
        self.crash_at(crash)
        self.desk.grade()

    @rule(lose_the_sheet=st.booleans())
    def regrade(self, lose_the_sheet):
        before = self.desk.open()
        if lose_the_sheet:
            (self.desk.out / "grades.csv").unlink()
        assert self.desk.grade() == before

    @invariant()
    def the_sheet_shows_the_model(self):
        for student, row in self.desk.open().items():
            typed = {column: self.values[student, column] for column in VALUES}
            assert {column: row[column].replace("awaiting a mark", "") for column in VALUES} == typed
            points = [float(value or 0) for column, value in typed.items() if column != "comment"]
            assert float(row["score"]) == self.desk.coded[student] + sum(points)


TestMarking = Marking.TestCase
TestMarking.settings = settings(max_examples=60, stateful_step_count=25)
