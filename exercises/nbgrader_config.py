"""Settings for nbgrader's own commands, which are run in this folder. `memrl release` reads them too."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "memrl"
c.GenerateFeedback.preprocessors = [
    "nbgrader.preprocessors.GetGrades",
    "memrl_edu.homework.nbgrader_feedback.HideHiddenTests",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
