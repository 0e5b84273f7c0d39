"""`python -m undula`."""

from undula.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
