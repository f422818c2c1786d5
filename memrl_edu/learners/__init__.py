"""Learning rules. Each learner is a generator of `Progress` records, and names no task."""
