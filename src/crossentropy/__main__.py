"""`python -m crossentropy` is the `crossentropy` command."""

from crossentropy.cli.app import main

if __name__ == "__main__":
    main()
