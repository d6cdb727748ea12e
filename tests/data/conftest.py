import shutil
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from deadpan.training.data import fetch, fetching, indexes
from deadpan.training.data.catalogue import catalogue
from tests.data.made_up import INDEXES, REPOSITORIES


class GitHandler(BaseHTTPRequestHandler):
    """Hands each request to git's own HTTP backend."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        self.server.asked.add("/".join(path.split("/")[1:3]))
        if self.server.refuses(path, body):
            return self.send_error(503)
        environment = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        command = [self.server.git, "-c", "uploadpack.allowFilter=true", "http-backend"]
        reply = subprocess.run(command, input=body, env=environment, capture_output=True).stdout
        self.server.sent += len(reply)
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    """Stands in for GitHub, with made-up files under the real repositories' names and paths."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), GitHandler)
        self.root, self.git, self.commits = root, shutil.which("git"), {}
        self.asked, self.sent, self.refuses = set(), 0, lambda path, body: False

    def publish(self, repository, files):
        """Pins a commit of these files, then buries it under one that deletes them all."""
        folder = self.root / repository
        subprocess.run(["git", "init", "-q", "--bare", "--template=", folder], check=True)
        commit = b"commit refs/heads/main\n%bcommitter A <a@example.org> 0 +0000\ndata 0\n"
        stream = commit % b"mark :1\n"
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            stream += b"M 644 inline %b\ndata %d\n%b\n" % (name.encode(), len(data), data)
        stream += b"\n" + commit % b"" + b"deleteall\n\nget-mark :1\n"
        pinned = subprocess.check_output(["git", "-C", folder, "fast-import", "--quiet", "--force"], input=stream)
        self.commits[repository] = pinned.decode().strip()

    def fetch(self, folder, *names):
        """The real fetch, of the named sets or all, with only the commits and the indexes swapped."""

        def pin(upstream):
            if upstream.repository not in self.commits:
                self.publish(upstream.repository, REPOSITORIES[upstream.repository])
            return replace(upstream, commit=self.commits[upstream.repository])

        for name, text in INDEXES.items():
            (self.root / name).write_text(text)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "127.0.0.1")
            patch.setattr(indexes, "INDEXES", self.root)
            chosen = [one for one in catalogue() if one.name in names or not names]
            sets = [replace(one, upstreams=list(map(pin, one.upstreams))) for one in chosen]
            patch.setattr(fetching, "catalogue", lambda: sets)
            return fetch(folder, f"http://127.0.0.1:{self.server_port}")


def serve(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub")) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def hub(tmp_path_factory):
    yield from serve(tmp_path_factory)


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for hub in serve(tmp_path_factory):
        assert hub.fetch(folder) == {"fetched": 21, "skipped": 0}
    return folder
