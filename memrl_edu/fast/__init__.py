"""What makes the plain code fast: `scan`, and the compiled online rule. No student has to open it."""
