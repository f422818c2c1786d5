"""Trained networks that act, and the files that hold them."""
