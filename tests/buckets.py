"""An S3 server on loopback, and an environment in which no client can reach any other host."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

SECRET = "very-secret-key"
_SERVE = """
import logging, sys
from moto.server import ThreadedMotoServer
logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


def confine(monkeypatch, endpoint, credentials=True):
    """boto then asks no metadata address, reads no file of the user's, and talks only to the endpoint."""
    import s3fs

    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in environment(endpoint, credentials).items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()


def environment(endpoint, credentials=True):
    keys = {"AWS_ACCESS_KEY_ID": "test-key-id", "AWS_SECRET_ACCESS_KEY": SECRET}
    return {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_DEFAULT_REGION": "us-east-1",
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), os.devnull),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1"),
        **(keys if credentials else {}),
    }


@contextmanager
def s3_server():
    """Gives the endpoint of moto's server, in a process of its own."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | environment("http://127.0.0.1")
    with subprocess.Popen([sys.executable, "-c", _SERVE], env=env, **pipes) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@contextmanager
def silent_port():
    """Gives an endpoint of ours that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def upload(path, url):
    """Copy a file or a folder to s3://BUCKET/KEY, and return that URL."""
    import s3fs

    store, path = s3fs.S3FileSystem(config_kwargs={"read_timeout": 300}), Path(path)
    store.makedirs(url.split("/")[2], exist_ok=True)
    if path.is_file():
        store.put_file(str(path), url)
    for file in filter(Path.is_file, path.rglob("*")):
        store.put_file(str(file), f"{url}/{file.relative_to(path).as_posix()}")
    return url
