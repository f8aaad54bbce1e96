"""Dask clients: of a cluster of threads in this process, or of a scheduler that is already running."""

import json
import logging
import os
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security
from distributed.utils import silence_logging_cmgr

from dasknet.engine.threads import ProcessSetting, in_background
from dasknet.errors import InputError
from dasknet.guards.secrets import redacted
from dasknet.settings.base import Execution

LOOPBACK = "127.0.0.1"
CORES = int(CPU_COUNT)
"""That this process may use, within any container's limit."""
CONNECT_SECONDS = 10
CLOSE_SECONDS = 2
_LOCAL_CONFIG = {
    "distributed.worker.profile.enabled": False,  # It takes the GIL a hundred times a second.
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.scheduler.worker-ttl": None,  # A laptop that sleeps has not lost its worker.
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
"""Dask takes these only from its global settings, which hold them just while the cluster starts."""
_log, _silence = ProcessSetting(), partial(silence_logging_cmgr, logging.CRITICAL + 1)
_starting = threading.Lock()  # Two clusters that start at once race in Dask's own imports.


class _Threads(Executor):
    """Dask's own pool waits for running kernels when it closes, and again when Python exits."""

    def submit[T](self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        return in_background(function, *arguments, **keywords)


@contextmanager
def _local(execution: Execution) -> Iterator[Client]:
    """Kernels release the GIL, so threads use every core, and they start in a twentieth of a process's time."""
    security = Security(require_encryption=False)  # Nothing leaves the process.
    with _starting, dask.config.set(_LOCAL_CONFIG):
        cluster = LocalCluster(
            n_workers=1,
            threads_per_worker=execution.workers or CORES,
            processes=False,
            protocol="inproc",  # No port that another user of the machine could send code to.
            worker_dashboard_address=f"{LOOPBACK}:0",
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            silence_logs=False,
            executor=_Threads(),
            security=security,
        )
    with cluster, Client(cluster, set_as_default=False, security=security) as client:
        yield client


def _address(scheduler: str) -> str:
    """Dask would wait for ever for a scheduler file that is missing."""
    if not os.path.isfile(scheduler):
        if ":" not in scheduler:
            raise InputError(f"--scheduler {scheduler}: neither a file nor an address such as tcp://host:8786.")
        return scheduler
    try:
        return str(json.loads(Path(scheduler).read_bytes())["address"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"--scheduler {scheduler}: not a file that dask scheduler --scheduler-file wrote.") from None


def _security(execution: Execution, address: str) -> Security:
    files = {
        "tls_ca_file": execution.tls_ca_file,
        "tls_client_cert": execution.tls_cert,
        "tls_client_key": execution.tls_key,
    }
    given: dict[str, Any] = {name: file for name, file in files.items() if file}
    for file in given.values():
        if not os.path.isfile(file):
            raise InputError(f"{file}: no such file.")
    if given and not address.startswith("tls://"):
        raise InputError(f"--scheduler {address} would not be encrypted. With certificates, give a tls:// address.")
    security = Security(**given)
    if address.startswith("tls://"):
        try:
            context = security.get_connection_args("client")["ssl_context"]
        except ssl.SSLError:
            raise InputError("The TLS certificates and key are not PEM files that belong together.") from None
        if context is None:
            raise InputError(f"--scheduler {address} needs --tls-ca-file, --tls-cert and --tls-key.")
    return security


@contextmanager
def _remote(execution: Execution, scheduler: str) -> Iterator[Client]:
    address = _address(scheduler)
    security = _security(execution, redacted(address))
    try:
        client = Client(address, security=security, set_as_default=False, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        cause = ", or it does not accept these certificates" if address.startswith("tls://") else ""
        raise InputError(f"--scheduler {redacted(address)}: no Dask scheduler answers there{cause}.") from error
    try:
        yield client
    finally:
        with suppress(OSError):  # The scheduler is gone.
            client.close(CLOSE_SECONDS)


@contextmanager
def connected(execution: Execution) -> Iterator[Client]:
    """A client, with Dask's log kept off the console: failures reach the user once, in dasknet's words."""
    connection = _remote(execution, execution.scheduler) if execution.scheduler else _local(execution)
    with _log.held(_silence), connection as client:
        # asyncio would print the timers that fire as the client's own loop stops, whenever they are collected.
        client.loop.asyncio_loop.set_exception_handler(lambda *_: None)  # type: ignore[union-attr]
        yield client
