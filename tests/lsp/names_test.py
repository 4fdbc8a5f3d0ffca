"""Hover, definition, references, completion, signature help, symbols and formatting."""
import shutil
import subprocess
from pathlib import Path

from client import GPUC, ServerTest

LIBRARY = """\
// A point mass.
struct Body implements Accelerable
    place Vec3<f32>
    mass f32 = 1.0 // in kilograms

const SIDE = 4 * 8

// The largest of them.
fn largest<T>(xs Array<T, N>, floor T = 0) T
    var best = floor
    for x in xs
        if x > best: best = x
    best

fn weigh<T>(bodies Array<Body, N>, unit T) f32
    let first = bodies[N - 1]
    first.mass

private fn hidden() int
    1
"""
PROGRAM = """\
use system.math
use lib

gpu var bodies = Array<Body, SIDE>()
gpu let order = Array<i32, SIDE>()
forall i in 0..SIDE
    let speed = sqrt(bodies[order[i]].mass)
let top = largest([1, 2], floor: 1) + lib.SIDE
let real = largest([1.5], 0.0)
"""


class Named(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.save("lib.mi", LIBRARY)
        self.client = self.opened(PROGRAM)

    def hover(self, marked: str, name: str = "main.mi") -> str:
        return self.client.ask("hover", name, marked)["contents"]["value"]

    def typed(self, method: str, marked: str, before: str = PROGRAM):
        self.client.open("main.mi", before + marked.replace("|", ""))
        return self.client.ask(method, "main.mi", before + marked)


class Hover(Named):
    def test_types_signatures_and_comments(self) -> None:
        for marked, text in {
                "|bodies[": "gpu var bodies Array<Body, 32>\n",
                "sp|eed": "let speed f32\n",
                "order[|i]": "i int\n",
                ".mass|": "// in kilograms\nmass f32 = 1.0\n",
                "lib.|SIDE": "const SIDE int = 4 * 8 // 32\n",
                "|largest":
                "// The largest of them.\nfn largest<T>(xs Array<T, N>, floor T = 0) T\n",
                "|floor:": "floor T = 0\n",
                "|Body":
                "// A point mass.\n"
                "struct Body implements Accelerable: place Vec3<f32>, mass f32 = 1.0\n",
                "|sqrt": "// From system.math.\nsqrt(x)\n"}.items():
            with self.subTest(marked):
                self.assertEqual(self.hover(marked), text)
        self.assertIsNone(self.client.ask("hover", "main.mi", "1.|5"))

    def test_a_generic_function_has_the_types_of_its_calls_or_its_own(self) -> None:
        self.client.open("lib.mi")
        self.assertEqual(self.hover("var |best", "lib.mi"), "var best T\n")
        self.assertEqual(self.hover("|first.", "lib.mi"), "let first Body\n")
        self.assertEqual(self.hover("[|N - 1", "lib.mi"), "N int // a size name\n")
        self.client.open("main.mi", LIBRARY + "let a = largest([1])\nlet b = largest([1.5], 0.0)\n")
        self.assertEqual(self.hover("var |best"), "var best int | float\n")

    def test_a_loop_has_the_report_of_the_command(self) -> None:
        text = PROGRAM.replace("let speed = sqrt(bodies[order[i]].mass)",
                               "sizes[i] = bodies[order[i]].mass")
        text = text.replace("forall", "gpu var sizes = Array<f32, SIDE>()\nforall")
        self.save("main.mi", text)
        self.client.open("main.mi", text)
        whole = subprocess.run([GPUC, "check", "--report", "main.mi"], cwd=self.root,
                               capture_output=True, text=True)
        self.assertEqual(self.hover("|forall"), whole.stdout)
        for part in ("runs on the device", "bounds checks left: 1", "schedule:"):
            self.assertIn(part, self.hover("for|all"))
        self.client.replace("main.mi", "let top", "forall k in 0..2: println()\nlet top")
        self.assertEqual(self.hover("|forall k"), "main.mi:9: forall runs on the host, in order\n")
        self.client.replace("main.mi", "1.5", "nope")
        self.assertIn("no errors", self.hover("|forall"))

    def test_a_loop_of_a_module_has_the_report_of_its_callers(self) -> None:
        self.client.open("lib.mi", "fn clear<T>(xs out Array<T, N>)\n    forall i in 0..N\n"
                                   "        xs[i] = 0\ngpu fn idle(): kernel.barrier()\n")
        self.assertIn("no open file", self.hover("|forall", "lib.mi"))
        self.assertIn("lib.mi:4: gpu fn runs on the device", self.hover("|gpu", "lib.mi"))
        self.client.open("main.mi", "use lib\ngpu var a = Array<i32, 48>()\nclear(a)\n")
        self.assertRegex(self.hover("|forall", "lib.mi"),
                         "^As main.mi uses it:\nlib.mi:2: forall runs on the device.*\n  grid: 48 ")

    def test_a_comment_is_never_markup(self) -> None:
        self.client = self.start(
            capabilities={"textDocument": {"hover": {"contentFormat": ["markdown"]}}})
        self.client.open("main.mi", "// ``` <b>\nconst K = 1\n")
        self.assertEqual(self.hover("|K"), "````miri\n// ``` <b>\nconst K int = 1\n````")


class Places(Named):
    def place(self, location: dict) -> tuple:
        name = location["uri"].rsplit("/", 1)[1]
        return name, location["range"]["start"]["line"], self.client.covered(
            name, location["range"])

    def test_definitions(self) -> None:
        for marked, place in {
                "|bodies[": ("main.mi", 3, "bodies"),
                ".|mass": ("lib.mi", 3, "mass"),
                "|floor:": ("lib.mi", 8, "floor"),
                "use |lib": ("lib.mi", 0, "")}.items():
            self.assertEqual(self.place(self.client.ask("definition", "main.mi", marked)), place)
        self.assertIsNone(self.client.ask("definition", "main.mi", "|sqrt"))

    def test_a_library_name_leads_to_the_installed_copy(self) -> None:
        program = self.root / "usr/bin/gpuc"
        program.parent.mkdir(parents=True)
        shutil.copy(GPUC, program)
        copy = "usr/share/doc/gpuc/stdlib/system/random.mi"
        text = (Path(__file__).parents[2] / "stdlib/system/random.mi").read_text()
        self.save(copy, text)
        client = self.start(program=str(program))
        client.open("dice.mi", "use system.random\nlet a = uniform(1, 2, 3)\n")
        found = client.ask("definition", "dice.mi", "|uniform")
        self.assertEqual((found["uri"], client.covered(copy, found["range"])),
                         (client.uri(copy), "uniform"))
        client.open(copy)
        self.assertEqual(client.diagnostics(copy), [])
        client.close(copy)
        self.save(copy, "// of another release\n" + text)
        self.assertIsNone(client.ask("definition", "dice.mi", "|uniform"))

    def test_in_a_line_that_does_not_parse(self) -> None:
        self.assertEqual(self.place(self.typed("definition", "if bodies[0].|mass >\n")),
                         ("lib.mi", 3, "mass"))

    def test_references_reach_files_that_are_not_open(self) -> None:
        self.save("other.mi", "use lib\nlet b = Body(Vec3<f32>(0.0), mass: 2.0)\nlet mass = 1\n")
        self.save("apart.mi", "use system.math\nstruct Body: mass f32\n")
        for wanted, declared in ((True, [("lib.mi", 3, "mass")]), (False, [])):
            found = self.client.ask("references", "main.mi", ".|mass",
                                    context={"includeDeclaration": wanted})
            self.assertEqual([self.place(location) for location in found],
                             declared + [("lib.mi", 16, "mass"), ("main.mi", 6, "mass"),
                                         ("other.mi", 1, "mass")])

    def test_highlights(self) -> None:
        found = self.client.ask("documentHighlight", "main.mi", "|SIDE")
        self.assertEqual([use["range"]["start"]["line"] for use in found], [3, 4, 5, 7])

    def test_symbols(self) -> None:
        self.client.open("lib.mi")
        outline = self.client.ask("documentSymbol", "lib.mi", "|")
        self.assertEqual([
            (entry["name"], entry["kind"], [field["name"] for field in entry["children"]])
            for entry in outline], [("Body", 23, ["place", "mass"]), ("SIDE", 14, []),
                                    ("largest", 12, []), ("weigh", 12, []), ("hidden", 12, [])])
        self.assertEqual(self.client.covered("lib.mi", outline[-1]["range"]),
                         "private fn hidden() int\n    1")
        self.save("deep/er/far.mi", "fn large_step()\n    let x = )\n")
        found = self.client.request("workspace/symbol", {"query": "LRGst"})
        self.assertEqual([symbol["name"] for symbol in found], ["large_step", "largest"])


class Completion(Named):
    def labels(self, marked: str, before: str = PROGRAM) -> list:
        return [item["label"] for item in self.typed("completion", marked, before)]

    def test_members(self) -> None:
        for marked, labels in {
                "let m = bodies[0].|": ["place", "mass"],
                "let m = bodies[0].ma|\n": ["place", "mass"],
                "println(f\"{bodies[order[0]].place.|}\")\n": ["x", "y", "z"],
                "let m = max(1, bodies[0].place.xy.|\nlet n = 2\n": ["x", "y"],
                "fn f<T>(b Body, t T)\n    if b.|\n        println()\n": ["place", "mass"],
                "fn f(b Body)\n    b.|\n    println()\n": ["place", "mass"],
                "gpu fn k()\n    let i = kernel.block_idx.|\n": ["x", "y", "z"],
                "let m = lib.|\n": ["SIDE", "Body", "largest", "weigh"],
                "use system.|\n": ["fft", "linalg", "math", "random"],
                "use |\n": ["system", "lib"]}.items():
            with self.subTest(marked):
                self.assertEqual(self.labels(marked), labels)
        self.assertIn("left",
                      self.labels("fn f<T>(t T)\n    for now in frames()\n        now.keys.|"))
        self.assertIn("keys", self.labels("fn f(now Frame)\n    now.|"))
        self.assertLessEqual({"sum", "length"}, set(self.labels("order.|")))

    def test_names_in_scope(self) -> None:
        function = "fn f(xs Array<f32, N>)\n    let outer = 1\n" \
                   "    for k in 0..N\n        let inner = 2\n"
        everything = {"xs", "N", "outer", "k", "inner", "top", "speed", "later", "hidden"}
        for marked, visible in {
                "        |": {"xs", "N", "outer", "k", "inner"},
                "        let x = in|\n        let later = 1\n": {"xs", "N", "outer", "k", "inner"},
                "        let x = 1 + |\n": {"xs", "N", "outer", "k", "inner"},
                "    |\n    let later = 1\n": {"xs", "N", "outer"},
                "    o|\n": {"xs", "N", "outer"},
                "|": {"top"},
                "t|": {"top"}}.items():
            with self.subTest(marked):
                labels = set(self.labels(marked, PROGRAM + function))
                self.assertEqual(labels & everything, visible)
                self.assertLessEqual(
                    {"f", "largest", "sqrt", "println", "dot", "f32", "forall", "lib"}, labels)
        self.assertIn("axis:", self.labels("let m = order.sum(|"))
        self.assertIn("ROWS", self.labels("fn f(a Array<f32, ROWS>, b Array<f32, R|"))
        self.assertIn("floor:", self.labels("let m = largest([1], |"))
        self.assertIn("top", self.labels('println(f"a {t|}")'))

    def test_nothing_where_no_known_name_can_stand(self) -> None:
        for marked in ("// t|", "/* a /* b */ t| */", 'println("t|")', 'println(f"t|")', "let t|"):
            with self.subTest(marked):
                self.assertEqual(self.labels(marked), [])

    def test_typing_the_dots_of_a_range_offers_nothing_unasked(self) -> None:
        self.assertIn("SIDE", self.labels("for k in 0..|"))
        typing = {"triggerKind": 2, "triggerCharacter": "."}
        self.assertEqual(self.client.ask("completion", "main.mi", "k in 0..|", context=typing), [])


class Signatures(Named):
    def test_the_parameter_at_the_cursor(self) -> None:
        for marked, parameter in {
                "let m = largest(|": "xs Array<T, N>",
                "let m = largest([1, 2|": "xs Array<T, N>",
                "let m = largest(Array<f32, 2>(), |)\n": "floor T = 0",
                "let m = largest<int>([1],\n    (1 + |\n": "floor T = 0",
                "let m = lib.largest(floor: |": "floor T = 0",
                "let m = largest([1], clamp(1, |2, 3))\n": "lo",
                "let m = Body(|": "place Vec3<f32>",
                "let m = order.scan(0, |": "f",
                "let open = max(1,\nlet m = swap(|": "a"}.items():
            with self.subTest(marked):
                found = self.typed("signatureHelp", marked)
                self.assertEqual(
                    found["signatures"][0]["parameters"][found["activeParameter"]]["label"],
                    parameter)
        self.assertIsNone(self.typed("signatureHelp", "let m = largest([1])|"))

    def test_labels_as_offsets(self) -> None:
        self.client = self.start(
            capabilities={
                "textDocument": {
                    "signatureHelp": {
                        "signatureInformation": {
                            "parameterInformation": {"labelOffsetSupport": True}}}}})
        [signature] = self.typed("signatureHelp", "let m = max(|")["signatures"]
        self.assertEqual((signature["label"], signature["parameters"]),
                         ("max(a, b)", [{"label": [4, 5]}, {"label": [7, 8]}]))


class Formatting(ServerTest):
    def test_gives_what_the_command_does(self) -> None:
        client = self.start()
        for text in ("\n\nif  true:\n  println( 'é😀' )//x\n\n\n",
                     "\ufefflet  a=1\r\nlet b=[a ,2]\nb", "let a = 1\n", ""):
            with self.subTest(text):
                client.open("main.mi", text)
                edits = client.ask("formatting", "main.mi", "|")
                wanted = subprocess.run([GPUC, "fmt"], input=text.encode(), capture_output=True,
                                        check=True)
                self.assertEqual(client.edited("main.mi", edits), wanted.stdout.decode())
                self.assertEqual("".join(edit["newText"] for edit in edits).strip(), "")

    def test_leaves_a_syntax_error_alone(self) -> None:
        self.assertIsNone(self.opened("let  a = )\n").ask("formatting", "main.mi", "|"))
