"""Renaming. In each file `@` marks the names that must change, and no other may."""
from textwrap import dedent

from client import Refusal, ServerTest


class Rename(ServerTest):
    def rename(self, old: str, new: str, **modules: str) -> None:
        """From each mark in turn, with only that file open."""
        files = {f"{name}.mi": dedent(text) + "\n" for name, text in modules.items()}
        for name, text in files.items():
            self.save(name, text.replace("@", old))
        client = self.start()
        for name, text in files.items():
            client.open(name)
            self.assertEqual(bool(client.diagnostics(name)), "nope" in text)
            for offset in (k for k, letter in enumerate(text) if letter == "@"):
                marked = text[:offset].replace("@", old) + "|"
                self.assertEqual(client.ask("prepareRename", name, marked)["placeholder"], old)
                changes = client.ask("rename", name, marked, newName=new)["changes"]
                for file, wanted in files.items():
                    self.assertEqual(client.edited(file, changes.get(client.uri(file), [])),
                                     wanted.replace("@", new))
            client.close(name)

    def refusal(self, marked: str, new: str, **modules: str) -> str:
        for name, text in modules.items():
            self.save(f"{name}.mi", text)
        client = self.opened(marked.replace("|", ""))
        with self.assertRaises(Refusal) as caught:
            client.ask("rename", "main.mi", marked, newName=new)
        self.assertEqual(caught.exception.code, -32803)
        return str(caught.exception)

    def test_a_local(self) -> None:
        self.rename("x", "longer", main="""
            let x = 1
            let @ = x + 1
            let f = fn(x int) int: x
            let g = fn(y int) int: @
            for x in 0..@: println(f"x {x}")
            var a = [0, 0, 0]
            var b = 0
            b = a[@] = @
            println(f"x {@}") // x
            fn h(x int) int: x""")

    def test_a_variable_and_a_function_of_one_name(self) -> None:
        self.rename("step", "k", main="""
            use system.math
            for @ in 0..2
                let a = step(0.5, @ as float)""")

    def test_a_parameter_and_its_named_arguments(self) -> None:
        self.rename("by", "factor", lib="""
            fn scale<T>(x T, @ T) T: x * @
            fn other(by int) int: by""", main="""
            use lib
            let by = 2
            let a = scale(1, @: by) + other(by: 1)""")

    def test_a_field(self) -> None:
        self.rename("x", "across", lib="""
            struct P implements Accelerable: @ f32, y f32
            struct Q: x f32
            fn make() P: P(@: 1.0, y: 2.0)
            fn unused<T>(ps Array<P, N>, t T, v Vec2<T>) f32
                for p in ps
                    let q = p
                    return q.@ + make().@ + (v * v).x""", main="""
            use lib
            gpu var ps = Array<P, 4>()
            forall i in 0..4: ps[i].@ += Q(x: 1.0).x""", far="""
            use lib
            fn again() P: make()""", last="""
            use far
            let a = again().@""")

    def test_a_function(self) -> None:
        self.rename("down", "fall", lib="""
            fn @(x int) int: x if x < 1 else @(x - 1)
            fn apply(f fn(int) int) int: f(1)""", aliased="""
            use lib as L
            let a = L.@(1) + L.apply(L.@)""", listed="""
            use lib.{@}
            let a = @(1)""", own="""
            use lib
            fn down(x int) int: x
            let a = down(1) + lib.@(1)""")

    def test_a_constant(self) -> None:
        self.rename("COUNT", "LIMIT", lib="""
            const @ = 4
            const M = @ * 2
            fn f(xs [f32; @], n int = @) int: n""", main="""
            use lib
            fn main(n int in 1..=@ = 2)
                let a = Array<f32, @>()""")

    def test_a_struct(self) -> None:
        self.rename("Point", "Spot", lib="""
            struct @: x f32
            struct Pair: a @, b [@; 2]""", main="""
            use lib
            fn f(p lib.@) @: p
            var a = List<@>()
            let b = @(1.0)""")

    def test_size_names(self) -> None:
        self.rename("N", "ROWS", main="""
            fn f(a Array<f32, @>, b out Array<f32, @, 2>) Array<f32, @>
                forall i in 0..@: b[i, 0] = a[i]
                Array<f32, @>()
            fn g(a Array<f32, N>) int: N""")
        self.rename("N", "M", main="""
            struct S: a Array<f32, @>, b Array<f32, @, 2>
            struct R: a Array<f32, N>""")
        self.rename("n", "count", main="fn main(@ int, a out Array<f32, @>): a.fill(@ as f32)")

    def test_a_type_parameter(self) -> None:
        self.rename("T", "E", main="""
            fn f<@>(a [@]) @
                var x @ = a[0] as @
                x
            fn g<T>(a T) T: a""")

    def test_a_file_that_links_give_several_names_is_edited_once(self) -> None:
        self.save("lib.mi", "const K = 1\n")
        self.save("user.mi", "use lib\nlet a = K\n")
        self.save("far.mi", "use other\nlet a = K\n")
        (self.root / "other.mi").symlink_to("lib.mi")
        (self.root / "alias.mi").symlink_to("user.mi")
        client = self.opened("// not yet saved\nconst K = 1\n", "other.mi")
        client.open("main.mi", "use lib\nlet b = K\n")
        changes = client.ask("rename", "main.mi", "|K", newName="LIMIT")["changes"]
        names = ("far.mi", "main.mi", "other.mi", "user.mi")
        self.assertEqual(sorted(changes), [client.uri(name) for name in names])
        for name in names:
            self.assertEqual(client.edited(name, changes[client.uri(name)]),
                             client.text(name).replace("K", "LIMIT"))

    def test_in_a_program_with_other_mistakes(self) -> None:
        self.rename("a", "first", main="let @ = nope\nlet b = )\nlet c = missing(@)")

    def test_refuses_to_capture(self) -> None:
        self.assertIn("main.mi:4",
                      self.refusal("let |a = 1\nif true\n    let b = 2\n    let c = a\n", "b"))
        self.assertIn("main.mi:4",
                      self.refusal("let a = 1\nif true\n    let |b = 2\n    let c = a\n", "a"))
        self.assertIn("main.mi:1",
                      self.refusal("fn f<T>(xs Array<T, |N>) int: 1\nconst M = 2\n", "M"))
        self.assertIn(
            "user.mi:3",
            self.refusal("fn |f(x float) float: x\n", "sqrt",
                         user="use system.math\nuse main\nlet a = sqrt(4.0)\n"))

    def test_refuses_to_clash(self) -> None:
        self.assertIn("defined twice", self.refusal("fn |f() int: 1\nfn g() int: 2\n", "g"))
        self.assertIn("two fields", self.refusal("struct P: |x f32, y f32\n", "y"))
        self.assertIn("already declared", self.refusal("var |a = 1\nvar b = 2\n", "b"))
        self.assertIn("main.mi:1", self.refusal("fn f<T>(|a T, b T) int: 1\n", "b"))
        self.assertIn("main.mi:3", self.refusal("fn f<T>(t T)\n    var |a = t\n    var b = t\n",
                                                "b"))
        self.assertIn("main.mi:3", self.refusal("const |K = 1\nfn f<T>(t T)\n    let k = 1\n", "k"))

    def test_refuses_what_is_not_the_users(self) -> None:
        for marked in ("use system.math\nlet a = |PI\n", "|println()\n",
                       "let a = Vec2<f32>(1.0).|x\n"):
            self.assertIn("library", self.refusal(marked, "other"))
        self.assertIn("file", self.refusal("use |lib\n", "other", lib=""))
        self.assertIn("main", self.refusal("fn |main(): println()\n", "other"))

    def test_refuses_what_is_no_name(self) -> None:
        for name in ("", "for", "class", "a b", "1a", "é", "a//"):
            self.assertIn("no name", self.refusal("let |a = 1\n", name))

    def test_refuses_where_it_cannot_tell(self) -> None:
        self.assertIn("syntax error", self.refusal("let |a = 1\nlet b = a +\n", "c"))
        self.assertIn(
            "syntax error",
            self.refusal("use lib\nlet a = |K\n", "J", lib="const K = 1\nfn f() int: K +\n"))
        self.assertIn("not known", self.refusal("struct P: |x f32\nlet a = nope().x\n", "y"))

    def test_refuses_to_part_the_pair_of_a_frame_block(self) -> None:
        self.assertIn(
            "swaps",
            self.refusal(
                "gpu var |v_a = [1.0]\ngpu var v_b = [1.0]\n"
                "gpu frame i in 0..1\n    v_b[i] = v_a[i]\n", "first"))

    def test_refuses_to_change_which_array_is_the_canvas(self) -> None:
        self.assertIn("shows", self.refusal("gpu var |a = [1.0]\ngpu var b = [1.0]\n"
                                            "gpu frame i in 0..1: a[i] = b[i] = 0.5\n", "canvas"))
        self.assertIn(
            "shows",
            self.refusal(
                "struct S implements Accelerable: a Array<f32, 1>, |b Array<f32, 1>\n"
                "gpu var s = S([1.0], [1.0])\n"
                "gpu frame i in 0..1: s.a[i] = s.b[i] = 0.5\n", "canvas"))

    def test_refuses_a_name_that_may_be_half_a_pair_while_there_are_errors(self) -> None:
        self.assertIn(
            "errors",
            self.refusal(
                "gpu var |v_a = [1.0]\ngpu var v_b = [1.0]\n"
                "gpu frame i in 0..1: v_b[i] = v_a[i] + nope\n", "first"))

    def test_names_that_change_no_pair_and_no_canvas(self) -> None:
        self.rename("w_a", "weights", main="""
            gpu let @ = [1.0]
            gpu let w_b = [2.0]
            gpu var out_b = [0.0]
            gpu frame i in 0..1: out_b[i] = @[i] * w_b[i]""")
        self.rename("paint", "canvas", main="""
            gpu var @ = [1.0]
            gpu frame i in 0..1: @[i] = 0.5""")
