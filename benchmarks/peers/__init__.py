"""Other libraries on our tasks. Each module is a program, so that its start-up can be timed too."""
