"""Homework: self-checks for students, and release and grading for instructors."""
