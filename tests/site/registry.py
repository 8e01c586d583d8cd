"""A stand-in for Confluent's Schema Registry: as much of its API as its own Python client needs."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER, PASSWORD = "reader", "hunter2"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        entry = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        subject, schemas = self._steps()[1], self.server.schemas
        if (entry := entry | {"subject": subject, "version": 1}) not in schemas:
            schemas.append(entry)
        self._reply(200, entry | {"id": schemas.index(entry) + 1})

    def do_GET(self):
        self.server.requests += 1
        kind, *steps = self._steps()
        found = [
            entry | {"id": number}
            for number, entry in enumerate(self.server.schemas, 1)
            if (steps[1] == str(number) if kind == "schemas" else steps[0] == entry["subject"])
        ]
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.server.outage:
            self._reply(*self.server.outage)
        elif self.headers["Authorization"] != f"Basic {login}":
            self._reply(401, {"error_code": 401, "message": "Unauthorized"})
        elif found:
            self._reply(200, found[0])
        else:
            self._reply(404, {"error_code": 40403, "message": "Schema not found"})

    def _steps(self):
        return [unquote(step) for step in urlsplit(self.path).path.split("/")[1:]]

    def _reply(self, status, body):
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


@contextmanager
def start_registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.schemas, server.outage, server.requests = [], None, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
