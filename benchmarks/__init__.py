"""Our speed and results beside the alternatives. `python -m benchmarks --help` lists the parts."""
