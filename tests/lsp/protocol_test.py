"""The base protocol, the life cycle, columns, and keeping up with edits."""
import random
import subprocess
from pathlib import Path

from client import GPUC, Client, Refusal, ServerTest, framed

SYMBOLS = {"id": "probe", "method": "workspace/symbol", "params": {"query": ""}}


class LifeCycle(ServerTest):
    def error_of(self, client: Client, method: str) -> int:
        with self.assertRaises(Refusal) as caught:
            client.request(method)
        return caught.exception.code

    def test_only_initialize_comes_first_and_only_exit_last(self) -> None:
        client = Client(self.root, "--stdio")
        client.open("dropped.mi", "x")
        self.assertEqual(self.error_of(client, "shutdown"), -32002)
        self.assertEqual(client.initialize({})["renameProvider"], True)
        self.assertEqual(self.error_of(client, "initialize"), -32600)
        self.assertEqual(client.diagnostics("dropped.mi"), [])
        self.assertIsNone(client.request("shutdown"))
        self.assertEqual(self.error_of(client, "workspace/symbol"), -32600)
        client.notify("exit")
        self.assertEqual(client.process.wait(60), 0)
        client.end()

    def test_exit_without_shutdown_fails(self) -> None:
        client = Client(self.root)
        client.initialize()
        client.notify("exit")
        self.assertEqual(client.process.wait(60), 1)
        client.end()

    def test_the_end_of_the_input_ends_it(self) -> None:
        for data in (b"", b"Content-Length: 100\r\n\r\n{"):
            run = subprocess.run([GPUC, "lsp"], input=data, capture_output=True, timeout=60)
            self.assertEqual((run.returncode, run.stdout), (1, b""))

    def test_asks_to_hear_of_files(self) -> None:
        client = self.start(
            capabilities={"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}})
        request = client.receive()
        self.assertEqual(request["params"]["registrations"][0]["method"],
                         "workspace/didChangeWatchedFiles")
        client.write(framed({"id": request["id"], "result": None}))
        self.assertEqual(client.request("workspace/symbol", {"query": ""}), [])


class Malformed(ServerTest):
    def test_each_gets_an_error_and_the_next_an_answer(self) -> None:
        client = self.opened("let x = 1\n")
        place = client.at("main.mi", "|x")
        cases = [
            (framed(b"{"), None, -32700),
            (framed(b""), None, -32700),
            (framed(b'\xff'), None, -32700),
            (framed(b"[" * 100000), None, -32700),
            (b"Content-Type: text/plain\r\n\r\n{}", None, -32700),
            (b"Content-Length: -1\r\n\r\n", None, -32700),
            (b"Content-Length: 99999999999999999999\r\n\r\n{}", None, -32700),
            (b"Content-Type: application/vscode-jsonrpc; charset=utf-16\r\n" + framed(SYMBOLS),
             None, -32700),
            (framed(b"[]"), None, -32600),
            (framed(b'{"id": 7, "method": "shutdown"}'), 7, -32600),
            (framed({"id": 7, "method": 3}), 7, -32600),
            (framed({"id": {}, "method": "shutdown"}), None, -32600),
            (framed({"id": 7, "method": "shutdown", "params": 3}), 7, -32600),
            (framed({"id": "a", "method": "$/unknown"}), "a", -32601),
            (framed({"id": 7, "method": "textDocument/hover"}), 7, -32602),
            (framed({"id": 7, "method": "textDocument/rename", "params": place}), 7, -32602),
            (framed({
                "id": 7, "method": "textDocument/hover", "params":
                {**place, "position": {"line": -1, "character": 0}}}), 7, -32602),
            (framed({
                "id": 7, "method": "textDocument/hover", "params":
                {**place, "textDocument": {"uri": "file:///closed.mi"}}}), 7, -32602)]
        for data, request, code in cases:
            with self.subTest(data[:90]):
                client.write(data + framed(SYMBOLS))
                reply = client.reply()
                self.assertEqual((reply["id"], reply["error"]["code"]), (request, code))
                self.assertEqual([symbol["name"] for symbol in client.reply()["result"]], ["x"])

    def test_a_notification_gets_no_reply(self) -> None:
        client = self.start()
        for method in ("textDocument/didOpen", "textDocument/didChange", "$/unknown"):
            client.notify(method)
        self.assertEqual(client.request("workspace/symbol", {"query": ""}), [])
        self.assertEqual([message["method"] for message in client.heard], ["window/logMessage"] * 2)

    def test_headers_in_any_case_and_in_pieces(self) -> None:
        client = self.start()
        for byte in b"content-type: application/vscode-jsonrpc; charset=utf8\r\n" + framed(
                SYMBOLS).lower():
            client.write(bytes([byte]))
        self.assertEqual(client.reply()["result"], [])

    def test_text_with_a_zero_or_half_a_character(self) -> None:
        client = self.opened('println("\ud83d") + \0\n')
        self.assertEqual(
            client.diagnostics("main.mi")[0]["range"]["start"], {"line": 0, "character": 15})


class Columns(ServerTest):
    def test_in_each_encoding(self) -> None:
        for offered, column in ((["utf-16"], 17), (["utf-7",
                                                    "utf-8"], 22), (["utf-32",
                                                                     "utf-8"], 16), ([], 17)):
            with self.subTest(offered):
                client = self.start(capabilities={"general": {"positionEncodings": offered}})
                client.open("main.mi", 'println("é€😀" + nope)\n')
                self.assertEqual(
                    client.diagnostics("main.mi")[0]["range"], {
                        "start": {"line": 0, "character": column}, "end": {
                            "line": 0, "character": column + 4}})
                client.replace("main.mi", "nope", '"ok"')
                self.assertEqual(client.diagnostics("main.mi"), [])

    def test_line_ends_and_byte_order_marks(self) -> None:
        self.save("lib.mi", "\ufeffconst K = 1\r\n")
        client = self.opened("\ufefflet a = K /* \r */\r\nuse lib\r\nlet b = a\r\n")
        self.assertEqual(
            client.ask("definition", "main.mi", "b = |a")["range"]["start"],
            {"line": 0, "character": 5})
        self.assertEqual(
            client.ask("definition", "main.mi", "|K")["range"]["start"],
            {"line": 0, "character": 6})
        self.assertEqual(
            client.ask("hover", "main.mi", "|b =")["range"]["start"], {"line": 3, "character": 4})
        changes = client.ask("rename", "main.mi", "|K", newName="LIMIT")["changes"]
        self.assertEqual(client.edited("lib.mi", changes[client.uri("lib.mi")]),
                         "const LIMIT = 1\r\n")

    def test_a_position_past_the_end_is_the_end(self) -> None:
        client = self.opened("let a = 1\r\nlet b = a\r\n")
        place = client.at("main.mi", "|a")
        past = client.request("textDocument/hover",
                              {**place, "position": {"line": 1, "character": 99}})
        self.assertEqual(past["contents"]["value"], "let a int\n")
        self.assertIsNone(
            client.request("textDocument/hover",
                           {**place, "position": {"line": 99, "character": 0}}))

    def test_a_file_keeps_the_uri_that_it_was_opened_with(self) -> None:
        self.save("real/lib.mi", "const K = 1\n")
        (self.root / "link").symlink_to("real")
        client = self.opened("use lib\nlet a = J\n", "real/main.mi")
        uri = client.uri("link/lib.mi").replace("%C3%A9", "%c3%a9").replace("lib.mi", "%6Cib.mi")
        client.open(uri, "const J = 1\n")
        self.assertEqual(client.ask("definition", "real/main.mi", "|J")["uri"], uri)

    def test_an_edit_that_is_not_utf8_is_not_lost(self) -> None:
        for unit in ("utf-8", "utf-16"):
            client = self.start(capabilities={"general": {"positionEncodings": [unit]}})
            client.open("main.mi", "let a = 1\n")
            client.write(client.change("main.mi", 0, 0, "/* caf# ## */ let b = nope\n")
                         .replace(b"# ##", b"\xe9 \xf0\x9f"))
            [shown] = client.diagnostics("main.mi")
            self.assertEqual(client.covered("main.mi", shown["range"]), "nope")

    def test_random_edits_leave_both_sides_with_one_text(self) -> None:
        client = self.opened("")
        chosen = random.Random(1)
        for _ in range(300):
            text = client.texts["main.mi"]
            start = chosen.randint(0, len(text))
            end = min(len(text), start + chosen.randint(0, 2))
            if "\r\n" not in (text[start - 1:start + 1], text[end - 1:end + 1]):
                client.write(
                    client.change("main.mi", start, end,
                                  chosen.choice(["é", "😀x", "\n", "\r\n", "ab", "\r"])))
        text = client.texts["main.mi"]
        client.write(
            client.change("main.mi", len(text), len(text), "*/ nope") +
            client.change("main.mi", 0, 0, "/*"))
        self.assertEqual(
            [client.covered("main.mi", found["range"]) for found in client.diagnostics("main.mi")],
            ["nope"])


class KeepingUp(ServerTest):
    def test_a_burst_of_edits_is_compiled_once(self) -> None:
        client = self.opened("let a = 1\n")
        client.await_diagnostics("main.mi")
        client.heard.clear()
        # Small enough for the pipe to deliver at once.
        client.write(b"".join(client.change("main.mi", 8, 8, "1") for _ in range(10)))
        client.await_diagnostics("main.mi")
        self.assertEqual([message["params"]["version"] for message in client.heard], [11])

    def test_a_cancelled_request_is_not_worked_on(self) -> None:
        client = self.start()
        client.write(
            framed(SYMBOLS) + framed({"method": "$/cancelRequest", "params": {"id": "probe"}}))
        self.assertEqual(client.reply()["error"]["code"], -32800)

    def test_memory_is_flat(self) -> None:
        if b"__asan_init" in Path(GPUC).read_bytes():
            self.skipTest("the sanitizer keeps freed memory, and checks for leaks itself")
        client = self.opened("gpu var a = Array<f32, 64>()\n" +
                             "forall i in 0..64\n    a[i] += 1.0\n" * 20)

        def work(rounds: int) -> float:
            for _ in range(rounds):
                client.replace("main.mi", "1.0", "1.0")
                client.ask("hover", "main.mi", "|forall")
                client.ask("completion", "main.mi", "+= |")
                client.ask("rename", "main.mi", "|a =", newName="b")
                client.diagnostics("main.mi")
            return client.megabytes()

        before = work(20)
        self.assertLess(work(200), before + 2)
