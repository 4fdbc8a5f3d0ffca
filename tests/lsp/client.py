"""An editor's side of the Language Server Protocol, for the tests and the benchmark of `gpuc lsp`.

It counts columns by itself, with Python's codecs, and keeps its own copy of each open file.
"""
import json
import os
import re
import select
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

GPUC = os.path.abspath(os.environ.get("GPUC", "build/gpuc"))
PATIENCE = 120
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
LINE_END = re.compile("\r\n|\r|\n")
CAPABILITIES = {
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True}, "rename":
        {"prepareSupport": True}}}


class Refusal(Exception):
    def __init__(self, error: dict) -> None:
        super().__init__(error["message"])
        self.code = error["code"]


def framed(message: Any) -> bytes:
    content = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message
                                                                     }).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


class Client:
    def __init__(self, root: Path, *options: str, environment: dict | None = None,
                 program: str = GPUC) -> None:
        self.root = root
        self.process = subprocess.Popen([program, "lsp", *options], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, bufsize=0, cwd=root,
                                        env={**os.environ, **(environment or {})})
        self.unread = b""
        self.encoding = "utf-16"
        self.last_id = 0
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.shown: dict[str, list] = {}
        self.heard: list[dict] = []

    # Messages

    def write(self, data: bytes) -> None:
        while data:
            data = data[self.process.stdin.write(data):]

    def read_more(self) -> None:
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the server is silent"
        data = self.process.stdout.read(1 << 20)
        assert data, f"the server ended with status {self.process.wait()}"
        self.unread += data

    def receive(self) -> dict:
        while not (header := re.match(rb"Content-Length: (\d+)\r\n\r\n", self.unread)) or \
                len(self.unread) < header.end() + int(header[1]):
            self.read_more()
        end = header.end() + int(header[1])
        message, self.unread = json.loads(self.unread[header.end():end]), self.unread[end:]
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            self.heard.append(message)
        if message.get("method") == "textDocument/publishDiagnostics":
            self.shown[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message

    def reply(self) -> dict:
        while "method" in (message := self.receive()):
            pass
        assert ("result" in message) != ("error" in message)
        return message

    def notify(self, method: str, params: Any = None) -> None:
        self.write(framed({"method": method, "params": params or {}}))

    def request(self, method: str, params: Any = None) -> Any:
        self.last_id += 1
        self.write(framed({"id": self.last_id, "method": method, "params": params or {}}))
        reply = self.reply()
        assert reply["id"] == self.last_id
        if "error" in reply:
            raise Refusal(reply["error"])
        return reply["result"]

    def initialize(self, capabilities: dict = CAPABILITIES) -> dict:
        result = self.request("initialize",
                              {"rootUri": self.root.as_uri(), "capabilities": capabilities})
        self.encoding = result["capabilities"]["positionEncoding"]
        self.notify("initialized")
        return result["capabilities"]

    def end(self) -> int:
        self.process.stdin.close()
        self.process.stdout.read()
        self.process.stdout.close()
        return self.process.wait(PATIENCE)

    def megabytes(self) -> float:
        return int(
            re.search(r"VmRSS:\s*(\d+)",
                      Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    # Files and places

    def uri(self, name: str) -> str:
        return name if ":" in name else (self.root / name).as_uri()

    def text(self, name: str) -> str:
        return self.texts[name] if name in self.texts else (self.root /
                                                            name).read_bytes().decode("utf-8-sig")

    def position(self, text: str, offset: int) -> dict:
        lines = LINE_END.split(text[:offset])
        codec, size = CODECS[self.encoding]
        return {
            "line": len(lines) - 1, "character":
            len(lines[-1].encode(codec, "surrogatepass")) // size}

    def offset(self, text: str, position: dict) -> int:
        start = ([0] + [end.end() for end in LINE_END.finditer(text)])[position["line"]]
        codec, size = CODECS[self.encoding]
        before = text[start:start + position["character"]].encode(codec)[:position["character"] *
                                                                         size].decode(codec)
        assert not LINE_END.search(before)
        return start + len(before)

    def covered(self, name: str, span: dict) -> str:
        text = self.text(name)
        return text[self.offset(text, span["start"]):self.offset(text, span["end"])]

    def at(self, name: str, marked: str) -> dict:
        """The place of the `|` in the first text that is `marked` without it."""
        text = self.text(name)
        offset = text.index(marked.replace("|", "")) + marked.index("|")
        return {"textDocument": {"uri": self.uri(name)}, "position": self.position(text, offset)}

    def ask(self, method: str, name: str, marked: str, **more: Any) -> Any:
        return self.request(f"textDocument/{method}", {**self.at(name, marked), **more})

    def open(self, name: str, text: str | None = None) -> None:
        self.texts[name], self.versions[name] = self.text(name) if text is None else text, 1
        self.notify(
            "textDocument/didOpen", {
                "textDocument": {
                    "uri": self.uri(name), "languageId": "miri", "version": 1, "text":
                    self.texts[name]}})

    def close(self, name: str) -> None:
        del self.texts[name], self.versions[name]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    def change(self, name: str, start: int, end: int, new: str) -> bytes:
        """Gives the message, for the caller to send."""
        text = self.texts[name]
        span = {"start": self.position(text, start), "end": self.position(text, end)}
        self.texts[name] = text[:start] + new + text[end:]
        self.versions[name] += 1
        return framed({
            "method": "textDocument/didChange", "params": {
                "textDocument": {"uri": self.uri(name), "version": self.versions[name]},
                "contentChanges": [{"range": span, "text": new}]}})

    def replace(self, name: str, old: str, new: str) -> None:
        start = self.texts[name].index(old)
        self.write(self.change(name, start, start + len(old), new))

    def edited(self, name: str, edits: list) -> str:
        text = original = self.text(name)
        spans = [(self.offset(original, edit["range"]["start"]),
                  self.offset(original, edit["range"]["end"]), edit["newText"]) for edit in edits]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def await_diagnostics(self, name: str) -> None:
        wanted = {"uri": self.uri(name), "version": self.versions[name]}
        while not wanted.items() <= self.receive().get("params", {}).items():
            pass

    def diagnostics(self, name: str) -> list:
        """What is shown once the server has caught up, which it does while it has no message."""
        self.open("untitled:probe", "")
        self.await_diagnostics("untitled:probe")
        self.close("untitled:probe")
        self.request("workspace/symbol", {"query": "\t"})
        return self.shown.get(self.uri(name), [])


class ServerTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="lsp é ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()

    def save(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def start(self, *options: str, capabilities: dict = CAPABILITIES,
              environment: dict | None = None, program: str = GPUC) -> Client:
        client = Client(self.root, *options, environment=environment, program=program)
        client.initialize(capabilities)
        self.addCleanup(self.stop, client)
        return client

    def stop(self, client: Client) -> None:
        self.assertIsNone(client.request("shutdown"))
        client.notify("exit")
        self.assertEqual(client.end(), 0)

    def opened(self, text: str, name: str = "main.mi") -> Client:
        client = self.start()
        client.open(name, text)
        return client
