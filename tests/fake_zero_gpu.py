"""A stand-in on loopback for the scheduler that the real `spaces` package asks for a GPU."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

# `spaces` cannot be imported on ZeroGPU beside a torch that was built without CUDA.
AS_A_CUDA_BUILD = """
import torch
if not torch.version.cuda:
    torch.version.cuda, torch._C._cuda_init, torch.cuda._is_in_bad_fork = "12.8", None, bool
"""


class FakeZeroGPU(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []  # their paths
        self.quota = 1000  # slices
        (home / "cgroup").write_text("0::/space\n")
        self.env = {
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{self.server_port}",
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(home / "cgroup"),
            "ZEROGPU_OFFLOAD_DIR": str(home / "offload"),
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(path := urlsplit(self.path).path)
        slices = self.server.requests.count("/schedule")
        # An idle GPU's worker is used again, and otherwise a new one is forked.
        status, answer = 200, {"idle": slices % 3 > 0, "nvidiaIndex": 0, "nvidiaUUID": "none"}
        if path == "/schedule" and slices > self.server.quota:
            status, answer = 429, {"left": 0, "wait": 3600}
        body = json.dumps(answer | {"allowToken": "allowed"}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
