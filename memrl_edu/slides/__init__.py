"""Lessons without a kernel: run once, with a picture in place of each widget, and laid out as slides."""
