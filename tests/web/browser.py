"""Drives headless Chromium over its DevTools pipe, and serves it a folder over loopback."""
import base64
import functools
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FLAGS = (
    "--headless", "--remote-debugging-pipe", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--window-size=800,600",
)
WEBGPU = "--enable-unsafe-webgpu"
HANG_SECONDS = 300
MISSING = "no Chromium was found; install `chromium`, or set CHROMIUM to a browser"


class BrowserError(Exception):
    pass


def find_chromium() -> str | None:
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else ["chromium", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Site:
    """A scratch folder, served until `close`."""

    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        (self.folder / "blank.html").write_text('<!doctype html><link rel="icon" href="data:,">')
        handler = functools.partial(QuietHandler, directory=self.folder)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.server.server_port}/{path}"

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
        self.scratch.cleanup()


class Browser:
    """One tab, for one thread at a time."""

    def __init__(self, chromium: str) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, WEBGPU, f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3 and answers on 4.
        plumbing = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
        self.process = subprocess.Popen(
            ["sh", "-c", plumbing, "sh", chromium, *flags, "about:blank"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, start_new_session=True,
        )
        self.received = b""
        self.last_id = 0
        self.complaints: list[str] = []  # uncaught exceptions, and what WebGPU says on the console
        self.session: Json = {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.send(f"{domain}.enable")

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.profile.cleanup()

    def receive(self) -> Json:
        assert self.process.stdout
        while b"\0" not in self.received:
            if not select.select([self.process.stdout], [], [], HANG_SECONDS)[0]:
                raise BrowserError(f"the browser has been silent for {HANG_SECONDS} s")
            if not (chunk := self.process.stdout.read(1 << 20)):
                raise BrowserError("the browser has ended")
            self.received += chunk
        text, self.received = self.received.split(b"\0", 1)
        message: Json = json.loads(text)
        match message.get("method"):
            case "Runtime.exceptionThrown":
                self.complaints.append(describe(message["params"]["exceptionDetails"]))
            case "Log.entryAdded" if is_from_webgpu(entry := message["params"]["entry"]):
                self.complaints.append(entry["text"])
            case "Inspector.targetCrashed":
                raise BrowserError("the page has crashed")
        return message

    def send(self, method: str, **params: Any) -> Json:
        assert self.process.stdin
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise BrowserError(f"{method}: {reply['error']['message']}")
        result: Json = reply["result"]
        return result

    def open(self, url: str) -> None:
        self.send("Page.navigate", url=url)
        self.wait_for(f"location.href === {json.dumps(url)} && document.readyState === 'complete'")

    def evaluate(self, expression: str) -> Any:
        """Gives the value, once it has settled if it is a promise."""
        reply = self.send("Runtime.evaluate", expression=expression, awaitPromise=True,
                          returnByValue=True)
        if "exceptionDetails" in reply:
            raise BrowserError(describe(reply["exceptionDetails"]))
        return reply["result"].get("value")

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + HANG_SECONDS / 5
        while not self.evaluate(f"Boolean({condition})"):
            if time.monotonic() > deadline:
                raise BrowserError(f"never true: {condition}; {self.complaints}")
            time.sleep(0.02)

    def screenshot(self) -> bytes:
        """The window as a PNG file."""
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])


def is_from_webgpu(entry: Json) -> bool:
    return entry["source"] == "rendering" and not entry["text"].startswith("Canvas2D")


def describe(details: Json) -> str:
    return str(details.get("exception", {}).get("description", details["text"]))


class BrowserTest(unittest.TestCase):
    """Its tests share one browser and one site."""
    browser: Browser
    site: Site

    @classmethod
    def setUpClass(cls) -> None:
        if not (chromium := find_chromium()):
            raise unittest.SkipTest(MISSING)
        cls.site = Site()
        cls.addClassCleanup(cls.site.close)
        cls.browser = Browser(chromium)
        cls.addClassCleanup(cls.browser.close)
