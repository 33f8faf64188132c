"""What `submit` says when a proxy, and not the server, answers an upload."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mistakebound.api.http_client import ApiClient
from mistakebound.api.submissions import submit_bot
from mistakebound.common.errors import BadInput


@contextmanager
def run_proxy(upload_status):
    """With no `upload_status`, it closes the connection of an upload."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"limits": {"upload_bytes": 10**6}}).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if upload_status:
                self.send_response(upload_status)
                if upload_status == 301:
                    self.send_header("Location", "/moved")
                self.end_headers()
                self.wfile.write(b"<html>proxy</html>")

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (413, "status 413 .* refuses a request of 2,000 bytes"),
        (403, "status 403 .* a proxy refused"),
        (502, "status 502 .* try again"),
        (301, "status 301 .* a redirect to /moved"),
        (200, "gave no JSON"),
        (None, "failed during an upload of 2,000 bytes"),
    ],
)
def test_a_failed_upload_names_its_cause(write, status, expected):
    bot = write("mine.py", "#" * 2000)
    with run_proxy(status) as url, pytest.raises(BadInput, match=expected) as failure:
        submit_bot(ApiClient(url), str(bot))
    assert "cannot reach" not in str(failure.value)
