import sys


def main() -> None:
    try:
        from churnsift.cli import main as command  # slow enough for a Ctrl-C to land in
    except KeyboardInterrupt:
        sys.exit(130)
    command.main()


if __name__ == "__main__":
    main()
