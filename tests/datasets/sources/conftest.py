"""A web server on the loopback interface. No test asks any other."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mqsrun.datasets.sources import download, repositories


class Handler(BaseHTTPRequestHandler):
    """Gives each path's replies in turn, and its last one from then on."""

    def do_GET(self):
        self.server.asked.append(self.path)
        replies = self.server.replies.get(self.path, [404])
        with suppress(ConnectionError):
            self.reply(replies.pop(0) if len(replies) > 1 else replies[0])

    def reply(self, reply):
        match reply:
            case bytes():
                self.begin(200, len(reply))
                self.wfile.write(reply)
            case int():
                self.begin(reply, 0)
            case (status, headers, content):
                self.begin(status, len(content), **headers)
                self.wfile.write(content)
            case "redirect":
                self.begin(302, 0, Location="/moved")
            case "cut":
                self.begin(200, 400)
                self.wfile.write(b"x" * 99)
            case "stall":
                self.begin(200, 400)
                self.server.done.wait()
            case "silent":
                self.server.done.wait()
            case "trickle":
                self.begin(200, 10**6)
                self.drip()
            case "trickle headers":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nServer: ")
                self.drip()

    def begin(self, status, length, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def drip(self):
        while not self.server.done.wait(0.01):
            self.wfile.write(b"x")

    def log_message(self, *_):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    return tmp_path / "data"


@pytest.fixture
def server(folder, monkeypatch):
    """It stands in for both repositories too."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.done = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(repositories, "UCI_API", server.url + "/api/dataset?id={}")
        monkeypatch.setattr(repositories, "OPENML_API", server.url + "/api/v1/json/data/{}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()
