"""The process that `dasknet submit` starts, here or on a cluster. It is not one of the user's commands."""

from dasknet.cli import main
from dasknet.submit.driving import drive

if __name__ == "__main__":
    main(lambda _: drive())
