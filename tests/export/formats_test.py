"""The folders of `gpuc emit`: other shading languages, and the aids for debuggers and builds."""
import functools
import json
import os
import math
import re
from typing import Any

from support import GPUC, ROOT, ExportTest
import via_glsl  # support.py puts these on the path
from cases import Case

SAXPY = ROOT / "samples/embedding/vectors.mi"
# Between them: three axes of groups, shared memory and barriers, atomics, reductions, faults and
# constant tables.
PROGRAMS = (SAXPY, ROOT / "samples/matmul_tiled.mi", ROOT / "samples/histogram.mi",
            ROOT / "tests/lang/tables/element_types.mi")


class Formats(ExportTest):
    def emit(self, *words: Any) -> list[dict[str, Any]]:
        self.call(GPUC, "emit", "-o", "out", *words)
        kernels: list[dict[str, Any]]
        kernels = json.loads((self.folder / "out/manifest.json").read_text())["kernels"]
        self.assertTrue(kernels)
        return kernels

    def compiles_again(self, language: str, *options: str) -> None:
        for program in PROGRAMS:
            for kernel in self.emit(program, "--to", language):
                self.call("glslangValidator", "-V", "--target-env", "vulkan1.1", "-S", "comp",
                          *options, "-o", "again.spv", f"out/{kernel['file']}")

    def test_glsl_compiles_again(self) -> None:
        self.compiles_again("glsl")

    def test_hlsl_compiles_again(self) -> None:
        self.compiles_again("hlsl", "-D", "-e", "main")

    def test_scheduled_kernels_translate(self) -> None:
        for name, size in (("product", 1024), ("softmax", 4096), ("transpose", 4096), ("histogram", 1 << 24)):
            program = ROOT / f"tests/bench/everyday/{name}.mi"
            for language, options in (("glsl", ()), ("hlsl", ("-D", "-e", "main")), ("msl", None)):
                kernels = self.emit(program, "-D", f"N={size}", "--to", language)
                cooperating = [k for k in kernels if k["shared_bytes"] and not k["reductions"]]
                self.assertTrue(cooperating, name)
                for kernel in cooperating:
                    self.assertRegex((self.folder / "out" / kernel["file"]).read_text(), "[bB]arrier")
                    if options is not None:
                        self.call("glslangValidator", "-V", "--target-env", "vulkan1.1", "-S", "comp",
                                  *options, "-o", "again.spv", f"out/{kernel['file']}")

    def test_hlsl_and_msl_declare_each_binding_once(self) -> None:
        source = self.write("wide.mi", "const N = 1 << 22\ngpu let a = Array<Vec4<f32>, N>()\n"
                            "gpu var b = Array<Vec4<f32>, N>()\nforall i in 0..N: b[i] += a[i]\n")
        self.emit(source, "-S")
        self.assertEqual((self.folder / "out/forall.spvasm").read_text().count(" Binding "), 4)
        self.emit(source, "--to", "hlsl")
        text = (self.folder / "out/forall.hlsl").read_text()
        self.assertEqual(re.findall(r"(\w+) : register\((\w+)", text), [("b", "u0"), ("a", "t1")])
        self.assertIn("b.Store4(", text)
        self.call("glslangValidator", "-V", "-S", "comp", "-D", "-e", "main", "-o", "again.spv", "out/forall.hlsl")
        self.emit(source, "--to", "msl")
        places = re.findall(r"(\w+) \[\[buffer\((\d+)", (self.folder / "out/forall.metal").read_text())
        self.assertEqual(places, [("b", "0"), ("a", "1"), ("parameters", "2")])

    def test_glsl_tells_when_its_loop_is_cut_short(self) -> None:
        source = self.write("long.mi", "gpu var g = [100000]\nforall i in 0..1\n    var x = 0\n"
                            "    for k in 0..g[i]: x = x * 3 % 1000003 + 1\n    g[i] = x\n"
                            "let h = g\nprint(f'{h[0]}')\n")
        wanted = functools.reduce(lambda x, _: x * 3 % 1000003 + 1, range(100000), 0)
        result = via_glsl.run(GPUC, Case(source, self.folder / source, None), self.folder)
        self.assertTrue(result.stdout == str(wanted) or "GPUC_014" in result.stderr, result)
        for language in ("glsl", "hlsl"):
            (kernel,) = self.emit(source, "--to", language)
            self.assertIn("loop", [site["kind"] for site in kernel["faults"]["sites"]])

    def emit_math(self, number: str, language: str) -> str:
        source = ("use system.math\ngpu var a = Array<f32, 8>()\nforall i in 0..8\n"
                  f"    let x = a[i] as {number}\n"
                  "    a[i] = (tan(x) / sqrt(x) + pow(x, x) + log(x) + floor(x)) as f32\n"
                  "    a[i] += (fma(x, erfc(x), lgamma(x)) + hypot(asin(x), cbrt(x))) as f32\n"
                  "    let n = reverse_bits(i as u32)\n"
                  "    if isnan(x): a[i] = (popcount(n) + leading_zeros(n) + trailing_zeros(n)) as f32\n")
        kernel = self.emit(self.write("math.mi", source), "--to", language)[0]
        self.assertEqual(kernel["features"], ["float64"] if number == "f64" else [])
        return (self.folder / "out" / kernel["file"]).read_text()

    def test_the_math_functions_compile_again_without_int64(self) -> None:
        for number in ("f32", "f64"):
            for language, options in (("glsl", ()), ("hlsl", ("-D", "-e", "main"))):
                text = self.emit_math(number, language)
                self.assertNotIn("int64", text)
                # glslang reads neither the accesses of shader model 6.2 nor this form of asuint.
                text = re.sub(r"(Load|Store)<float>", r"\1", text)
                text = text.replace("asuint(x, words.x, words.y)", "words = 0")
                self.call("glslangValidator", "-V", "-S", "comp", *options, "-o", "again.spv",
                          self.write("math.txt", text))

    def test_only_fast_math_takes_the_drivers_functions(self) -> None:
        source = self.write("exp.mi", "use system.math\ngpu var a = [1.0]\n"
                                      "forall i in 0..1: a[i] = exp(a[i])\n")
        for flags in ((), ("--fast-math",)):
            kernel = self.emit(source, "-S", *flags)[0]
            text = (self.folder / "out" / f"{kernel['name']}.spvasm").read_text()
            self.assertEqual(" Exp " in text, bool(flags))

    def test_math_adds_no_more_branches_to_a_loop_than_swiftshader_can_compile(self) -> None:
        source = ("use system.math\ngpu var a = [1.0]\nforall i in 0..1\n    while a[i] < 9\n"
                  + "        a[i] += 3 / sin(a[i])\n" * 30)
        kernel = self.emit(self.write("waves.mi", source), "-S")[0]
        text = (self.folder / "out" / f"{kernel['name']}.spvasm").read_text()
        self.assertIn(text.count("OpSelectionMerge"), range(16, 24))

    def test_msl_buffers_have_the_numbers_of_the_manifest(self) -> None:
        gather = self.emit(SAXPY, "--to", "msl")[0]
        text = (self.folder / "out" / gather["file"]).read_text()
        self.assertIn(f"kernel void {gather['entry_point']}(", text)
        places = dict(re.findall(r"& (\w+) \[\[buffer\((\d+)\)\]\]", text))
        self.assertEqual(places, {"x": "0", "places": "1", "picked": "2", "fault_record": "3",
                                  "parameters": "4"})

    def test_what_a_language_lacks_is_an_error_at_the_kernel(self) -> None:
        source = "gpu var cells = Array<f64, 64>()\nforall i in 0..64: cells[i] = 0.5\n"
        refused = self.call(GPUC, "emit", self.write("wide.mi", source), "--to", "msl", "-o", "out",
                            status=1)
        self.assertIn(b"wide.mi:2:1: error[GPUC_017]", refused.stderr)
        self.assertFalse((self.folder / "out").exists())

    def test_glsl_refuses_a_group_that_it_would_get_wrong(self) -> None:
        source = "gpu fn f(a out Array<f32, N>): a[kernel.global_idx.x] = kernel.warp.sum(1.0)\n"
        self.write("warps.mi", source)
        refused = self.call(GPUC, "emit", "warps.mi", "--to", "glsl", "-o", "out", status=1)
        self.assertIn(b"constant block size", refused.stderr)

    def test_disassembly_has_names_and_on_request_lines(self) -> None:
        self.emit(SAXPY, "-S")
        self.call("spirv-as", "--target-env", "vulkan1.1", "out/gather.spvasm")
        plain = (self.folder / "out/gather.spvasm").read_text()
        self.assertIn('OpName %picked "picked"', plain)
        self.assertNotIn("OpLine", plain)
        self.emit(SAXPY, "-S", "-g")
        lined = (self.folder / "out/gather.spvasm").read_text()
        self.assertIn(f'OpString "{SAXPY}"', lined)
        store = SAXPY.read_text().splitlines().index("        picked[i] = x[places[i]]") + 1
        self.assertRegex(lined, rf"OpLine %\w+ {store} ")

    def test_the_manifest_gives_lengths_and_ranges(self) -> None:
        source = ("public fn f(a out Array<f32, H, W, 3>, b Array<f32, 7>)\n"
                  "    forall x, y in 1..W - 1, 0..H / 2: a[y, x, 0] = b[y]\n")
        (kernel,) = self.emit(self.write("f.mi", source))
        names = [member["name"] for member in kernel["parameters"]["members"]]
        sizes = {"H": 10, "a.size(0)": 10, "W": 100, "a.size(1)": 100}

        def value(formula: dict[str, Any] | None) -> int | None:
            if not formula:
                return None
            product: int = formula["scale"]
            for factor in formula["factors"]:
                product *= sizes[names[factor]]
            return product + int(formula["offset"])

        self.assertEqual({b["name"]: value(b["length"]) for b in kernel["buffers"]},
                         {"a": 3000, "b": 7})
        self.assertEqual([(value(r["start"]), value(r["end"])) for r in kernel["grid"]["ranges"]],
                         [(1, 99), (0, None)])

    def test_the_manifest_tells_which_launches_are_free_of_races(self) -> None:
        source = ("gpu fn f(a out Array<i32, 64>, pitch int)\n"
                  "    for k in 0..4: a[kernel.thread_idx.x * pitch + k] += 1\n")

        def is_free(kernel: dict[str, Any], pitch: int, *shape: int) -> bool:
            values = [pitch, *shape]

            def holds(terms: list[dict[str, Any]]) -> bool:
                return bool(sum(t["scale"] * math.prod(values[k] for k in t["factors"]) + t["offset"]
                                for t in terms) >= 0)

            return any(
                all(wanted in (None, value) for wanted, value
                    in zip(entry["parameters"] + entry["grid"] + entry["block"], values))
                and not any(all(map(holds, sums)) for sums in entry["unless"])
                for entry in kernel["race_free"])

        (library,) = self.emit(self.write("f.mi", source))
        self.assertTrue(is_free(library, 4, 1, 1, 1, 8, 1, 1))
        self.assertTrue(is_free(library, 3, 1, 1, 1, 1, 1, 1))
        self.assertFalse(is_free(library, 3, 1, 1, 1, 8, 1, 1))
        self.assertFalse(is_free(library, 4, 2, 1, 1, 8, 1, 1))
        self.assertFalse(is_free(library, 4, 1, 1, 1, 8, 1, 2))

        launch = "gpu var a = Array<i32, 64>()\nf(a, 5).launch(Dim3(1, 1, 1), Dim3(8, 1, 1))\n"
        (launched,) = self.emit(self.write("f.mi", source + launch))
        self.assertTrue(is_free(launched, 5, 1, 1, 1, 8, 1, 1))
        self.assertFalse(is_free(launched, 3, 1, 1, 1, 8, 1, 1))
        (promised,) = self.emit(self.write("f.mi", "@independent\n" + source))
        self.assertIsNone(promised["race_free"])

    def test_make_follows_a_depfile(self) -> None:
        (self.folder / "a $b#").mkdir()
        self.write("a $b#/main.mi", "use helper\nuse system.math\nprintln(f\"{one()}\")\n")
        helper = self.folder / self.write("a $b#/helper.mi", "public fn one() int: 1\n")
        self.write("Makefile", f"out/main.c:\n\t{GPUC} emit 'a $$b#/main.mi' --to c -o out/ "
                               "--depfile deps/main.d\n-include deps/main.d\n")
        self.call("make", MAKEFLAGS="")
        self.call("make", "-q", MAKEFLAGS="")
        os.utime(helper, (helper.stat().st_mtime + 60,) * 2)
        self.call("make", "-q", status=1, MAKEFLAGS="")
