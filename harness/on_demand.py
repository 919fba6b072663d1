"""Servers that several processes share. Each starts when it is first asked for, and one process owns them all."""

import json
import subprocess
import threading
import traceback
import xmlrpc.client
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from xmlrpc.server import SimpleXMLRPCServer

from harness.servers import servers_folder

# Runs a server in the given folder, and yields its address in a form that JSON can hold.
Launcher = Callable[[Path], AbstractContextManager[Any]]


class _RpcServer(ThreadingMixIn, SimpleXMLRPCServer):
    """A thread for each request, so that a server that is slow to start holds up no other."""

    daemon_threads = True
    request_queue_size = 128


@contextmanager
def servers_on_demand(launchers: Mapping[str, Launcher]) -> Iterator[str]:
    """A URL that any process may give to `demand_server`. Leaving the block stops the servers that were started."""
    starts: dict[str, Future[Any]] = {}
    lock = threading.Lock()
    # The pool is left before `running`, so a server that is still starting is awaited, and then stopped too.
    with (
        servers_folder() as folder,
        ExitStack() as running,
        ThreadPoolExecutor(len(launchers)) as pool,
        _RpcServer(("127.0.0.1", 0), logRequests=False) as rpc,
    ):

        def start(name: str) -> Any:
            return running.enter_context(launchers[name](folder / name))

        def demand(name: str) -> str:
            with lock:
                if name not in starts:
                    starts[name] = pool.submit(start, name)
            # The reply is JSON, since XML cannot hold every character of a server's log.
            if error := starts[name].exception():
                return json.dumps({"failure": _describe(error)})
            return json.dumps({"address": starts[name].result()})

        rpc.register_function(lambda name: demand(str(name)), "demand")
        threading.Thread(target=rpc.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{rpc.server_address[1]}"
        finally:
            rpc.shutdown()


def demand_server(owner_url: str, name: str) -> Any:
    """A server's address, once it answers. A start that fails is not tried again: every caller gets its cause."""
    with xmlrpc.client.ServerProxy(owner_url) as owner:
        reply = json.loads(str(owner.demand(name)))
    if "failure" in reply:
        raise RuntimeError(f"the shared server `{name}` did not start:\n{reply['failure']}")
    return reply["address"]


def _describe(error: BaseException) -> str:
    """The traceback, and what a failed program wrote to its stderr."""
    text = "".join(traceback.format_exception(error))
    if isinstance(error, subprocess.CalledProcessError) and isinstance(error.stderr, bytes):
        text += error.stderr.decode(errors="replace")
    return text
