"""`python cli.py ...` is the same as `graphstore ...`."""

from graphstore.cli import main

if __name__ == "__main__":
    main()
