"""A gradebook with made-up results, so that tests of the marks run no notebook."""

from memrl_edu.homework.assessing.results import Standing
from memrl_edu.homework.marks.gradebook import Gradebook
from tests.homework.classroom import save, sheet


class Desk:
    """Each student has 16 coded points, and two written answers of 3 points await a mark."""

    def __init__(self, out, students=("Zoë", "bo")):
        self.out = out
        self.maxima = {"code": 16.0, "read_the_curve": 3.0, "why": 3.0}
        self.coded = dict.fromkeys(students, 16)
        self.answers = dict.fromkeys(students, "first")
        self.absent = set()
        (out / ".memrl").mkdir(parents=True)
        self.grade()

    def standing(self, student):
        if self.coded[student] is None:
            return Standing({}, {}, ["the file is corrupt"], [], student, True)
        points = {"code": self.coded[student], "read_the_curve": None, "why": None}
        answers = {"read_the_curve": "same", "why": self.answers[student]}
        return Standing(points, answers, [], [], student, student not in self.absent)

    def grade(self, overrule=False):
        book = Gradebook(self.out, "toy", self.maxima, overrule)
        book.write({student: self.standing(student) for student in self.coded}, {})
        self.summary = "\n".join(book.messages)
        return sheet(self.out)

    def open(self):
        return sheet(self.out)

    def save(self, rows, name="grades.csv", **form):
        save(self.out / name, rows, **form)
        return self.grade()

    def type(self, rows=None, **cells):
        """Type into Zoë's row of an open sheet, or of a fresh one, save and grade. Returns her new row."""
        rows = self.open() if rows is None else rows
        rows["Zoë"] |= cells
        return self.save(rows)["Zoë"]
