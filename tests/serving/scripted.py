"""A loopback server that speaks vLLM's protocol and has its faults on demand.

Run as a script it stands for `vllm serve`, with a worker process that ignores SIGTERM.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# What the start-up check expects under its schema.
REPLY = '["zq",7]'

# A prompt of one of these tokens brings on a fault.
HANG, HANG_ALONE, DIE, CUT_REPLY, CUT_BODY, NULL_TEXT, CRASH, MEET = range(101, 109)


class ScriptedVllm(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model, port=0, key=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.key = [model, "tuned"], key
        self.ignores_schema = self.ignores_adapter = self.hung = self.dead = False
        self.released = threading.Event()
        self.meeting = threading.Barrier(4, timeout=30)
        self.bodies = []

    def stop(self):
        self.dead = True
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.key and self.headers["Authorization"] != f"Bearer {self.server.key}":
            return self.send({"error": "Unauthorized"}, 401)
        return self.send({"data": [{"id": name, "max_model_len": 256} for name in self.server.models]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        prompt = body["prompt"]
        server.hung |= prompt == [HANG]
        if server.hung or prompt == [HANG_ALONE]:
            server.released.wait()
        if prompt == [MEET]:
            server.meeting.wait()
        if prompt == [DIE]:
            server.stop()
        if server.dead:
            return None
        if prompt == [CRASH]:
            return self.send({"error": "out of luck"}, 500)

        score = -1.0 if body["model"] == "tuned" and not server.ignores_adapter else -2.0
        choice = {
            "text": REPLY if body.get("structured_outputs") and not server.ignores_schema else "Sure!",
            "finish_reason": "stop",
            "prompt_logprobs": [None, *({token: {"logprob": score}} for token in prompt[1:])],
        }
        if prompt == [CUT_REPLY]:
            choice |= {"text": '[["sou', "finish_reason": "length"}
        if prompt == [NULL_TEXT]:
            choice["text"] = None
        usage = {"prompt_tokens": len(prompt), "completion_tokens": 3, "prompt_tokens_details": None}
        return self.send({"choices": [choice], "usage": usage}, keep=20 if prompt == [CUT_BODY] else None)

    def send(self, content, status=200, keep=None):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode()[:keep])

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--port", type=int)
    parser.add_argument("--served-model-name")
    parser.add_argument("--fail-if", type=Path)
    options, _ = parser.parse_known_args()
    subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"])
    if options.fail_if.exists():
        sys.exit("ValueError: no memory for the cache\n" + "a line of the traceback\n" * 50 + "the last line")
    ScriptedVllm(options.served_model_name, options.port, os.environ["VLLM_API_KEY"]).serve_forever()
