"""What makes the plain code fast: `scan`, and the online rule compiled by numba. No lesson needs its insides."""
