"""A real llama.cpp server on loopback."""

import contextlib
import subprocess
import time

import httpx
from aiohttp.test_utils import unused_port


@contextlib.contextmanager
def llama_server(program, *options):
    port = unused_port()
    url, command = f"http://127.0.0.1:{port}", [program, "--host", "127.0.0.1", "--port", port, "--offline", *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_healthy(url):
                assert server.poll() is None, "llama-server ended while loading"
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _is_healthy(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"{url}/health").is_success
    return False
