"""The entry point, which imports the rest only once a Ctrl-C can be caught."""

import sys


def main() -> None:
    try:
        from rtdetect.cli.main import main as run

        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
