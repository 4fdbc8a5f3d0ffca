"""What goes from input images to outputs, as ImageMagick reads it: depth, profiles and gamma."""
import struct
import zlib

import numpy as np

from harness import DataTest
from image_test import before_pixels, chunk, with_segment

COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"iCCP")
LINEAR = chunk(b"gAMA", struct.pack(">I", 100000))
# The primaries of Adobe RGB (1998)
WIDE = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000))
HDR = chunk(b"cICP", bytes([9, 16, 0, 1]))

TWO = """\
fn main(a Array<f32, H, W, 3>, b Array<f32, H, W, 3>, \
colour out Array<f32, H, W, 3>, grey out Array<f32, H, W>)
    colour = b
    grey[0, 0] = a[0, 0, 0]
"""


def profile(space: bytes, gamma: float, padding: bytes = b"") -> bytes:
    """A display's profile with the primaries of sRGB: ICC.1:2001-04, sections 6.1 to 6.3."""
    def xyz(*numbers: float) -> bytes:
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(number * 65536) for number in numbers))

    curve = b"curv\0\0\0\0" + struct.pack(">IHH", 1, round(gamma * 256), 0)
    white = xyz(0.9642, 1, 0.8249)
    tags = {b"wtpt": white, b"kTRC": curve} if space == b"GRAY" else {
        b"wtpt": white, b"rTRC": curve, b"gTRC": curve, b"bTRC": curve,
        b"rXYZ": xyz(0.4361, 0.2225, 0.0139),
        b"gXYZ": xyz(0.3851, 0.7169, 0.0971), b"bXYZ": xyz(0.1431, 0.0606, 0.7141)}
    tags[b"cprt"] = b"text\0\0\0\0Made up for a test, and free for any use.\0\0\0"
    table, data = struct.pack(">I", len(tags)), b""
    for name, contents in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(data), len(contents))
        data += contents
    body = table + data + padding
    header = struct.pack(">I4x4s4s4s4s12x4s28x", 128 + len(body), b"\2\x10\0\0", b"mntr", space,
                         b"XYZ ", b"acsp")
    return (header + white[8:]).ljust(128, b"\0") + body


class Look(DataTest):
    def make(self, name: str, *chunks: bytes, icc: bytes = b"", colour: str = "#c08040") -> None:
        self.write("given.icc", icc)
        tagging = "-profile given.icc" if icc else ""
        kind = 0 if colour.startswith("gray") else 2
        self.magick(f"-size 8x8 xc:{colour} {tagging} "
                    "-define png:exclude-chunks=gAMA,cHRM,sRGB,bKGD "
                    f"-define png:color-type={kind} -define png:bit-depth=8 {name}")
        if chunks:
            self.write(name, before_pixels(self.read(name), *chunks))

    def colour_chunks(self, name: str) -> list[bytes]:
        png, at, found = self.read(name), 8, []
        while png[at + 4:at + 8] != b"IDAT":
            end = at + 12 + int.from_bytes(png[at:at + 4], "big")
            found += [png[at:end]] * (png[at + 4:at + 8] in COLOUR_CHUNKS)
            at = end
        return sorted(found)

    def profile_of(self, name: str) -> bytes:
        has_one = b"iCCP" in self.read(name) or b"ICC_PROFILE" in self.read(name)
        return self.magick(f"{name} icc:-") if has_one else b""

    def depth(self, name: str) -> int:
        return self.read(name)[24]

    def test_16_bits_stay_16_bits(self) -> None:
        self.write("noise.rgb", self.random.bytes(8 * 8 * 6))
        self.magick("-size 8x8 -depth 16 noise.rgb deep.png")
        for element in ("f32", "f64", "u16"):
            self.copy(f"{element}, H, W, 3", "deep.png", "b.png")
            self.assertEqual(self.magick("b.png -depth 16 rgb:-"), self.read("noise.rgb"))
        self.copy("u8, H, W, 3", "deep.png", "b.png")
        self.assertEqual(self.depth("b.png"), 8)
        self.make("plain.png")
        for second, depth in [("plain.png", 8), ("deep.png", 16)]:
            self.program(TWO, f"a=plain.png b={second} colour=c.png grey=g.png")
            self.assertEqual((self.depth("c.png"), self.depth("g.png")), (depth, depth))

    def test_a_profile_goes_from_either_format_to_either(self) -> None:
        large = self.random.bytes(200000)  # more than a segment of a JPEG holds
        for icc, colour in [(profile(b"RGB ", 1.8, large), "#c08040"),
                            (profile(b"GRAY", 1.8), "gray40")]:
            for source in ("a.png", "a.jpg"):
                self.make(source, icc=icc, colour=colour)
                for target in ("b.png", "b.jpg"):
                    with self.subTest((colour, source, target)):
                        self.assertEqual(self.copy("u8, H, W, C", source, target).stderr, "")
                        self.assertEqual(self.profile_of(target), icc)

    def test_chunks_go_to_a_png_as_they_are(self) -> None:
        for chunks in [[], [LINEAR], [LINEAR, WIDE], [chunk(b"sRGB", b"\1")], [HDR]]:
            with self.subTest(chunks):
                self.make("a.png", *chunks)
                self.copy("f32, H, W, 4", "a.png", "b.png")
                self.assertEqual(self.colour_chunks("b.png"), sorted(chunks))
                self.expect_equal(self.load("u8, H, W, 3", "b.png")[0, 0], [0xc0, 0x80, 0x40])

    def test_gamma_and_primaries_become_the_profile_of_a_jpeg(self) -> None:
        self.write("linear.icc", profile(b"RGB ", 1))
        levels = np.array([0xc0, 0x80, 0x40]) / 255
        wide_to_srgb = np.array([[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
        steep = chunk(b"gAMA", struct.pack(">I", 33333))
        for chunks, colour, light in [
            ([steep], "#c08040", levels**3), ([LINEAR, WIDE], "#c08040", wide_to_srgb @ levels),
            ([steep], "gray(192)", levels[[0, 0, 0]]**3),
        ]:
            with self.subTest((chunks, colour)):
                self.make("a.png", *chunks, colour=colour)
                self.assertEqual(self.copy("u8, H, W, C", "a.png", "b.jpg").stderr, "")
                shown = self.magick("b.jpg -profile linear.icc -depth 8 rgb:-")[:3]
                np.testing.assert_allclose(list(shown), light * 255, atol=3)
                self.assertEqual(self.profile_of("b.jpg")[24:26], struct.pack(">H", 2000))

    def test_a_jpeg_needs_no_profile_for_srgb_and_has_none_for_hdr(self) -> None:
        self.magick("-size 8x8 xc:#c08040 PNG24:a.png")
        self.assertTrue(self.colour_chunks("a.png"))
        self.assertEqual((self.copy("u8, H, W, C", "a.png", "b.jpg").stderr,
                          self.profile_of("b.jpg")), ("", b""))
        for given, notice in [(HDR, "cICP"), (chunk(b"cHRM", bytes(32)), "no profile")]:
            self.make("a.png", given)
            self.assertIn(notice, self.copy("u8, H, W, C", "a.png", "b.jpg").stderr)
            self.assertEqual(self.profile_of("b.jpg"), b"")

    def test_a_profile_stays_off_pixels_that_it_does_not_describe(self) -> None:
        self.make("grey.png", LINEAR, icc=profile(b"GRAY", 1), colour="gray40")
        self.make("colour.png", LINEAR, icc=profile(b"RGB ", 1))
        for array, source in [("u8, H, W, 3", "grey.png"), ("u8, H, W", "colour.png")]:
            self.assertIn("without the input's colour profile",
                          self.copy(array, source, "b.png").stderr)
            self.assertEqual(self.colour_chunks("b.png"), [LINEAR])
        for options, space in [("-colorspace CMYK", b"CMYK"), ("", b"GRAY")]:
            self.magick(f"-size 8x8 xc:#c08040 {options} a.jpg")
            self.write("a.jpg",
                       with_segment(self.read("a.jpg"), 0xe2,
                                    b"ICC_PROFILE\0\1\1" + profile(space, 1)))
            for array, target in [("u8, H, W, C", "b.png"), ("u8, H, W, C", "b.jpg"),
                                  ("u8, H, W", "b.jpg")]:
                self.copy(array, "a.jpg", target)
                self.assertEqual(self.profile_of(target), b"")

    def test_a_damaged_profile_is_a_notice(self) -> None:
        self.make("plain.jpg")
        whole = profile(b"RGB ", 1)
        for segment, notice in [(b"\1\2" + whole, "damaged"), (b"\1\1" + whole[:-8], "invalid")]:
            self.write("a.jpg",
                       with_segment(self.read("plain.jpg"), 0xe2, b"ICC_PROFILE\0" + segment))
            self.assertIn(notice, self.copy("u8, H, W, C", "a.jpg", "b.png").stderr)
            self.assertEqual(self.colour_chunks("b.png"), [])

    def test_the_first_input_of_the_output_s_kind_decides(self) -> None:
        first, second, grey = profile(b"RGB ", 1.8), profile(b"RGB ", 2.4), profile(b"GRAY", 1.5)
        self.make("first.png", icc=first)
        self.make("same.jpg", icc=first)
        self.make("second.png", icc=second)
        self.make("mask.png", icc=grey, colour="gray40")
        for words, notice, wanted in [
            ("b=second.png a=first.png", "first.png and second.png differ", (first, b"")),
            ("a=first.png b=same.jpg", r"^.*g.png is written without.*\n$", (first, b"")),
            ("a=mask.png b=second.png", "^$", (second, grey)),
        ]:
            with self.subTest(words):
                self.assertRegex(self.program(TWO, f"{words} colour=c.png grey=g.png").stderr,
                                 notice)
                self.assertEqual((self.profile_of("c.png"), self.profile_of("g.png")), wanted)

    def test_frames_look_like_the_input(self) -> None:
        icc = profile(b"RGB ", 1.8)
        self.make("a.png", chunk(b"iCCP", b"p\0\0" + zlib.compress(icc, 0)))
        source = """\
fn main(photo Array<u8, H, W, 3>)
    gpu var canvas = photo
    gpu frame
        gpu forall x in 0..W: canvas[0, x, 0] = 9
"""
        self.program(source, "photo=a.png --frames 2 --image f%d.png")
        self.assertEqual([self.profile_of("f0.png"), self.profile_of("f1.png")], [icc, icc])
