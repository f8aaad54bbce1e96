"""The `dasknet` command. Only the chosen subcommand's code is imported, so that `--help` is instant."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

import dasknet
from dasknet.analyses import ANALYSES
from dasknet.errors import InputError, RunError
from dasknet.guards.memory import reuse_freed_memory

# Each is a module of this package with `configure(parser)` and `main(values)`.
COMMANDS = {
    "run": "Run the analyses of a job file on one cluster.",
    "submit": "Send a job to a Dask scheduler, Slurm or Kubernetes.",
    "status": "Show a study's stages, progress and failures.",
    "report": "Write a study's report, and its figures as files.",
    "export": "Export results for Cytoscape, Excel, scanpy and other tools.",
    "simulate": "Write a simulated study with its known truth.",
    "demo": "Simulate a study, analyse it, and say how much of the truth was recovered.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _dispatch(words: Sequence[str]) -> None:
    parser = _Parser(prog="dasknet", description=dasknet.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"dasknet {dasknet.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in ({name: analysis.summary for name, analysis in ANALYSES.items()} | COMMANDS).items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:
            module = import_module(f"dasknet.cli.{'analysis' if name in ANALYSES else name}")
            command.set_defaults(command=name)
            module.configure(command)
    values = vars(parser.parse_args(words or ["--help"]))
    if values["command"] not in ANALYSES:
        del values["command"]
    module.main(values)


def _leave(status: int, message: str = "") -> NoReturn:
    """Exit without unloading the libraries or waiting for kernels. Every write is atomic, so nothing is lost."""
    if message:
        print(message, file=sys.stderr)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(dispatch: Callable[[Sequence[str]], None] = _dispatch) -> None:
    """Exit with 0 when done, 2 for bad input or usage, 1 for a failure while running, and 130 when interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(1_000_000)  # Importing the libraries makes a million objects, none of them garbage.
    reuse_freed_memory()
    try:
        dispatch(sys.argv[1:])
        _leave(0)
    except InputError as error:
        _leave(2, f"dasknet: {error}")
    except (RunError, OSError) as error:
        _leave(1, f"dasknet: {error}\nFinished work is kept: run the same command to go on.")
    except MemoryError:
        _leave(1, "dasknet: out of memory. Finished work is kept: run the same command with more memory to go on.")
    except KeyboardInterrupt:
        _leave(130, "dasknet: interrupted. Finished work is kept: run the same command to go on.")
