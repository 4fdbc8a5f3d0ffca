#!/usr/bin/env python3
"""Tests of frames: scripted inputs, images, videos, the window, `--watch`, and the samples that draw pictures.

ImageMagick decodes the images, and ffmpeg the videos. The window is tested on an Xvfb of its own, with xdotool.

Usage: frames.py GPUC [unittest options]
"""
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from collections import Counter
from pathlib import Path
from typing import Callable
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import suite

Result = subprocess.CompletedProcess[str]
Pixels = NDArray[np.int64]
Field = NDArray[np.float64]

GPUC = str(Path(sys.argv[1]).resolve())
SAMPLES = Path(__file__).resolve().parents[1] / "samples"
SUCCESS, PROGRAM_AT_FAULT, WRONG_USAGE, MACHINE_AT_FAULT = range(4)
# Keeps SDL away from the desktop of whoever runs the tests.
ENVIRONMENT = {
    name: value for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
} | {"GPUC_DEVICE": "vulkan", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
FIELDS = ("time dt index mouse_x mouse_y mouse_down drag_dx drag_dy wheel clicked double_clicked "
          "move_x move_y hovering right_down right_clicked middle_down middle_clicked "
          "keys.w keys.left keys.digit_1 keys.shift pressed.w pressed.enter").split()

# Traces every field in every frame, and paints four quarters: red, green, blue and white.
ECHO = f"""
gpu var canvas = Array<u8, 2, 4, 3>()
gpu frame i in 0..8
    if i == 0: trace(f"frame {' '.join(f'{{frame.{name}}}' for name in FIELDS)}")
    let quarter = i / 4 * 2 + i % 4 / 2
    for k in 0..3
        canvas[i * 3 + k] = 255 if quarter == k or quarter == 3 else 0
println(f"{{gpu_launches()}} {{gpu_uploads()}} {{gpu_readbacks()}} {{gpu_fences()}}")
"""


def parse_frame(line: str) -> dict[str, float]:
    words = line.replace("true", "1").replace("false", "0").split()[1:]
    return dict(zip(FIELDS, map(float, words), strict=True))


def decode(command: list[str], env: dict[str, str]) -> Pixels:
    """Runs an ImageMagick command, and gives its picture as rows of RGBA."""
    output = subprocess.check_output([*command, "-alpha", "on", "-type", "TrueColorAlpha",
                                      "-depth", "8", "pam:-"], env=env)
    header, _, levels = output.partition(b"ENDHDR\n")
    width, height = (int(header.split(key)[1].split()[0]) for key in (b"WIDTH", b"HEIGHT"))
    return np.frombuffer(levels, np.uint8).reshape(height, width, 4).astype(np.int64)


class FrameTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_file(self, file: str | Path, words: str, status: int = SUCCESS, inputs: str = "") -> Result:
        if inputs:
            (self.folder / "in.csv").write_text(inputs, newline="")
        result = subprocess.run(
            [GPUC, "run", str(file), *words.split(), *(["--input", "in.csv"] if inputs else [])],
            cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=120, check=False,
        )
        self.assertEqual(result.returncode, status, f"{words}\n{result.stderr}")
        return result

    def run_source(self, source: str, words: str, status: int = SUCCESS, inputs: str = "") -> Result:
        """On the reference device, which starts at once, unless the words name another."""
        (self.folder / "p.mi").write_text(source)
        return self.run_file("p.mi", f"--device reference {words}", status, inputs)

    def image(self, name: str = "out.png") -> Pixels:
        return decode(["convert", str(self.folder / name)], ENVIRONMENT)

    def canvas(self, source: str) -> Pixels:
        self.run_source(source, "--image out.png")
        return self.image()

    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())


class Inputs(FrameTest):
    def frames(self, count: int, inputs: str) -> list[dict[str, float]]:
        lines = self.run_source(ECHO, f"--frames {count}", inputs=inputs).stderr.splitlines()
        return [parse_frame(line) for line in lines]

    def test_every_field_can_be_scripted(self) -> None:
        row = [2.5, 0.25, 1, 0.5, 0.75, 1, -3, 4, 100, 1, 1, 0.125, -0.5, 1, 1, 0, 0, 1, 1, 0, 1, 0, 0, 1]
        frames = self.frames(2, ",".join(FIELDS) + "\n" + ",".join(map(str, row)))
        self.assertEqual(list(frames[0].values()), [0] * len(FIELDS))
        self.assertEqual(list(frames[1].values()), row)

    def test_states_last_and_events_do_not(self) -> None:
        frames = self.frames(5, "index,mouse_x,mouse_down,wheel,clicked\n3,1,false,0,0\n1,0.5,true,7,1\n")
        self.assertEqual([(f["mouse_x"], f["mouse_down"], f["wheel"], f["clicked"]) for f in frames],
                         [(0, 0, 0, 0), (0.5, 1, 7, 1), (0.5, 1, 0, 0), (1, 0, 0, 0), (1, 0, 0, 0)])

    def test_a_key_stays_down_and_a_press_does_not(self) -> None:
        frames = self.frames(4, "index,keys.w,pressed.w,right_down,right_clicked\n1,1,1,1,1\n3,0,0,0,0\n")
        self.assertEqual([(f["keys.w"], f["pressed.w"], f["right_down"], f["right_clicked"]) for f in frames],
                         [(0, 0, 0, 0), (1, 1, 1, 1), (1, 0, 1, 0), (0, 0, 0, 0)])

    def test_a_spreadsheet_export(self) -> None:
        frames = self.frames(1, '\ufeffMy drag;;\r\n"mouse_y";index;hovering\r\n0,25;0;TRUE\r\n;;\r\n')
        self.assertEqual((frames[0]["mouse_y"], frames[0]["hovering"]), (0.25, 1))

    def test_a_bad_table_is_refused_with_its_place(self) -> None:
        for inputs, message in [
            ("index,mousex\n0,1\n", "did you mean `mouse_x`"), ("mouse_x\n1\n", "`index`"),
            ("index,key.left\n0,1\n", "did you mean `keys.left`"),
            ("0,1\n", "name each column"), ("index,wheel,wheel\n0,1,2\n", "column 3"),
            ("index,wheel\n0,1\n0,2\n", "both for frame 0"), ("index\n0.5\n", "row 2, column 1"),
            ("index\n-1\n", "row 2, column 1"), ("index,clicked\n0,2\n", "row 2, column 2"),
            ("index,wheel\n0,nan\n", "finite"), ("index,wheel\n0,1\n1,up\n", "`up`"),
        ]:
            with self.subTest(inputs):
                result = self.run_source(ECHO, "--frames 2", WRONG_USAGE, inputs)
                self.assertIn("in.csv", result.stderr)
                self.assertIn(message, result.stderr)

    def test_wrong_usage(self) -> None:
        for words, culprit in [
            ("--frames 0", "--frames"), ("--frames 2.5", "2.5"), ("--frames 3000000000", "--frames"),
            ("--input absent.csv", "absent.csv"), ("--window --input x.csv", "--input"),
            ("--image out.gif", "out.gif"), ("--image absent/out.png", "absent/out.png"),
        ]:
            with self.subTest(words):
                result = self.run_source(ECHO, words, WRONG_USAGE)
                self.assertIn(culprit, result.stderr)
                self.assertNotIn("frame 0", result.stderr)

    def test_a_plain_run_says_once_how_to_see_it(self) -> None:
        source = "gpu var a = [0]\nfor _ in 0..3\n    gpu frame i in 0..1: a[i] += 1\n"
        self.assertEqual(self.run_source(source, "").stderr.count("--window"), 1)
        self.assertEqual(self.run_source(source, "--frames 1").stderr, "")

    def test_a_program_without_frames_says_so(self) -> None:
        self.assertIn("no `gpu frame`", self.run_source("let a = 1\n", "--frames 2").stderr)
        self.assertIn("no `gpu frame`", self.run_source("let a = 1\n", "--image o.png", WRONG_USAGE).stderr)


class Images(FrameTest):
    def test_each_kind_of_pixel(self) -> None:
        for kind, values, expected in [
            ("f32, 1, 2, 4", "1.0, 0.5, 0.0, 1.0, 2.0, -1.0, 0.2, 0.4", [[255, 128, 0, 255], [255, 0, 51, 102]]),
            ("f32, 1, 2, 3", "0.0 * 1e309, 1e309, 0.2, 0.4, -1e309, 1.0", [[0, 255, 51, 255], [102, 0, 255, 255]]),
            ("u8, 1, 2, 3", "1, 2, 3, 4, 5, 6", [[1, 2, 3, 255], [4, 5, 6, 255]]),
            ("int, 1, 1, 3", "-5, 300, 9", [[0, 255, 9, 255]]),
            ("u8, 1, 1, 2", "10, 20", [[10, 10, 10, 20]]),
            ("u8, 1, 2", "10, 20", [[10, 10, 10, 255], [20, 20, 20, 255]]),
            ("u16, 1, 1", "2570", [[10, 10, 10, 255]]),
            ("f32, 1, 2", "0.2, 0.0 * 1e309", [[51, 51, 51, 255], [0, 0, 0, 255]]),
            ("Vec3<f32>, 1, 1", "Vec3(0.0, 0.2, 1.0)", [[0, 51, 255, 255]]),
            ("f32, 4", "0.0, 0.2, 1.0, 1.0", [[0, 51, 255, 255]]),
            ("int, 3", "-4, 4, -4", [[0, 0, 0, 255], [255, 255, 208, 255], [0, 0, 0, 255]]),
        ]:
            with self.subTest(kind):
                source = f"gpu var c Array<{kind}> = [{values}]\ngpu frame i in 0..1: c[i] = c[i]\n"
                self.assertEqual(self.canvas(source).tolist(), [expected])

    def test_the_size_of_a_flat_canvas(self) -> None:
        fill = "fn fill(a out Array<f32, N>)\n    forall x, y in 0..3, 0..2: a[y * 3 + x] = 0.0\n"
        for declarations, size in [
            ("gpu var c = Array<f32, 36>()", (3, 3)), ("gpu var c = Array<int, 36>()", (6, 6)),
            ("gpu var c = Array<f32, 24>()", (1, 6)), ("gpu var c = Array<f32, 7>()", (1, 7)),
            ("gpu var c = Array<f32, 24>()\nforall x, y in 0..3, 0..2: c[(y * 3 + x) * 4] = 0.0", (2, 3)),
            ("gpu var c = Array<f32, 24>()\nforall x, y in 0..8, 0..3: c[y * 8 + x] = 0.0", (3, 8)),
            ("gpu var c = Array<int, 16>()\nforall x, y in 0..2, 0..2: c[y * 4 + x] = 0", (4, 4)),
            (fill + "gpu var d = Array<f32, 24>()\nfill(d)\ngpu var c = d", (2, 3)),
            ("let w = [5, 2].sum()\ngpu var c = Array<int, 2 * w>()\n"
             "forall x, y in 0..w, 0..2: c[y * w + x] = 0", (2, 7)),
        ]:
            with self.subTest(declarations):
                source = f"{declarations}\ngpu frame i in 0..1: c[i] = c[i]\n"
                self.assertEqual(self.canvas(source).shape[:2], size)

    def test_a_flat_canvas_with_an_iteration_for_each_float_is_not_rgba(self) -> None:
        fade = "    forall i in 0..64: c[i] *= 0.5\n"
        for passes, size in [
            ("    forall i in 0..64: c[i] = i as f32\n", (8, 8)),
            ("    forall i in 0..64: c[i] = (i % 16 + i / 16) as f32\n", (4, 16)),
            ("    forall i in 0..64: c[i] = ((i & 31) + (i >> 5)) as f32\n", (2, 32)),
            ("    forall i in 0..n: c[i] = (i % w + i / w) as f32\n", (4, 16)),
            ("    forall i in 0..64: c[i] = (i % 16) as f32\n", (8, 8)),
            ("    forall i in 0..64: c[i] = ((i % 8 / 4 + i / 8 / 4) % 2) as f32\n", (8, 8)),
            # Each of these takes the floats in fours somewhere.
            ("    forall i in 0..64: c[i] = (i / 16 + i % 16 % 4) as f32\n", (4, 4)),
            ("    forall i in 0..64: c[i] = ((i + 1) as u32 % 4) as f32\n", (4, 4)),
            ("    forall i in 0..64: c[i] = 1.0 if i % 4 == 3 else 0.5\n", (4, 4)),
            ("    forall i in 0..3: c[4 * i + 1] = 1.0\n" + fade, (4, 4)),
            ("    forall i in 0..16: d[i << 2] = 1.0\n    forall i in 0..64: c[i] = d[i]\n", (4, 4)),
        ]:
            with self.subTest(passes):
                source = ("gpu var c = Array<f32, 64>()\ngpu var d = Array<f32, 64>()\n"
                          f"let w = [7, 9].sum()\nlet n = 4 * w\ngpu frame\n{passes}")
                self.assertEqual(self.canvas(source).shape[:2], size)

    def test_the_name_canvas_wins_unless_a_later_pass_takes_it(self) -> None:
        arrays = "gpu var heat = Array<f32, 1, 2>()\ngpu var canvas = Array<u8, 1, 3>()\ngpu frame\n"
        for passes, width in [
            ("    forall i in 0..1\n        heat[i] = 1.0\n        canvas[i] = 1\n", 3),
            ("    forall i in 0..1: canvas[i] = 1\n    forall i in 0..1: heat[i] = 1.0\n", 3),
            ("    forall i in 0..1: canvas[i] = 1\n    forall i in 0..1: heat[i] = canvas[i] as f32\n", 2),
        ]:
            with self.subTest(passes):
                self.assertEqual(self.canvas(arrays + passes).shape[:2], (1, width))

    def test_the_report_names_the_canvas_and_the_pairs(self) -> None:
        source = "".join(f"gpu var {name}_{side} = Array<f32, 6, 8>()\n" for name in "uvw" for side in "ab")
        source += ("gpu frame\n    forall i in 0..48: v_b[i] += v_a[i]\n    forall i in 0..48: w_b[i] = w_a[i]\n"
                   "    forall i in 0..48: w_a[i] = w_b[i]\n    forall i in 0..48: u_b[i] = u_a[i]\n"
                   "gpu var flat = Array<f32, 36>()\nfor _ in frames(): show(flat)\n")
        report = subprocess.check_output([GPUC, "check", "--report", "-"], input=source, text=True)
        self.assertEqual([line.partition(":")[2] for line in report.splitlines()[-5:]], [
            "7: the canvas is `u_b`: 8 x 6 pixels, grey",
            "13: the canvas is `flat`: 3 x 3 pixels, RGBA",
            "7: the pair `v_a` and `v_b` does not swap: `v_b` is updated in place",
            "7: the pair `w_a` and `w_b` does not swap: no frame begins with the older one",
            "7: the pair `u_a` and `u_b` swaps between frames",
        ])

    def test_the_image_of_a_loop_is_the_last_that_it_showed(self) -> None:
        source = ("gpu var c = Array<u8, 1, 1>()\nfor frame in frames()\n    break if frame.index == 6\n"
                  "    forall i in 0..1: c[i] = 10 * frame.index\n    if frame.index % 2 == 0: show(c)\n")
        for device in ("reference", "software", "cpu", "model"):
            with self.subTest(device):
                self.run_source(source, f"--frames 99 --image out.png --device {device}")
                self.assertEqual(self.image()[0, 0, 0], 40)
        self.run_source(source, "--frames 99 --image f%d.png")
        self.assertEqual(self.files(), ["f0.png", "f1.png", "f2.png", "out.png", "p.mi"])
        self.assertEqual(self.image("f1.png")[0, 0, 0], 20)

    def test_a_host_array_can_be_shown(self) -> None:
        picture = self.canvas("let c Array<u8, 1, 1, 3> = [1, 2, 3]\nfor _ in frames(): show(c)\n")
        self.assertEqual(picture.tolist(), [[[1, 2, 3, 255]]])

    def test_a_pair_shares_its_size(self) -> None:
        picture = self.canvas("gpu var c_a = Array<int, 16>()\ngpu var c_b = Array<int, 16>()\n"
                              "forall x, y in 0..8, 0..2: c_a[y * 8 + x] = x\n"
                              "gpu frame i in 0..16: c_b[i] = c_a[i]\n")
        self.assertEqual(picture.shape[:2], (2, 8))
        self.assertTrue((np.diff(picture[0].sum(axis=1)) > 0).all())

    def test_the_canvas_is_the_first_f32_array_that_the_last_pass_writes(self) -> None:
        source = "".join(f"gpu var {name} = Array<{kind}, 1, {width}>()\n" for name, kind, width in [
            ("early", "f32", 1), ("read", "f32", 2), ("ints", "int", 3), ("shown", "f32", 4), ("late", "f32", 5)])
        source += ("gpu frame\n    forall i in 0..1: early[i] = 1.0\n    forall i in 0..1\n"
                   "        ints[i] = read[i] as int\n        shown[i] = 1.0\n        late[i] = 1.0\n")
        self.assertEqual(self.canvas(source).shape[:2], (1, 4))

    def test_the_canvas_may_be_an_array_of_a_struct(self) -> None:
        source = ("struct S implements Accelerable\n    read Array<f32, 1, 2>\n    ints Array<int, 1, 3>\n"
                  "    shown Array<f32, 1, 4>\ngpu var s S\n"
                  "gpu frame i in 0..1\n    s.ints[i] = 1\n    s.shown[i] = s.read[i]\n")
        self.assertEqual(self.canvas(source).shape[:2], (1, 4))

    COUNTING = ("gpu var c = Array<u8, 1, 1>()\ngpu frame i in 0..1\n"
                "    assert(frame.index < 3)\n    c[i] = 10 * frame.index\n")

    def test_the_last_frame_or_each_one(self) -> None:
        self.run_source(self.COUNTING, "--frames 3 --image 100%s.png --device software")
        self.run_source(self.COUNTING, "--frames 3 --image f%02d.png --device software")
        self.assertEqual(self.files(), ["100%s.png", "f00.png", "f01.png", "f02.png", "p.mi"])
        levels = [self.image(f"f0{index}.png")[0, 0, 0] for index in range(3)]
        (self.folder / "100%s.png").rename(self.folder / "out.png")
        self.assertEqual([*levels, self.image()[0, 0, 0]], [0, 10, 20, 20])

    def test_a_failed_run_leaves_the_old_canvas(self) -> None:
        (self.folder / "out.png").write_text("old")
        self.run_source(self.COUNTING + 'panic("late")\n', "--image out.png", PROGRAM_AT_FAULT)
        self.assertEqual(self.files(), ["out.png", "p.mi"])
        self.assertEqual((self.folder / "out.png").read_text(), "old")

    def test_a_fault_leaves_the_frames_before_it(self) -> None:
        (self.folder / "f3.png").write_text("old")
        self.run_source(self.COUNTING, "--frames 5 --image f%d.png --device software", PROGRAM_AT_FAULT)
        self.assertEqual(self.files(), ["f0.png", "f1.png", "f2.png", "f3.png", "p.mi"])
        self.assertEqual([self.image(f"f{index}.png")[0, 0, 0] for index in range(3)], [0, 10, 20])
        self.assertEqual((self.folder / "f3.png").read_text(), "old")

    def test_a_signal_leaves_the_finished_frames(self) -> None:
        (self.folder / "p.mi").write_text("gpu var c = Array<u8, 1, 1>()\ngpu frame i in 0..1\n"
                                          '    c[i] = frame.index\n    if frame.index == 30: trace("far")\n')
        words = "run p.mi --device software --frames 999999 --image f%06d.png".split()
        for number in (signal.SIGINT, signal.SIGTERM) * 3:
            with subprocess.Popen([GPUC, *words], cwd=self.folder, stderr=subprocess.PIPE) as program:
                self.addCleanup(program.kill)
                self.assertEqual(program.stderr and program.stderr.readline(), b"far\n")
                program.send_signal(number)
                self.assertEqual(program.wait(60), -number)
            frames = self.files()[:-1]
            self.assertGreaterEqual(len(frames), 30)
            self.assertEqual(frames, [f"f{index:06}.png" for index in range(len(frames))])
            self.assertEqual(self.image(frames[-1])[0, 0, 0], (len(frames) - 1) % 256)
            for name in frames:
                (self.folder / name).unlink()

    def test_saving_does_not_count(self) -> None:
        self.assertEqual(self.run_source(ECHO, "--frames 3 --image f%d.png").stdout, "3 1 0 0\n")


class Videos(FrameTest):
    # Red turns to green over five frames, on a canvas with odd sides.
    FADE = ("gpu var c = Array<Vec3<f32>, 17, 33>()\nfor frame in frames()\n    assert(frame.index < 5)\n"
            "    let t = frame.index as f32 / 4\n    forall i in 0..17 * 33: c[i] = Vec3<f32>(1 - t, t, 0.2)\n"
            "    show(c)\n")

    def test_every_frame_arrives_in_its_colours(self) -> None:
        for name in ("-y; $(x) %d.mp4", "v.webm", "v.MKV"):
            with self.subTest(name):
                (self.folder / "p.mi").write_text(self.FADE)
                subprocess.run([GPUC, "run", "p.mi", "--device=reference", "--frames=5", f"--video={name}"],
                               cwd=self.folder, check=True)
                levels = subprocess.check_output(
                    "ffmpeg -loglevel error -i".split() + [f"file:{self.folder / name}"]
                    + "-fps_mode passthrough -f rawvideo -pix_fmt rgb24 -".split())
                frames = np.frombuffer(levels, np.uint8).reshape(5, 18, 34, 3)
                np.testing.assert_allclose(frames[:, 8, 8], [[255 * (1 - t), 255 * t, 51] for t in np.arange(5) / 4],
                                           atol=12)

    def test_a_gif(self) -> None:
        self.run_source(self.FADE, "--frames 5 --video v.gif")
        np.testing.assert_allclose(self.image("v.gif[0]")[8, 8], [255, 0, 51, 255], atol=2)

    def test_a_failure_leaves_the_old_file_and_no_other(self) -> None:
        tools = tempfile.TemporaryDirectory()
        self.addCleanup(tools.cleanup)
        ffmpeg = Path(tools.name, "ffmpeg")
        (self.folder / "v.mp4").write_text("old")
        self.run_source(self.FADE, "--frames 6 --video v.mp4", PROGRAM_AT_FAULT)
        for script, status, message in [
            ("", MACHINE_AT_FAULT, "needs ffmpeg"),
            ("echo no encoder >&2; exit 7", WRONG_USAGE, "status 7: no encoder"),
            ("echo half >&3; /bin/cat >/dev/null; exit 1", WRONG_USAGE, "status 1"),
            ("/bin/cat >/dev/null; echo disk full >&2", WRONG_USAGE, "disk full"),
        ]:
            if script:
                ffmpeg.write_text(f"#!/bin/sh\n{script}\n")
                ffmpeg.chmod(0o755)
            with self.subTest(script), mock.patch.dict(ENVIRONMENT, PATH=tools.name):
                self.assertIn(message, self.run_source(self.FADE, "--frames 5 --video v.mp4", status).stderr)
        self.assertEqual(self.files(), ["p.mi", "v.mp4"])
        self.assertEqual((self.folder / "v.mp4").read_text(), "old")

    def test_wrong_usage(self) -> None:
        (self.folder / "link.mp4").symlink_to("p.mi")
        for source, name, message in [(self.FADE, "v.png", ".mp4"), (self.FADE, "absent/v.mp4", "folder"),
                                      (self.FADE, "link.mp4", "the source"), ("let a = 1\n", "v.mp4", "no `show`")]:
            with self.subTest(name):
                self.assertIn(message, self.run_source(source, f"--video {name}", WRONG_USAGE).stderr)
        self.assertEqual(self.files(), ["link.mp4", "p.mi"])


class DisplayTest(FrameTest):
    def start_display(self) -> None:
        server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", "480x360x24", "-nolisten", "tcp", "-noreset"],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.enterContext(server)
        self.addCleanup(server.terminate)
        assert server.stdout
        # SDL's OpenGL renderer would only test the machine's OpenGL, and takes a second to start.
        self.display = ENVIRONMENT | {"DISPLAY": f":{server.stdout.readline().strip()}",
                                      "SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"}

    def xdotool(self, words: str) -> str:
        return subprocess.check_output(["xdotool", *words.split()], env=self.display, text=True)


class Window(DisplayTest):
    def open_window(self, words: str, source: str = ECHO) -> None:
        self.start_display()
        self.xdotool("mousemove 479 359")
        (self.folder / "echo.mi").write_text(source)
        self.program = subprocess.Popen(
            ["timeout", "60", GPUC, "run", "echo.mi", "--window", "--device", "software", *words.split()],
            cwd=self.folder, env=self.display, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.enterContext(self.program)
        self.addCleanup(self.program.terminate)
        self.frames: list[dict[str, float]] = []

    def read_until(self, is_last: Callable[[dict[str, float]], object]) -> list[dict[str, float]]:
        first = len(self.frames)
        for line in self.program.stderr or []:
            if line.startswith("frame "):
                self.frames.append(parse_frame(line))
                if is_last(self.frames[-1]):
                    return self.frames[first:]
        self.fail("the program ended before the input arrived")

    def act(self, words: str, is_last: Callable[[dict[str, float]], object]) -> Counter[str]:
        """Gives each field's total over the frames until the action has shown."""
        self.xdotool(words)
        totals: Counter[str] = Counter()
        for frame in self.read_until(is_last):
            totals.update(frame)
        return totals

    def expect_quarters(self, left: int, top: int, width: int, height: int) -> None:
        expected = np.zeros((360, 480, 3), np.int64)
        quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]])
        expected[top:top + height, left:left + width] = quarters.repeat(height // 2, 0).repeat(width // 2, 1)
        deadline = time.monotonic() + 20
        while not (decode(["convert", "x:root"], self.display)[..., :3] == expected).all():
            self.assertLess(time.monotonic(), deadline, "the screen does not show the canvas")

    def test_the_pointer_feeds_the_frame(self) -> None:
        self.open_window("--image out.png")
        self.read_until(lambda frame: frame["index"] == 2)
        self.assertEqual(list(self.frames[0].values()), [0] * len(FIELDS))
        self.expect_quarters(24, 72, 432, 216)
        window = self.xdotool("search --name echo.mi").strip()
        self.xdotool(f"windowmove {window} 0 0 windowsize {window} 400 300")
        self.expect_quarters(0, 50, 400, 200)

        self.act("mousemove 100 100", lambda frame: frame["hovering"])
        self.assertEqual((self.frames[-1]["mouse_x"], self.frames[-1]["mouse_y"]), (0.25, 0.25))
        totals = self.act("mousemove 200 200", lambda frame: frame["mouse_y"] == 0.75)
        self.assertEqual([totals[name] for name in ("move_x", "move_y", "drag_dx", "mouse_down")],
                         [0.25, 0.5, 0, 0])
        totals = self.act("mousedown 1 mousemove 300 150", lambda frame: frame["mouse_x"] == 0.75)
        self.assertEqual([totals["drag_dx"], totals["drag_dy"], totals["clicked"]], [100, 50, 0])
        self.assertEqual(self.frames[-1]["mouse_down"], 1)
        totals = self.act("mouseup 1", lambda frame: not frame["mouse_down"])
        self.assertEqual((totals["clicked"], totals["double_clicked"]), (1, 0))
        totals = self.act("click 5 click 5 click 4 mousemove 100 100", lambda frame: frame["mouse_x"] == 0.25)
        self.assertEqual((totals["wheel"], totals["clicked"]), (100, 0))
        totals = self.act("click --repeat 2 --delay 1 1 mousemove 200 20", lambda frame: not frame["hovering"])
        self.assertEqual(totals["double_clicked"], 1)
        self.act("mousemove 200 100", lambda frame: frame["hovering"])
        self.act("mousemove 450 100", lambda frame: not frame["hovering"])

        self.assertEqual([frame["index"] for frame in self.frames], list(range(len(self.frames))))
        self.assertAlmostEqual(sum(frame["dt"] for frame in self.frames), self.frames[-1]["time"], 3)
        self.xdotool(f"mousemove 200 100 windowfocus {window} key Escape")
        output, _ = self.program.communicate()
        self.assertEqual((self.program.returncode, output.split()[1:]), (SUCCESS, ["1", "0", "0"]))
        self.assertEqual(self.image()[1, 0].tolist(), [0, 0, 255, 255])

    def test_the_keys_and_the_other_buttons_feed_the_frame(self) -> None:
        self.open_window("")
        self.read_until(lambda frame: frame["index"] == 2)
        window = self.xdotool("search --name echo.mi").strip()
        self.act(f"mousemove 200 180 windowfocus {window}", lambda frame: frame["hovering"])
        totals = self.act("keydown w keydown Shift_R keydown Left", lambda frame: frame["keys.left"])
        self.assertEqual([self.frames[-1][f"keys.{key}"] for key in ("w", "shift", "digit_1")], [1, 1, 0])
        totals += self.act("keyup Shift_R keyup Left keyup w key Return keydown 1",
                           lambda frame: frame["keys.digit_1"])
        self.assertEqual((totals["pressed.w"], totals["pressed.enter"], self.frames[-1]["keys.w"]), (1, 1, 0))
        totals = self.act("mousedown 3 click 2", lambda frame: frame["middle_clicked"])
        self.assertEqual((self.frames[-1]["right_down"], totals["right_clicked"]), (1, 0))
        totals += self.act("mouseup 3", lambda frame: not frame["right_down"])
        self.assertEqual((totals["right_clicked"], totals["clicked"], totals["mouse_down"]), (1, 0, 0))

    def test_a_loop_may_show_late_and_change_its_size(self) -> None:
        self.open_window("", """
gpu let square = Array<u8, 6, 6>()
gpu let quarters Array<u8, 2, 2, 3> = [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255]
for frame in frames()
    if frame.index == 3: show(square)
    if frame.index > 3: show(quarters)
    break if frame.pressed.q
println("left")
""")
        self.expect_quarters(78, 18, 324, 324)
        window = self.xdotool("search --name echo.mi").strip()
        self.xdotool(f"windowfocus {window} key q")
        self.assertEqual((self.program.communicate()[0], self.program.returncode), ("left\n", SUCCESS))

    def test_the_last_picture_is_drawn_again_while_frames_show_nothing(self) -> None:
        self.open_window("", """
gpu let quarters Array<u8, 2, 2, 3> = [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255]
for frame in frames()
    if frame.index == 0: show(quarters)
""")
        self.expect_quarters(78, 18, 324, 324)
        window = self.xdotool("search --name echo.mi").strip()
        self.xdotool(f"windowmove {window} 0 0 windowsize {window} 400 300")
        self.expect_quarters(50, 0, 300, 300)

    def test_frames_keep_to_the_rate_of_the_display(self) -> None:
        self.open_window("--frames 31")
        frames = self.read_until(lambda frame: frame["index"] == 30)
        self.assertGreater(frames[-1]["time"], 29 / 62)
        self.assertEqual((self.program.communicate()[0], self.program.returncode), ("31 1 0 0\n", SUCCESS))

    def test_no_display_points_to_frames(self) -> None:
        result = self.run_source(ECHO, "--window", MACHINE_AT_FAULT)
        self.assertIn("no display", result.stderr)
        self.assertIn("--frames", result.stderr)


class Watch(DisplayTest):
    # Each frame prints the version, its own number and three arrays, and shows one grey pixel.
    COUNTER = """
gpu let step = [{step}]
gpu var count = [0]
gpu var other = Array<int, {shape}>()
gpu var canvas = Array<u8, 1, {width}>()
for frame in frames()
    forall i in 0..1
        count[i] += step[i]
        other[i] += 1
    forall i in 0..{width}: canvas[i] = 10 * step[{index}]
    show(canvas)
    println(f"version {step}: {{frame.index}} {{count.sum()}} {{other.sum()}}")
"""

    def watch(self, words: str, environment: dict[str, str]) -> None:
        self.program = subprocess.Popen(
            [GPUC, "run", "p.mi", "--watch", *words.split()], cwd=self.folder, env=environment,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        watchdog = threading.Timer(120, self.program.kill)
        watchdog.start()
        self.enterContext(self.program)
        self.addCleanup(self.program.kill)
        self.addCleanup(watchdog.cancel)
        self.lines: list[str] = []

    def save(self, text: str, name: str = "p.mi") -> None:
        """As editors do that never leave half a file."""
        (self.folder / "new").write_text(text)
        (self.folder / "new").rename(self.folder / name)

    def save_counter(self, step: int, shape: str = "2, 3", width: int = 1, index: str = "0") -> None:
        self.save(self.COUNTER.format(step=step, shape=shape, width=width, index=index))

    def await_line(self, part: str) -> str:
        for line in self.program.stdout or []:
            self.lines.append(line)
            if part in line:
                return line
        self.fail(f"no `{part}` in {self.lines[-9:]}")

    def change_over(self, step: int) -> tuple[list[int], list[int]]:
        """The numbers of the last frame before this version's next one, and of that."""
        self.await_line(f"version {step}:")
        before, after = [line for line in self.lines if line.startswith("version")][-2:]
        return [int(word) for word in before.split()[2:]], [int(word) for word in after.split()[2:]]

    def test_each_save_runs_a_plain_program_again(self) -> None:
        self.save('use tools\nprintln(f"got {answer()}")\n')
        self.watch("", ENVIRONMENT)
        self.await_line("cannot find this module")
        self.save("public fn answer() int\n    1\n", "tools.mi")
        self.await_line("got 1")
        self.await_line("has finished")
        (self.folder / "tools.mi").write_text("public fn answer() int\n    2\n")
        self.await_line("got 2")
        self.save('gpu var g = [0]\nprintln("looping")\nforall i in 0..1: g[i] = 1\nvar n = 0\nforever: n = 1 - n\n')
        self.await_line("looping")
        self.save("let a = (\n")
        self.await_line("the last good version keeps running")
        self.save('panic("third")\n')
        self.await_line("third")
        self.await_line("has failed")

    def test_a_window_keeps_the_arrays_that_its_loop_changes(self) -> None:
        for device in ("software", "cpu"):
            with self.subTest(device):
                self.start_display()
                self.save_counter(1)
                self.watch(f"--window --device {device}", self.display)
                self.await_line("version 1: 3 ")
                window = self.xdotool("search --name p.mi")
                self.save_counter(2, width=2)
                (number, count, other), after = self.change_over(2)
                self.assertEqual(after, [number + 1, count + 2, other + 1])
                self.save_counter(3, shape="3, 2")
                (number, count, other), after = self.change_over(3)
                self.assertEqual(after, [number + 1, count + 3, 1])
                self.assertEqual(decode(["convert", "x:root"], self.display)[180, 240].tolist(), [30, 30, 30, 255])
                self.assertEqual(self.xdotool("search --name p.mi"), window)
                self.xdotool(f"windowfocus {window} key Escape")
                self.program.communicate()
                self.assertEqual(self.program.returncode, SUCCESS)

    def test_a_mistake_leaves_the_last_good_version_running(self) -> None:
        self.start_display()
        self.save("let a = (\n")
        self.watch("--window --device reference", self.display)
        self.await_line("nothing is running")
        self.save_counter(1)
        self.await_line("version 1: 3 ")
        for mistake, code in [("nowhere", "MER_TYP_034"), ("count[0]", "out of")]:
            self.save_counter(2, index=mistake)
            self.await_line(code)
            self.await_line("the last good version keeps running")
            (number, count, _), after = self.change_over(1)
            self.assertEqual(after[:2], [number + 1, count + 1])
        self.save('for _ in frames()\n    eprintln("spinning")\n    var n = 0\n    while n < 2: n = 1 - n\n')
        self.await_line("spinning")
        self.save_counter(3)
        (number, count, _), after = self.change_over(3)
        self.assertEqual(after[:2], [number + 1, count + 3])
        # A later fault loses the arrays, but not the window.
        window = self.xdotool("search --name p.mi")
        self.save("gpu var g = [0]\nvar n = 0\nfor _ in frames()\n    n += 1\n    assert(n < 4)\n    show(g)\n")
        self.await_line("has failed")
        self.save_counter(5)
        self.assertEqual(self.change_over(5)[1], [0, 5, 1])
        self.assertEqual(self.xdotool("search --name p.mi"), window)

    def test_a_save_ends_an_endless_kernel(self) -> None:
        self.start_display()
        self.save_counter(1)
        self.watch("--window --device cpu", self.display)
        self.await_line("version 1: 3 ")
        self.save('gpu var g = [2]\nfor _ in frames()\n    eprintln("spinning")\n    forall i in 0..1\n'
                  "        while g[i] != 1: g[i] = g[i] * g[i] % 7\n    show(g)\n")
        self.await_line("spinning")
        self.save_counter(3)
        (number, count, _), after = self.change_over(3)
        self.assertEqual(after[:2], [number + 1, count + 3])

    def test_a_pair_goes_on_where_it_was(self) -> None:
        source = ("gpu var n_a = [0]\ngpu var n_b = [0]\ngpu frame i in 0..1\n    n_b[i] = n_a[i] + {0}\n"
                  '    trace(f"version {0}: {{n_b[i]}}")\n')
        self.start_display()
        self.save(source.format(1))
        self.watch("--window --device reference", self.display)
        self.await_line("version 1: 3")
        self.save(source.format(100))
        [before], [after] = self.change_over(100)
        self.assertEqual(after, before + 100)

    def test_memory_stays_flat(self) -> None:
        def megabytes_after(steps: range) -> float:
            for step in steps:
                self.save_counter(step, shape="1000, 500")
                self.await_line(f"version {step}:")
            pages = Path(f"/proc/{self.program.pid}/statm").read_text().split()[1]
            return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20

        if "libasan" in subprocess.check_output(["ldd", GPUC], text=True):
            self.skipTest("the sanitizer holds freed memory back")
        self.start_display()
        self.save_counter(1)
        self.watch("--window --device software", self.display)
        settled = megabytes_after(range(2, 7))
        # One array that was not freed would be 2 MB for each reload.
        self.assertLess(megabytes_after(range(7, 19)), settled + 12)

    def test_wrong_usage(self) -> None:
        self.assertIn("absent.mi", self.run_file("absent.mi", "--watch", WRONG_USAGE).stderr)
        self.assertIn("standard input", self.run_file("-", "--watch", WRONG_USAGE).stderr)
        self.assertIn("profile", self.run_source(ECHO, "--watch --window --profile", WRONG_USAGE).stderr)
        self.assertIn("no display", self.run_source(ECHO, "--watch --window", MACHINE_AT_FAULT).stderr)


def hash_u32(h: int) -> int:
    for factor, shift in ((374761393, 16), (2246822519, 13), (3266489917, 16)):
        h = h * factor % 2**32
        h ^= h >> shift
    return h


def at(field: Field, x: Pixels, y: Pixels) -> Field:
    return field[y.clip(0, field.shape[0] - 1), x.clip(0, field.shape[1] - 1)]


def interpolate(field: Field, points: Field) -> Field:
    corner = np.floor(points).astype(np.int64)
    x, y = corner[..., 0], corner[..., 1]
    u, v = (points - corner)[..., :1], (points - corner)[..., 1:]
    return ((at(field, x, y) * (1 - u) + at(field, x + 1, y) * u) * (1 - v)
            + (at(field, x, y + 1) * (1 - u) + at(field, x + 1, y + 1) * u) * v)


def stable_fluid(width: int, height: int, frames: int) -> tuple[Field, Field]:
    """The velocity and the dye of samples/fluid.mi, in doubles."""
    y, x = np.indices((height, width))
    place = np.dstack([x, y]).astype(np.float64)
    velocity, pressure, dye = (np.zeros((height, width, k)) for k in (2, 1, 3))
    jets = np.array([[0.2, 0.88], [0.5, 0.12], [0.8, 0.88]]) * [width, height]
    spots = [np.exp(-(((place - jet) / (0.025 * height)) ** 2).sum(2, keepdims=True)) for jet in jets]

    def slope(field: Field) -> Field:
        return np.dstack([at(field, x + 1, y) - at(field, x - 1, y), at(field, x, y + 1) - at(field, x, y - 1)]) / 2

    for now in np.arange(frames) / 60:
        curl = slope(velocity[..., 1:])[..., :1] - slope(velocity[..., :1])[..., 1:]
        eddy = slope(curl) * np.sign(curl)
        pushed = 0.998 * interpolate(velocity, place - velocity)
        pushed += 0.12 * curl * eddy[..., ::-1] * [1, -1] / (np.linalg.norm(eddy, axis=2, keepdims=True) + 0.001)
        for k, spot in enumerate(spots):
            angle = (1 - k) * 0.7 + 0.5 * np.sin(now * (0.9 + 0.4 * k))
            jet = np.array([np.sin(angle), np.cos(angle) * (1 if k == 1 else -1)]) * 0.012 * height
            pushed += (jet - pushed) * spot
        u = np.hstack([-pushed[:, :1, :1], pushed[..., :1], -pushed[:, -1:, :1]])
        v = np.vstack([-pushed[:1, :, 1:], pushed[..., 1:], -pushed[-1:, :, 1:]])
        divergence = (u[:, 2:] - u[:, :-2] + v[2:] - v[:-2]) / 2
        pressure *= 0.9
        for _ in range(20):
            around = sum(at(pressure, x + dx, y + dy) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)))
            pressure = (around - divergence) / 4
        velocity = pushed - slope(pressure)
        dye = 0.988 * interpolate(dye, place - velocity)
        for spot, ink in zip(spots, [[1.0, 0.36, 0.05], [0.04, 0.45, 0.9], [0.8, 0.05, 0.3]]):
            dye += spot * ink
    return velocity, dye


class Samples(FrameTest):
    def sample(self, name: str, words: str, inputs: str = "") -> str:
        return self.run_file(SAMPLES / name, f"{words} --image out.png", inputs=inputs).stdout

    def test_life_follows_the_rule(self) -> None:
        cells = np.array([hash_u32(i) % 3 == 0 for i in range(40 * 24)]).reshape(24, 40)
        for _ in range(30):
            block = sum(np.roll(cells, (dy, dx), (0, 1)).astype(int) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
            cells = (block == 3) | (cells & (block == 4))
        self.assertEqual(self.sample("life.mi", "-D W=40 -D H=24 --frames 30"), f"{cells.sum()} cells are alive\n")
        self.assertEqual((self.image()[..., 1] == 242).tolist(), cells.tolist())

    def test_the_explorer_zooms_about_the_pointer_and_pans(self) -> None:
        # Halving the height about (-0.65 + 1.2, 0.6), then dragging by an eighth of the width.
        output = self.sample("explorer.mi", "-D W=64 -D H=32 --frames 2",
                             "index,mouse_x,mouse_y,wheel,mouse_down,move_x\n0,0.75,0.25,-400,0,0\n1,0,0,0,1,0.125\n")
        self.assertIn("centre -0.35000 0.30000, height 1.20000", output)
        y, x = np.indices((32, 64))
        c = -0.35 + 0.3j + ((x - 31.5) + (15.5 - y) * 1j) * 1.2 / 32
        in_cardioid_or_disc = (abs(1 - np.sqrt(1 - 4 * c)) < 1) | (abs(c + 1) < 0.25)
        is_black = self.image()[..., :3].sum(axis=2) == 0
        self.assertTrue(is_black[in_cardioid_or_disc].all())
        self.assertLess(is_black.sum(), 1.1 * in_cardioid_or_disc.sum())

    def test_the_ray_marcher_meets_the_ball_under_the_sky(self) -> None:
        output = self.sample("raymarch.mi", "-D W=40 -D H=20", "index,wheel,drag_dy\n0,800,60\n")
        self.assertEqual(output, "the ball is 11.20 away\n")
        # The camera is level now, so the top left ray is known, and it meets nothing.
        haze = np.exp(-8 * 0.4 / np.linalg.norm([1.4, 1.0, 0.4]))
        sky = np.array([0.1, 0.25, 0.65]) * (1 - haze) + np.array([0.85, 0.7, 0.6]) * haze
        np.testing.assert_allclose(self.image()[0, 0, :3], 255 * np.sqrt(sky), atol=1)

    def test_the_rocket_follows_the_keys(self) -> None:
        place, speed, heading = 50 + 30j, 0j, 0.0
        for index in range(1, 40):
            heading += 4 / 60 * ((10 <= index < 25) - (30 <= index))
            speed = (speed + np.exp(1j * heading) * 240 / 60 * (index < 35)) * (1 - 0.8 / 60)
            place += speed / 60
        keys = "index,keys.up,keys.d,keys.left\n0,1,0,0\n10,1,1,0\n25,1,0,0\n30,1,0,1\n35,0,0,1\n"
        small = "-D W=200 -D H=120 -D GRAINS=5000 --frames 40"
        self.assertIn(f"at {place.real:.1f} {place.imag:.1f}, and", self.sample("rocket.mi", small, keys))
        self.assertEqual(self.image()[int(place.imag), int(place.real), :3].tolist(), [153, 255, 204])
        again = self.sample("rocket.mi", small, "index,pressed.space,pressed.r\n5,1,0\n9,0,1\n")
        self.assertIn("at 50.0 30.0, and 0 grains", again)
        self.assertNotIn("and 0 grains", self.sample("rocket.mi", small, "index,pressed.space\n5,1\n"))

    def test_the_fluid_agrees_with_numpy(self) -> None:
        velocity, dye = stable_fluid(96, 54, 8)
        energy = self.sample("fluid.mi", "-D W=96 -D H=54 --frames 8").split()[2]
        self.assertAlmostEqual(float(energy), (velocity**2).sum() / 2, delta=0.02)
        np.testing.assert_allclose(self.image()[..., :3], 255 * (1 - np.exp(-2 * dye - [0.01, 0.01, 0.03])), atol=1)


if __name__ == "__main__":
    suite.main(sys.argv[2:])
