"""The repository's own programs, whole and damaged. LSP_PROGRAMS is how many to take of each."""
import os
import random
import re
from pathlib import Path

from client import Client, Refusal, ServerTest

REPOSITORY = Path(__file__).resolve().parents[2]
COUNT = int(os.environ.get("LSP_PROGRAMS", 8))
KEYWORDS = set(
    "and as break const continue do else false fn for forall forever frame gpu host if implements "
    "in let not or out private public return shared struct true unless until use var while "
    "Accelerable gpu_context".split())
NAME_OR_TEXT = re.compile(
    r"""//.*|#!.*|/\*(?s:.*?)\*/|f?"(?:\\.|[^"\\])*"|f?'(?:\\.|[^'\\])*'|\buse .*|@\w+|"""
    r"""\d\w*|([A-Za-z_]\w*)""")
PIECES = [
    ".", "(", ")", "[", ",", "<", '"', 'f"{', "\n", "\n    ", "fn ", "let ", "struct ", "use ", ":",
    "é"]


def programs(folder: str, seed: int) -> list[Path]:
    paths = sorted((REPOSITORY / folder).rglob("*.mi"))
    return random.Random(seed).sample(paths, min(COUNT, len(paths)))


def names_in(text: str) -> list[re.Match]:
    return [found for found in NAME_OR_TEXT.finditer(text) if found[1] and found[1] not in KEYWORDS]


class Corpus(ServerTest):
    def load(self, client: Client, path: Path) -> str:
        for module in path.parent.glob("*.mi"):
            if re.search(rf"use .*\b{module.stem}\b", path.read_text(errors="replace")):
                self.save(module.name, module.read_text())
        client.open("main.mi", path.read_text(errors="replace"))
        return client.texts["main.mi"]

    def place(self, client: Client, offset: int) -> dict:
        return {
            "textDocument": {"uri": client.uri("main.mi")}, "position":
            client.position(client.texts["main.mi"], offset)}

    def test_every_name_of_a_right_program_is_known_and_can_be_renamed(self) -> None:
        client = self.start()
        for path in programs("samples", 1) + programs("tests/lang", 2):
            text = self.load(client, path)
            # The pattern for names knows no comments inside comments.
            if client.diagnostics("main.mi") or text.count("/*") > 1:
                continue
            names = names_in(text)
            for name in random.Random(3).sample(names, min(len(names), 40)):
                with self.subTest(path=path, name=name[1],
                                  line=text.count("\n", 0, name.start()) + 1):
                    place = self.place(client, name.start())
                    self.assertIn(name[1],
                                  client.request("textDocument/hover", place)["contents"]["value"])
                    try:
                        changes = client.request("textDocument/rename",
                                                 {**place, "newName": "a_new_name"})
                        self.assertIn(place["position"], [
                            edit["range"]["start"]
                            for edit in changes["changes"][client.uri("main.mi")]])
                    except Refusal as refusal:
                        self.assertRegex(str(refusal), "library|`main`|gpu frame|of a file")

    def test_a_fix_removes_its_mistake(self) -> None:
        client = self.start()
        for path in programs("tests/lang", 4):
            text = self.load(client, path)
            whole = {"start": client.position(text, 0), "end": client.position(text, len(text))}
            for action in client.request("textDocument/codeAction",
                                         {**self.place(client, 0), "range": whole}):
                [wrong] = action["diagnostics"]
                with self.subTest(path=path, action=action["title"],
                                  line=wrong["range"]["start"]["line"] + 1):
                    client.open("main.mi", text)
                    before = [found["message"] for found in client.diagnostics("main.mi")]
                    client.open(
                        "main.mi",
                        client.edited("main.mi", action["edit"]["changes"][client.uri("main.mi")]))
                    after = [found["message"] for found in client.diagnostics("main.mi")]
                    self.assertLess(after.count(wrong["message"]), before.count(wrong["message"]))

    def test_damaged_text_gets_answers_with_places_inside_it(self) -> None:
        client = self.start()
        chosen = random.Random(5)
        for path in programs("samples", 6) + programs("tests/lang", 7):
            self.load(client, path)
            for _ in range(10):
                size = len(client.texts["main.mi"])
                start, piece = chosen.randint(0, size), chosen.choice(PIECES)
                client.write(
                    client.change("main.mi", start, min(size, start + chosen.choice([0, 1, 9])),
                                  piece))
                place = self.place(client, start + len(piece))
                for method in ("completion", "signatureHelp", "definition", "references",
                               "documentSymbol", "hover", "formatting"):
                    client.request(f"textDocument/{method}", place)
                for use in client.request("textDocument/documentHighlight", place) or []:
                    self.assertRegex(client.covered("main.mi", use["range"]), r"^\w+$")
                try:
                    client.request("textDocument/rename", {**place, "newName": "i"})
                except Refusal as refusal:
                    self.assertEqual(refusal.code, -32803)
