"""The process that `dasknet submit` starts, here or on a cluster. It is not one of the user's commands."""

from collections.abc import Sequence

from dasknet.cli import main
from dasknet.cli.analysis import summarise
from dasknet.submit.driving import drive
from dasknet.submit.ticket import Ticket


def _dispatch(words: Sequence[str]) -> None:
    ticket = Ticket.take()
    summarise(ticket.job.settings.out, drive(ticket))


if __name__ == "__main__":
    main(_dispatch)
