"""`python -m memrl_edu` is the `memrl` command."""

from memrl_edu.cli import main

if __name__ == "__main__":
    main()
