"""Homework: the checks that students run, and the instructor's release and grading.

`memrl grade` (grading.py) goes through the packages in this order:

1. `submissions`: whose files are whose.
2. `assessing`: each student's answers, tested in `running`.
3. `marks`: the instructor's entries, merged from grades.csv and added up.
4. `feedback`: the pages.
5. `returning`: the uploads for Canvas and Moodle.
"""
