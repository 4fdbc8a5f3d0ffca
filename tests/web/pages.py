#!/usr/bin/env python3
"""Tests `--target webgpu`, `--to wgsl` and `--to web`: the last two in headless Chromium.

Usage: pages.py GPUC [unittest options]
"""
import base64
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.insert(0, str(Path(__file__).parent.parent))

import suite
from browser import BrowserTest

Result = subprocess.CompletedProcess[str]

GPUC = str(Path(sys.argv[1]).resolve())
HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[1] / "samples"
SUCCESS, PROGRAM_AT_FAULT, WRONG_USAGE, MACHINE_AT_FAULT = range(4)
CANNOT, NOT_EVERYWHERE = "error[GPUC_017]", "warning[GPUC_019]"

DOUBLING = 'gpu var g = [1, 2]\nforall i in 0..2: g[i] *= 2\nlet h = g\nprintln(f"{h}")\n'


def gpuc(*words: str | Path) -> Result:
    return subprocess.run([GPUC, *map(str, words)], capture_output=True, text=True, timeout=120,
                          check=False)


def chain_of_branches(count: int, indent: str) -> str:
    """The branches assert, which keeps them from becoming selects."""
    arms = [f"if g[0] == {k}\n{indent}    assert(g[1] != {k})" for k in range(count)]
    return indent + f"\n{indent}else ".join(arms) + "\n"


class Target(unittest.TestCase):
    """What needs no browser."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.source = Path(scratch.name, "p.mi")
        self.output = Path(scratch.name, "out")

    def check(self, source: str, status: int, line: int = 0, verdict: str = "") -> str:
        self.source.write_text(source)
        self.assertEqual(gpuc("check", self.source).returncode, SUCCESS)
        result = gpuc("check", "--target", "webgpu", self.source)
        self.assertEqual(result.returncode, status, result.stderr)
        if not verdict:
            self.assertEqual(result.stderr, "")
        self.assertTrue(not verdict or any(
            text.startswith(f"{self.source}:{line}:") and verdict in text
            for text in result.stderr.splitlines()), result.stderr)
        return result.stderr

    def test_wide_types_are_refused_on_the_device_alone(self) -> None:
        for wide in ("i64", "u64", "f64"):
            source = f"gpu var g = Array<{wide}, 4>()\nforall i in 0..4\n    g[i] += 1\n"
            self.assertIn(wide, self.check(source, PROGRAM_AT_FAULT, 3, CANNOT))
        for form in ("wgsl", "web"):
            self.assertIn(CANNOT, gpuc("emit", self.source, "--to", form, "-o", self.output).stderr)
            self.assertFalse(self.output.exists())
        self.check("var total f64 = 0.0\ngpu forall i in 0..4: total += i as f32\n", SUCCESS)

    def test_deep_nesting_is_refused(self) -> None:
        kernel = "gpu var g = [0, 1]\nforall i in 0..1\n"
        self.check(kernel + chain_of_branches(80, "    "), PROGRAM_AT_FAULT, 121, CANNOT)
        self.check("var g = [0, 1]\n" + chain_of_branches(600, ""), PROGRAM_AT_FAULT, 1001, CANNOT)

    def test_passing_a_default_limit_is_a_warning(self) -> None:
        def buffers(count: int) -> str:
            declarations = "".join(f"gpu var b{k} = [0]\n" for k in range(count))
            stores = "".join(f"    b{k}[i] = 1\n" for k in range(count))
            return f"{declarations}forall i in 0..1\n{stores}"

        def launch(shared: int, threads: int) -> str:
            return (f"gpu fn k(g out Array<int, 1>)\n    shared s Array<int, {shared}>\n"
                    "    if kernel.thread_idx.x == 0: g[0] = s[g[0]]\ngpu var g = [0]\n"
                    f"k(g).launch(Dim3(1, 1, 1), Dim3({threads}, 1, 1))\n")

        self.check(buffers(8), SUCCESS)
        self.check(buffers(9), SUCCESS, 10, NOT_EVERYWHERE)
        self.check(launch(4096, 256), SUCCESS)
        self.check(launch(4097, 256), SUCCESS, 2, NOT_EVERYWHERE)
        self.check(launch(4096, 257), SUCCESS, 5, NOT_EVERYWHERE)
        for length, line, verdict in ((2047, 0, ""), (2048, 3, NOT_EVERYWHERE)):
            self.check(f"gpu var g = [0]\nforall i in 0..1\n    let t = {list(range(length))}\n    g[i] = t[g[i]]\n",
                       SUCCESS, line, verdict)
        self.check("gpu var g = Array<u8, 33_554_432>()\n", SUCCESS)
        self.check("gpu var g = Array<u8, 33_554_433>()\n", SUCCESS, 1, NOT_EVERYWHERE)

    def wgsl(self, source: str) -> tuple[str, str]:
        """The last kernel's text, and the report."""
        self.check(source, SUCCESS)
        self.assertEqual(gpuc("emit", self.source, "--to", "wgsl", "-o", self.output).stderr, "")
        kernel = json.loads((self.output / "manifest.json").read_text())["kernels"][-1]
        report = gpuc("check", "--report", "--target", "webgpu", self.source).stdout
        return (self.output / kernel["file"]).read_text(), report

    def test_a_large_product_is_staged_and_a_small_one_is_left_as_written(self) -> None:
        product = ("gpu let a = Array<f32, {0}, {0}>()\ngpu var c = Array<f32, {0}, {0}>()\n"
                   "forall i, j in 0..{0}, 0..{0}\n    for k in 0..{0}: c[i, j] += a[i, k] * a[k, j]\n")
        text, report = self.wgsl(product.format(2048))
        self.assertIn("a group has 16 x 16 threads", report)
        self.assertIn("staged in shared memory", report)
        self.assertIn("@workgroup_size(16, 16, 1)", text)
        self.assertIn("workgroupBarrier()", text)
        self.assertNotIn("agreed", text)
        self.assertNotIn("storageBarrier", text)
        text, report = self.wgsl(product.format(20))
        self.assertEqual((text.count("fma("), text.count("Barrier")), (1, 0))

    def test_a_buffer_is_one_of_vectors_only_if_every_access_is_wide(self) -> None:
        text, _ = self.wgsl("const N = 1 << 22\ngpu let a = Array<f32, 4 * N>()\n"
                            "gpu let b = Array<f32, 4 * N>()\ngpu var c = Array<f32, N>()\nforall i in 0..N\n    c[i] = b[i]\n"
                            "    for k in 0..4: c[i] += a[4 * i + k] * b[4 * i + k]\n")
        self.assertIn(" a: array<vec4<f32>>;", text)
        self.assertIn(" b: array<f32>;", text)

    def test_a_schedule_gives_way_to_a_limit(self) -> None:
        """Each iteration of a tile has a local array of its own."""
        source = ("const N = 1 << 20\nfn main(n int = 64)\n"
                  "    gpu let a = Array<int, 64>()\n    gpu var b = Array<int, N>()\n"
                  "    forall i in 0..N\n        var seen = Array<int, 2000>()\n"
                  "        for k in 0..n: seen[(a[k & 63] ^ i) & 1023] = k\n        b[i] = seen[5]\n")
        with mock.patch.dict(os.environ, GPUC_TUNING="gpu,stages=0,max_code=100000"):
            self.assertIn("one iteration", self.wgsl(source)[1])
            self.assertIn("a tile of", gpuc("check", "--report", self.source).stdout)

    def test_logic_adds_no_branch(self) -> None:
        text, _ = self.wgsl("gpu var g = [1, 2]\nforall i in 0..2: g[i] = g[i] * g[i] + g[i] / g[i]\n")
        self.assertIn("first_fault", text)
        self.assertNotRegex(text.partition("fn main")[2].partition("fault_record")[0], r"&&|\|\|")

    def test_an_unknown_target_is_wrong_usage(self) -> None:
        self.assertEqual(gpuc("check", "--target", "metal", self.source).returncode, WRONG_USAGE)

    def test_the_same_source_gives_the_same_bytes_and_no_folder(self) -> None:
        texts = []
        for _ in range(2):
            gpuc("emit", SAMPLES / "kmeans.mi", "--to", "web", "-o", self.output)
            texts.append({file.name: file.read_text() for file in self.output.iterdir()})
        self.assertEqual(set(texts[0]), {"index.html", "program.js", "gpuc.js"})
        self.assertEqual(texts[0], texts[1])
        self.assertNotIn(str(SAMPLES), texts[0]["index.html"])


class InBrowser(BrowserTest):
    def tearDown(self) -> None:
        complaints, self.browser.complaints = self.browser.complaints, []
        self.assertEqual(complaints, [])

    def emit(self, source: str | Path, form: str = "web", name: str = "p") -> str:
        """Gives the folder's name on the site."""
        folder = Path(tempfile.mkdtemp(dir=self.site.folder))
        if isinstance(source, str):
            (folder / f"{name}.mi").write_text(source)
            source = folder / f"{name}.mi"
        result = gpuc("emit", source, "--to", form, "-o", folder)
        self.assertEqual(result.returncode, SUCCESS, result.stderr)
        return folder.name

    def open_page(self, source: str | Path, query: str = "", name: str = "p") -> None:
        self.browser.open(self.site.url(f"{self.emit(source, name=name)}/index.html{query}"))

    def submit_file(self, path: Path, state: str) -> None:
        field = self.browser.send("Runtime.evaluate", expression="document.querySelector('[type=file]')")
        self.browser.send("DOM.setFileInputFiles", files=[str(path)], objectId=field["result"]["objectId"])
        self.browser.evaluate("document.getElementById('run').click()")
        self.await_state(state)

    def download(self, link: int) -> bytes:
        return bytes(self.browser.evaluate(
            f"fetch(document.links[{link}].href).then((r) => r.bytes()).then((bytes) => [...bytes])"))

    def await_state(self, state: str) -> None:
        self.browser.wait_for("/finished|failed/.test(document.body.dataset.state)")
        reached = self.browser.evaluate("document.body.dataset.state")
        self.assertEqual(reached, state, self.text("error"))

    def text(self, element: str) -> str:
        return str(self.browser.evaluate(f"document.getElementById('{element}').textContent"))

    def call(self, source: str | Path, *calls: str) -> list[Any]:
        """For each set of options: the lines and the outputs, or the status and the error."""
        self.browser.open(self.site.url("blank.html"))
        return list(self.browser.evaluate(f"""(async () => {{
          const {{ run }} = await import("./{self.emit(source)}/program.js");
          const results = [];
          for (const options of [{", ".join(calls)}]) {{
            const lines = [];
            const plain = ([name, array]) => [name, array.shape, Array.from(array.data, Number)];
            results.push(await run({{ ...options, print: (line) => lines.push(line) }}).then(
              (outputs) => [...lines, ...Object.entries(outputs).map(plain)],
              (error) => [error.status, String(error)]));
          }}
          return results;
        }})()"""))

    def place(self, element: str, x: float, y: float) -> dict[str, int]:
        """The pixel of the window at these fractions of the element."""
        box = self.browser.evaluate(
            f"document.getElementById('{element}').getBoundingClientRect().toJSON()")
        return {"x": round(box["x"] + x * box["width"]), "y": round(box["y"] + y * box["height"])}

    def mouse(self, kind: str, place: dict[str, int], **details: Any) -> None:
        self.browser.send("Input.dispatchMouseEvent", type=kind, **place, **details)

    def click(self, place: dict[str, int], count: int = 1) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, place, button="left", clickCount=count)

    def colours_seen(self, places: list[dict[str, int]]) -> list[list[int]]:
        picture = base64.b64encode(self.browser.screenshot()).decode()
        return list(self.browser.evaluate(f"""(async () => {{
          const bytes = Uint8Array.from(atob("{picture}"), (c) => c.charCodeAt(0));
          const bitmap = await createImageBitmap(new Blob([bytes]));
          const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
          context.drawImage(bitmap, 0, 0);
          const colour = ({{ x, y }}) => [...context.getImageData(x, y, 1, 1).data.slice(0, 3)];
          return {json.dumps(places)}.map(colour);
        }})()"""))

    def await_pixel(self, canvas: str, x: int, y: int, colour: list[int]) -> None:
        pixel = f"document.getElementById('{canvas}').getContext('2d').getImageData({x}, {y}, 1, 1)"
        self.browser.wait_for(f"{pixel}.data.slice(0, 3).join() === {json.dumps(colour)}.join()")

    # ---- The page ----

    def test_the_page_opens_from_a_file(self) -> None:
        self.browser.open((self.site.folder / self.emit(DOUBLING) / "index.html").as_uri())
        self.await_state("finished")
        self.assertEqual(self.text("output"), "[2, 4]\n")

    def test_without_webgpu_the_page_says_so(self) -> None:
        for absence in ("delete Navigator.prototype.gpu",
                        "navigator.gpu.requestAdapter = async () => null"):
            script = self.browser.send("Page.addScriptToEvaluateOnNewDocument", source=absence)
            self.open_page('use system.gpu\nprintln(f"{is_gpu_available()}")\n' + DOUBLING)
            self.browser.send("Page.removeScriptToEvaluateOnNewDocument", **script)
            self.await_state("failed")
            self.assertIn("WebGPU is not available", self.text("error"))
            self.assertEqual(self.text("output"), "false\n")

    def test_text_stays_text(self) -> None:
        markup = "</script><!--<script><img src=x onerror=alert(1)>*/`${x}`"
        name = "<img src=x>\"'`&amp;<!--<script>"
        self.open_page(f'// {markup}\nfn main(s String = "{markup}")\n    println(s)\n'
                       '    gpu var g = [0]\n'
                       f'    forall i in 0..1: assert(g[i] == 1, "{markup}")\n', name=name)
        self.await_state("failed")
        self.assertEqual(self.text("output"), f"{markup}\n")
        self.assertEqual(self.text("comment").strip(), markup)
        self.assertEqual(self.text("error"), f"{name}.mi:5:23: error[MER_RT_005]: "
                                             f"assertion failed: {markup}, in iteration i = 0")
        self.assertEqual(self.browser.evaluate("document.title"), name)
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_the_form_takes_values_and_files(self) -> None:
        self.open_page(HERE / "scale.mi", "?factor=3")
        self.assertEqual(self.browser.evaluate("document.body.dataset.state"), "waiting")
        header = b"{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }\n"
        npy = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<2h", 5, 70)
        for name, content, state in (("a.csv", b"5,7O", "failed"), ("a.csv", b"5,70", "finished"),
                                     ("a.npy", npy, "finished")):
            (self.site.folder / name).write_bytes(content)
            self.submit_file(self.site.folder / name, state)
        self.assertEqual(self.text("output"), "1 x 2 by 3 for nobody\n")
        saved = self.download(0)
        self.assertRegex(saved, rb"(?s)^\x93NUMPY.*'<u1'.*\(1, 2,\).*\n\x0f\xd2$")
        self.assertEqual(len(saved) % 64, 2)
        context = "document.querySelector('figure canvas').getContext('2d')"
        shown = f"[...{context}.getImageData(1, 0, 1, 1).data]"
        self.assertEqual(self.browser.evaluate(shown), [210, 210, 210, 255])

    def test_the_form_takes_the_options_of_a_table(self) -> None:
        self.open_page('fn main(a Array<int, N>)\n    println(f"{a}")\n')
        (self.site.folder / "day.csv").write_text("shop,qty\nnorth,4\nsouth,1\n")
        self.submit_file(self.site.folder / "day.csv", "failed")
        self.assertIn("`:NAME,NAME` picks columns", self.text("error"))
        self.browser.evaluate("document.querySelector('[type=text]').focus()")
        self.browser.send("Input.insertText", text=":qty")
        self.submit_file(self.site.folder / "day.csv", "finished")
        self.assertEqual(self.text("output"), "[4, 1]\n")

    def test_a_page_takes_and_gives_complex_files(self) -> None:
        source = self.site.folder / "turn.mi"
        source.write_text("fn main(a Array<Complex<f32>, N>, b out Array<Complex<f32>, N>)\n"
                          "    for i in 0..N: b[i] = a[i] * Complex<f32>(0.0, 1.0) + 1\n"
                          '    save("again.npy", b)\n')
        for code, size, numbers in (("c16", 1, (-2, 2)), ("f8", 2, (1, 2, 1, 3))):
            self.open_page(source)
            header = f"{{'descr': '<{code}', 'fortran_order': False, 'shape': ({size},), }}\n".encode()
            path = self.site.folder / "a.npy"
            path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<2d", 2, 3))
            self.submit_file(path, "finished")
            for link in (0, 1):
                saved = self.download(link)
                self.assertIn(f"'<c8', 'fortran_order': False, 'shape': ({size},)".encode(), saved)
                self.assertTrue(saved.endswith(b"\n" + struct.pack(f"<{2 * size}f", *numbers)))

    # ---- Frames ----

    def test_the_pointer_reaches_the_frame(self) -> None:
        self.open_page(HERE / "pointer.mi")
        self.browser.wait_for("document.getElementById('canvas').width === 2")
        start = self.place("canvas", 0.25, 0.5)
        end = {"x": start["x"] + 40, "y": start["y"] + 10}
        self.mouse("mousePressed", start, button="left", clickCount=1)
        self.await_pixel("canvas", 0, 0, [255, 255, 0])
        self.mouse("mouseMoved", end, button="left", buttons=1)
        self.mouse("mouseReleased", end, button="left", clickCount=1)
        self.await_pixel("canvas", 0, 0, [0, 255, 1])
        self.mouse("mouseWheel", start, deltaX=0, deltaY=120)
        self.click(start, count=2)
        self.await_pixel("canvas", 1, 0, [120, 1, 0])
        self.assertEqual(self.colours_seen([start, self.place("canvas", 0.75, 0.5)]),
                         [[0, 255, 2], [120, 1, 0]])
        self.mouse("mouseMoved", self.place("stop", 0.5, 0.5))
        self.await_pixel("canvas", 0, 0, [0, 0, 2])
        self.click(self.place("stop", 0.5, 0.5))
        self.await_state("finished")
        self.assertEqual(self.text("output"),
                         "at 0.25 0.50, dragged 40.0 -10.0, time passed: true\n")

    def key(self, kind: str, code: str, **details: Any) -> None:
        self.browser.send("Input.dispatchKeyEvent", type=kind, code=code, **details)

    def test_the_keys_and_the_other_buttons_reach_a_frame_loop(self) -> None:
        self.open_page(HERE / "keys.mi")
        self.browser.wait_for("document.getElementById('canvas').width === 2")
        self.key("keyDown", "KeyW")
        self.key("keyDown", "KeyW", autoRepeat=True)
        self.key("keyDown", "ArrowLeft")
        self.await_pixel("canvas", 0, 0, [255, 255, 1])
        self.key("keyUp", "KeyW")
        self.await_pixel("canvas", 0, 0, [0, 255, 1])
        middle = self.place("canvas", 0.5, 0.5)
        self.mouse("mousePressed", middle, button="right", buttons=2)
        self.mouse("mousePressed", middle, button="middle", buttons=6)
        self.await_pixel("canvas", 1, 0, [255, 255, 0])
        self.mouse("mouseReleased", middle, button="right", buttons=4)
        self.await_pixel("canvas", 1, 0, [0, 255, 1])
        self.key("keyDown", "Digit0")
        self.await_state("finished")
        self.assertEqual(self.text("output"), "0 left clicks\n")

    def test_a_caller_can_script_the_keys(self) -> None:
        source = 'for frame in frames(): print(f"{frame.keys.up} ")\n'
        self.assertEqual(self.call(source, "{ frames: 2, input: (k) => ({ keys: { up: k } }) }",
                                   "{ input: () => ({ keys: { top: 1 } }) }"),
                         [["false true "], [WRONG_USAGE, "gpuc: error: `keys.top` is not an input of a frame"]])

    def slide(self, name: str, value: float) -> None:
        self.browser.evaluate(f"""{{
          const slider = document.querySelector("[type=range][data-parameter={name}]");
          slider.value = {value};
          for (const type of ["input", "change"]) slider.dispatchEvent(new Event(type));
        }}""")

    def test_a_slider_acts_on_the_next_frame_or_starts_again(self) -> None:
        self.open_page(HERE / "sliders.mi")
        self.await_pixel("canvas", 0, 0, [51, 51, 0])
        limits = "[...document.querySelectorAll('[type=range]')].map((s) => [s.min, s.max, s.value].join())"
        self.assertEqual(self.browser.evaluate(limits), ["-1.0,1.0,0.2", "1,4,1"])
        self.slide("red", 0.8)
        self.await_pixel("canvas", 0, 0, [204, 51, 0])
        self.slide("width", 3)
        self.await_pixel("canvas", 2, 0, [204, 204, 0])
        self.open_page(HERE / "sliders.mi", "?width=5")
        self.await_state("failed")
        self.assertIn("`width` must be in 1..5", self.text("error"))

    def test_a_flat_canvas_goes_through_the_colour_map(self) -> None:
        self.open_page("gpu var heat = Array<int, 9>()\ngpu frame i in 0..9\n"
                       "    heat[i] = i * frame.index\n", "?--frames=2")
        self.await_state("finished")
        corners = [self.place("canvas", 0.1, 0.1), self.place("canvas", 0.9, 0.9)]
        self.assertEqual(self.colours_seen(corners), [[0, 0, 0], [255, 255, 208]])

    def test_the_page_offers_the_last_array_of_each_path_even_after_a_fault(self) -> None:
        self.open_page(self.SAVING.replace("LIMIT", "20"))
        self.await_state("failed")
        self.assertEqual(self.browser.evaluate("""Promise.all([...document.querySelectorAll("#results a")].map(
          async (link) => [link.download, ...new BigInt64Array(await (await fetch(link.href)).arrayBuffer())
            .slice(-2).values().map(Number)]))"""), [["state-u.npy", 21, 22]])

    def test_the_sample_draws(self) -> None:
        folder = self.site.folder / "sample"
        folder.mkdir()
        shutil.copy(SAMPLES / "web/index.html", folder)
        gpuc("emit", SAMPLES / "web/sketch.mi", "--to", "web", "-o", folder / "sketch")
        self.browser.open(self.site.url("sample/index.html"))
        paper, ink = [255, 245, 224], [0x1A, 0x33, 0x99]
        self.await_pixel("pad", 160, 100, paper)
        centre = self.place("pad", 0.5, 0.5)
        self.mouse("mousePressed", centre, button="left", clickCount=1)
        self.await_pixel("pad", 160, 100, ink)
        self.mouse("mouseReleased", centre, button="left", clickCount=1)
        self.assertEqual(self.colours_seen([centre, self.place("pad", 0.6, 0.5)]), [ink, paper])
        self.browser.evaluate("document.getElementById('next').click()")
        self.browser.wait_for("document.getElementById('status').textContent")
        offsets = [k + 0.5 for k in range(-10, 10)]
        disc = sum(x * x + y * y < 100 for x in offsets for y in offsets)
        self.assertEqual(self.text("status"), f"On the last sheet, {disc} pixels have ink.")

    # ---- The module ----

    def test_a_caller_gives_arguments_and_gets_outputs(self) -> None:
        image = "new ImageData(Uint8ClampedArray.of(9, 9, 9, 255, 0, 100, 0, 255), 1, 2)"
        results = self.call(
            HERE / "scale.mi",
            "{ arguments: { levels: [[1, 2], [3, 4]], who: '<me>' } }",
            "{ arguments: { levels: { shape: [1, 1], data: Float32Array.of(7) }, factor: 10n } }",
            f"{{ arguments: {{ levels: {image}, factor: '0x1' }} }}",
        )
        self.assertEqual(results, [
            ["2 x 2 by 2 for <me>", ["scaled", [2, 2], [2, 4, 6, 8]]],
            ["1 x 1 by 10 for nobody", ["scaled", [1, 1], [70]]],
            ["2 x 1 by 1 for nobody", ["scaled", [2, 1], [9, 72]]],
        ])

    SAVING = ('gpu var g = [1, 2]\nfor step in 0..5\n    forall i in 0..2\n        assert(g[i] < LIMIT)\n'
              '        g[i] += 10\n    save("runs/state.npz:u", g)\n')

    def test_a_caller_gets_what_is_saved(self) -> None:
        self.assertEqual(self.call(self.SAVING.replace("LIMIT", "99"), "{}"),
                         [[["runs/state.npz:u", [2], [51, 52]]]])
        status, _ = self.call(self.SAVING.replace("LIMIT", "20"),
                              "{ save: (path, { data }) => (globalThis.kept ??= []).push(`${path} ${data}`) }")[0]
        self.assertEqual(status, PROGRAM_AT_FAULT)
        self.assertEqual(self.browser.evaluate("kept"), ["runs/state.npz:u 11,12", "runs/state.npz:u 21,22"])

    def test_wrong_arguments_are_named(self) -> None:
        mistakes = {
            "{}": "needs `levels`",
            "{ levels: [[1]], factr: 1 }": "`factr`",
            "{ levels: [[1]], factor: 1.5 }": "not a whole number",
            "{ levels: [[1]], factor: 'two' }": "not a number",
            "{ levels: [[1, 256]] }": "number 1 of the data, 256, does not fit",
            "{ levels: [[1, 2], [3]] }": "rows differ",
            "{ levels: [1, 2] }": "has the shape 2",
            "{ levels: { shape: [2, 2], data: [1] } }": "does not go with",
            "{ levels: 'photo.png' }": "give a list",
        }
        results = self.call(HERE / "scale.mi", *(f"{{ arguments: {given} }}" for given in mistakes))
        for (status, message), wanted in zip(results, mistakes.values(), strict=True):
            self.assertEqual(status, WRONG_USAGE)
            self.assertIn(wanted, message)
        dot = "fn main(a Array<f32, N>, b Array<f32, N>): println(f\"{N}\")\n"
        self.assertIn("do not agree", self.call(dot, "{ arguments: { a: [1], b: [1, 2] } }")[0][1])

    def test_a_limit_of_the_device_is_a_failure_of_the_machine(self) -> None:
        source = ("gpu fn k(g out Array<int, 1>): g[0] = 1\ngpu var g = [0]\n"
                  "k(g).launch(Dim3(1, 1, 1), Dim3(65536, 1, 1))\n")
        status, message = self.call(source, "{}")[0]
        self.assertEqual(status, MACHINE_AT_FAULT)
        self.assertRegex(message, r"^p.mi:3:\d+: error\[GPUC_016\].*maxComputeWorkgroupSizeX")

    def test_a_long_launch_is_sliced(self) -> None:
        self.browser.open(self.site.url("blank.html"))
        lines, dispatches = self.browser.evaluate(f"""(async () => {{
          const {{ run }} = await import("./{self.emit(HERE / "slow.mi")}/program.js");
          const {{ prototype }} = GPUComputePassEncoder, {{ dispatchWorkgroups }} = prototype;
          const lines = [], dispatches = [];
          prototype.dispatchWorkgroups = function (...groups) {{
            dispatches.push(groups);
            dispatchWorkgroups.apply(this, groups);
          }};
          await run({{ maxDispatchMs: 0.001, print: (line) => lines.push(line) }});
          return [lines, dispatches];
        }})()""")
        self.assertEqual(lines, ["0 cells are wrong"])
        self.assertEqual(dispatches, [[32, 8, 1], [32, 8, 1], [32, 3, 1], [256, 1, 1], [44, 1, 1]])

    def test_a_caller_scripts_the_frames(self) -> None:
        drag = "(index) => ({ mouse_x: index / 4, mouse_down: index > 0, drag_dx: 1.5 })"
        played, refused = self.call(HERE / "pointer.mi", f"{{ frames: 3, input: {drag} }}",
                                    "{ input: () => ({ mouse_z: 1 }) }")
        self.assertEqual(played, ["at 0.25 0.00, dragged 4.5 0.0, time passed: true"])
        self.assertEqual(refused[0], WRONG_USAGE)

    def test_the_deepest_nesting_that_is_accepted_runs(self) -> None:
        source = ("fn on_host(g Array<int, 2>)\n" + chain_of_branches(499, "    ")
                  + "gpu var g = [57, 57]\nlet h = g\nprintln(\"begun\")\non_host([498, 0])\n"
                  + "forall i in 0..1\n" + chain_of_branches(58, "    "))
        status, message = self.call(source, "{}")[0]
        self.assertEqual(status, PROGRAM_AT_FAULT, message)
        self.assertIn("MER_RT_005", message)

    def test_floats_print_as_in_a_native_run(self) -> None:
        draw = random.Random(7)
        edges = [(exponent << 23) + step for exponent in range(256) for step in (-1, 0, 1)][1:]
        patterns = edges + [draw.getrandbits(32) for _ in range(500)]
        source = (f"use system.math\nlet patterns = {patterns}\nfor n in patterns\n"
                  "    let x = from_bits(n as u32)\n    let y = x as f64\n"
                  '    println(f"{x} {x:.3} {y * y * y / 7.0} '
                  '{y * y * y * y * y * y * y:.1} {x as i64}")\n')
        self.site.folder.joinpath("floats.mi").write_text(source)
        native = gpuc("run", self.site.folder / "floats.mi").stdout.splitlines()
        self.assertEqual(len(native), len(patterns))
        self.assertEqual(self.call(source, "{}")[0], native)

    def test_no_struct_has_more_members_than_wgsl_promises(self) -> None:
        """Each kind that can be so long: an element of a buffer, of a table, and the parameter block."""
        rows = range(32)
        source = ("struct Row implements Accelerable\n" + "".join(f"    c{k} i32\n" for k in rows)
                  + "struct Grid implements Accelerable\n" + "".join(f"    r{k} Row\n" for k in rows)
                  + f"fn row(n i32) Row: Row({', '.join(f'n + {k}' for k in rows)})\n"
                  + f"fn grid(n i32) Grid: Grid({', '.join(f'row(n + {32 * k})' for k in rows)})\n"
                  "fn main(n i32 = 5000)\n    let given = grid(n)\n    gpu var g = Array<Grid, 2>()\n"
                  "    forall i in 0..2\n        let table = [grid(0), grid(2000)]\n"
                  "        g[i] = given\n        g[i].r16.c0 = table[i].r31.c30\n    let h = g\n"
                  "    println(f'{h[1].r31.c31} {h[1].r15.c31} {h[1].r16.c0} {h[0].r16.c0}')\n")
        self.assertEqual(self.call(source, "{}")[0], ["6023 5511 3022 1022"])
        (self.site.folder / "long.mi").write_text(source)
        text = (self.site.folder / self.emit(self.site.folder / "long.mi", "wgsl") / "main.wgsl").read_text()
        lengths = [body.count("\n") for body in re.findall(r"^struct \w+ {\n(.*?)^}", text, re.S | re.M)]
        self.assertEqual(lengths.count(512), 6)
        self.assertLess(max(lengths), 1024)

    def test_wgsl_runs_in_a_host_that_reads_only_the_manifest(self) -> None:
        folder = self.emit(HERE / "advance.mi", "wgsl")
        shutil.copy(HERE / "plain_host.js", self.site.folder)
        self.browser.open(self.site.url("blank.html"))
        run = f"import('./plain_host.js').then((host) => host.advance('{folder}'))"
        self.assertEqual(self.browser.evaluate(run), {
            "positions": [[0.5, 1, 1.5], [1.5, 2, 2.5], [2.5, 3, 3.5]],
            "fault": {"kind": "index", "line": 6, "index": 3, "length": 3},
        })


if __name__ == "__main__":
    suite.main(sys.argv[2:])
