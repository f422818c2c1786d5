"""Where `memrl` and `python -m memrl_edu` begin."""

import sys


def main() -> None:
    """Run the command line or, if a package that it needs is broken, the doctor."""
    try:
        from memrl_edu import cli
    except ImportError as error:
        from memrl_edu.doctor import diagnose

        sys.exit(f"memrl cannot start: {error}.\n{diagnose()}")
    cli.main()


if __name__ == "__main__":
    main()
