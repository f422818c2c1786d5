"""Returning grades: the uploads for Canvas and Moodle, and an autograder for Gradescope."""
