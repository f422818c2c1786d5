"""Settings for nbgrader's own commands, which are run in this folder. `memrl release` reads them too."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "memrl"
