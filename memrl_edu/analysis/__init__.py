"""Measuring trained agents: playback, scores and what goes on inside them."""
