"""Logs with print, whose buffer is lost on SIGTERM."""

import json
import os
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        print(json.dumps({"level": "info", "message": self.path, "timestamp": time.time()}))


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
