"""Diagnostics as the text and its modules change, and the edits that fix them."""
from client import ServerTest

RACE = "gpu var a = Array<f32, 9>()\nforall i in 0..8\n    a[i] = 1.0\n    a[i + 1] = 2.0\n"


def codes(diagnostics: list) -> list:
    return [found["code"] for found in diagnostics]


class Diagnostics(ServerTest):
    def test_a_race_has_both_places(self) -> None:
        client = self.opened(RACE)
        [race] = client.diagnostics("main.mi")
        places = [race["range"]] + [
            note["location"]["range"] for note in race["relatedInformation"]]
        self.assertEqual((race["code"], race["severity"]), ("MER_TAR_005", 1))
        self.assertLessEqual({2, 3}, {place["start"]["line"] for place in places})
        client.replace("main.mi", "i + 1", "i")
        self.assertEqual(client.diagnostics("main.mi"), [])

    def test_a_syntax_error_hides_no_other_and_a_warning_is_one(self) -> None:
        client = self.opened("let a = )\nlet b = nope\nlet c = 1 & 2 + 3\n")
        self.assertEqual([(found["range"]["start"]["line"], found["severity"])
                          for found in client.diagnostics("main.mi")], [(0, 1), (1, 1), (2, 2)])
        client.close("main.mi")
        self.assertEqual(client.diagnostics("main.mi"), [])

    def test_those_of_a_module_are_in_its_file_once(self) -> None:
        self.save("lib.mi", "fn half<T>(x T) T\n    x / 2\nfn wrong() int\n    nope\n")
        client = self.opened("use lib\nlet a = half(true)\nlet b = wrong()\n")
        self.assertEqual(client.diagnostics("main.mi"), [])
        generic, plain = client.diagnostics("lib.mi")
        self.assertEqual(client.covered("lib.mi", plain["range"]), "nope")
        self.assertEqual(generic["relatedInformation"][0]["location"]["uri"], client.uri("main.mi"))
        client.open("lib.mi")
        self.assertEqual(len(client.diagnostics("lib.mi")), 2)
        client.close("main.mi")
        self.assertEqual(len(client.diagnostics("lib.mi")), 1)

    def test_dependents_follow_the_editor_and_the_disk(self) -> None:
        client = self.opened("use middle\nlet a = twice()\n")
        self.assertEqual(len(client.diagnostics("main.mi")), 1)
        self.save("middle.mi", "use lib\nfn twice() int\n    2 * K\n")
        self.save("lib.mi", "const K = 1\n")
        self.assertEqual(client.diagnostics("main.mi"), [])
        client.open("lib.mi", "const J = 1\n")
        self.assertEqual(len(client.diagnostics("middle.mi")), 1)
        client.close("lib.mi")
        self.assertEqual(client.diagnostics("middle.mi"), [])

    def test_the_edited_file_does_not_wait_for_its_dependents(self) -> None:
        client = self.opened("const K = 1\n", "lib.mi")
        client.open("main.mi", "use lib\nlet a = K\n")
        client.diagnostics("main.mi")
        client.heard.clear()
        client.replace("lib.mi", "K", "J")
        client.await_diagnostics("main.mi")
        self.assertEqual([(sent["params"]["uri"], len(sent["params"]["diagnostics"]))
                          for sent in client.heard],
                         [(client.uri("lib.mi"), 0), (client.uri("main.mi"), 1)])

    def test_module_folders(self) -> None:
        self.save("given/one.mi", "const ONE = 1\n")
        self.save("path/two.mi", "const TWO = 2\n")
        client = self.start("-I", "given", environment={"GPUC_PATH": str(self.root / "path")})
        client.open("src/main.mi", "use one\nuse two\nlet a = ONE + TWO\n")
        self.assertEqual(client.diagnostics("src/main.mi"), [])
        self.assertEqual(
            client.ask("definition", "src/main.mi", "|TWO")["uri"], client.uri("path/two.mi"))

    def test_a_buffer_without_a_file(self) -> None:
        self.assertEqual(
            codes(self.opened(RACE, "untitled:Untitled-1").diagnostics("untitled:Untitled-1")),
            ["MER_TAR_005"])


FIXES = [
    ("let total = 1\nlet b = totl\n", "let total = 1\nlet b = total\n"),
    ("// About.\n\nlet a = sqrt(2.0)\n", "// About.\n\nuse system.math\n\nlet a = sqrt(2.0)\n"),
    ("// Of a.\r\nlet a = sqrt(2.0)\r\n",
     "use system.math\r\n\r\n// Of a.\r\nlet a = sqrt(2.0)\r\n"),
    ("use system.fft\nlet a = PI\n", "use system.math\nuse system.fft\nlet a = PI\n"),
    ("let a = 1\na = 2\n", "var a = 1\na = 2\n"),
    ("gpu let a = [1]\nforall i in 0..1: a[i] = 2\n",
     "gpu var a = [1]\nforall i in 0..1: a[i] = 2\n"),
    ("var a = [1]\ngpu forall i in 0..1: a[i] = 2\n",
     "gpu var a = [1]\ngpu forall i in 0..1: a[i] = 2\n"),
    ("fn f(a int)\n    a = 2\n", "fn f(a out int)\n    a = 2\n"),
    ("a = 2\n", "var a = 2\n"),
    ("let n = 1\nlet x f32 = n + 1\n", "let n = 1\nlet x f32 = (n + 1) as f32\n"),
    ("let n = 1\nlet x = n * 0.5\n", "let n = 1\nlet x = n as float * 0.5\n"),
    ("let x f32 = 1\n", "let x f32 = 1.0\n"),
    ("const N = 1\nlet x f32 = N\n", "const N = 1\nlet x f32 = N as f32\n"),
    ("let a = [1]\nlet x = a[0.5]\n", "let a = [1]\nlet x = a[0.5 as int]\n"),
    ("let n = 1\nif not n: println()\n", "let n = 1\nif not (n != 0): println()\n"),
    ("var x double\n", "var x f64\n"),
    ("let a = 1 & 2 + 3\n", "let a = (1 & 2) + 3\n"),
    ("for i in 2 + 1: println()\n", "for i in 0..(2 + 1): println()\n"),
    ("use math\n", "use system.math\n"),
    ("fn f() -> int\n    1\n", "fn f() int\n    1\n"),
    ("let a = True\n", "let a = true\n"),
    ("struct P: mass f32\nlet m = P(1.0).mas\n", "struct P: mass f32\nlet m = P(1.0).mass\n"),
    ("struct P: mass f32\nlet m = P(mas: 1.0)\n", "struct P: mass f32\nlet m = P(mass: 1.0)\n"),
    ("let a = [1].argsrt()\n", "let a = [1].argsort()\n"),
    ("gpu fn k()\n    let i = threadIdx.x\n", "gpu fn k()\n    let i = kernel.thread_idx.x\n"),
    ("let a = true&&false\n", "let a = true and false\n"),
    ("let a = !true\n", "let a = not true\n"),
    ("let a = 1;\n", "let a = 1\n"),
    ("let a: int = 1\n", "let a int = 1\n"),
    ("let mut a = 1\n", "var a = 1\n"),
    ("var a = 1\na++\n", "var a = 1\na += 1\n"),
    ("# note\n", "// note\n"),
    ("def f()\n    println()\n", "fn f()\n    println()\n"),
    ("whlie false\n    println()\n", "while false\n    println()\n")]


class Fixes(ServerTest):
    def actions(self, client, span: dict, **context) -> list:
        return client.request(
            "textDocument/codeAction", {
                "textDocument": {"uri": client.uri("main.mi")}, "range": span, "context": {
                    "diagnostics": [], **context}})

    def test_each_mends_its_program(self) -> None:
        client = self.start()
        for wrong, right in FIXES:
            with self.subTest(wrong):
                client.open("main.mi", wrong)
                [found] = client.diagnostics("main.mi")
                [action] = self.actions(client, found["range"])
                self.assertEqual(action["diagnostics"], [found])
                self.assertEqual(
                    client.edited("main.mi", action["edit"]["changes"][client.uri("main.mi")]),
                    right)
                client.open("main.mi", right)
                self.assertEqual(client.diagnostics("main.mi"), [])

    def test_advice_that_needs_judgement_is_no_action(self) -> None:
        client = self.start()
        for wrong in (RACE, "let n = len([1])\n", "int x = 1\n", "total += 1\n",
                      "let a = 1; let b = 2\n"):
            with self.subTest(wrong):
                client.open("main.mi", wrong)
                found = client.diagnostics("main.mi")[0]
                self.assertIn("\nfix: ", found["message"])
                self.assertEqual(self.actions(client, found["range"]), [])

    def test_only_those_asked_for(self) -> None:
        client = self.opened("let a = True\nlet b = False\n")
        start = {"line": 1, "character": 0}
        line = {"start": start, "end": start}
        self.assertEqual([action["title"] for action in self.actions(client, line)],
                         ["Change `False` to `false`"])
        self.assertEqual(self.actions(client, line, only=["refactor"]), [])
