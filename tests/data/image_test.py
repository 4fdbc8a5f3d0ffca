"""PNG and JPEG files, against ImageMagick."""
import struct
import zlib

import numpy as np

from harness import BAD_REQUEST, Array, DataTest

H, W = 13, 21


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def grey_png(width: int, height: int, compressed: bytes) -> bytes:
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", compressed) + chunk(b"IEND", b"")


def palette_png(indices: list[list[int]], *chunks: bytes) -> bytes:
    """With two bits for each of four pixels in a row, and three colours."""
    header = struct.pack(">IIBBBBB", 4, len(indices), 2, 3, 0, 0, 0)
    rows = b"".join(bytes([0, a << 6 | b << 4 | c << 2 | d]) for a, b, c, d in indices)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"PLTE", bytes(range(1, 10))) + b"".join(chunks)
            + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


def exif(orientation: int, order: str) -> bytes:
    mark = b"II" if order == "<" else b"MM"
    return mark + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)


def with_segment(jpeg: bytes, marker: int, data: bytes) -> bytes:
    return jpeg[:2] + struct.pack(">BBH", 0xff, marker, len(data) + 2) + data + jpeg[2:]


def with_orientation(jpeg: bytes, orientation: int, order: str) -> bytes:
    return with_segment(jpeg, 0xe1, b"Exif\0\0" + exif(orientation, order))


def before_pixels(png: bytes, *chunks: bytes) -> bytes:
    return png[:33] + b"".join(chunks) + png[33:]


def after_pixels(png: bytes, *chunks: bytes) -> bytes:
    return png[:-12] + b"".join(chunks) + png[-12:]


class ImageTest(DataTest):
    def make(self, name: str, options: str = "-alpha off") -> None:
        self.write("noise.rgba", self.random.bytes(H * W * 8))
        self.magick(f"-size {W}x{H} -depth 16 noise.rgba -depth 8 {options} {name}")

    def expect_near(self, found: Array, wanted: Array, tolerance: float) -> None:
        self.assertEqual(found.shape, wanted.shape)
        self.assertLessEqual(np.abs(found.astype(float) - wanted).max(), tolerance)


class Png(ImageTest):
    def test_every_kind_of_file(self) -> None:
        grey = "-colorspace gray"
        for options, channels in [
            ("-alpha off", 3), ("", 4), (f"{grey} -alpha off", 1), (grey, 2), ("-interlace PNG", 4),
            ("-alpha off -colors 9 -define png:color-type=3", 3), ("-define png:format=png8", 4),
            (f"{grey} -alpha off -threshold 50% -interlace PNG -define png:bit-depth=1", 1),
            ("-alpha off -set gamma 1.0", 3),
        ]:
            with self.subTest(options):
                self.make("a.png", options)
                plain = "a.png -set colorspace sRGB"
                self.expect_equal(self.load("u8, H, W, C", "a.png"), self.pixels(plain, (H, W, channels)))

    def test_an_interlaced_file_too_small_for_all_passes(self) -> None:
        self.make("a.png", "-crop 2x3+0+0 +repage -interlace PNG -define png:color-type=6")
        self.expect_equal(self.load("u8, H, W, C", "a.png"), self.pixels("a.png", (3, 2, 4)))

    def test_levels_scale_to_the_type(self) -> None:
        self.write("noise.rgb", self.random.bytes(H * W * 6))
        self.magick(f"-size {W}x{H} -depth 16 noise.rgb -interlace PNG deep.png")
        deep = self.pixels("deep.png", (H, W, 3), 16)
        self.assertTrue((deep % 257).any())
        self.expect_equal(self.load("u16, H, W, C", "deep.png"), deep)
        self.expect_equal(self.load("u8, H, W, C", "deep.png"), np.round(deep / 257))
        self.expect_equal(self.load("f64, H, W, C", "deep.png"), deep / 65535)
        self.make("a.png")
        self.expect_equal(self.load("u16, H, W, C", "a.png"), self.pixels("a.png", (H, W, 3), 16))

    def test_a_constant_converts_the_channels(self) -> None:
        self.make("a.png", "")
        self.expect_equal(self.load("u8, H, W, 3", "a.png"), self.pixels("a.png", (H, W, 3)))
        self.expect_equal(self.load("Vec3<u8>, H, W", "a.png"), self.pixels("a.png", (H, W, 3)))
        luma = self.pixels("a.png -grayscale Rec709Luma -set colorspace sRGB", (H, W, 2))
        self.expect_near(self.load("u8, H, W, 2", "a.png"), luma, 1)
        self.expect_near(self.load("u8, H, W", "a.png"), luma[:, :, 0], 1)
        self.make("grey.png", "-colorspace gray -alpha off")
        self.expect_equal(self.load("u8, H, W, 4", "grey.png"), self.pixels("grey.png", (H, W, 4)))

    def test_what_is_written_reads_back(self) -> None:
        for element, depth, channels in [("u8", 8, 1), ("u8", 8, 2), ("u8", 8, 3), ("u16", 16, 4)]:
            levels = self.random.integers(0, 2**depth, (H, W, channels))
            np.save(self.folder / "a.npy", levels)
            self.copy(f"{element}, H, W, C", "a.npy", "b.png")
            self.expect_equal(self.pixels("b.png", (H, W, channels), depth), levels)

    def test_floats_are_clamped_and_rounded(self) -> None:
        np.save(self.folder / "a.npy", [[-1, 0.2, 0.5, 1, 7, np.nan]])
        self.copy("f32, H, W", "a.npy", "b.png")
        self.expect_equal(self.pixels("b.png", (1, 6, 1)).ravel(), [0, 51, 128, 255, 255, 0])

    def test_damage_is_refused(self) -> None:
        rows = zlib.compress(bytes([0, 1, 2] * 2))
        whole = grey_png(2, 2, rows)
        self.write("a.png", whole)
        self.expect_equal(self.load("u8, H, W", "a.png"), [[1, 2], [1, 2]])
        for contents, cause in [
            (whole[:20], "truncated"), (whole[:-14], "truncated"), (whole[:-12], "truncated"),
            (whole[:-14] + b"?" + whole[-13:], "CRC"), (grey_png(2, 2, rows[:-1] + b"?"), "damaged"),
            (grey_png(2, 3, rows), "damaged"),
            (whole[:33] + chunk(b"IDAT", rows[:-4]) + chunk(b"IDAT", b"????") + whole[-12:], "damaged"),
            (grey_png(900000, 900000, rows), "claims 900000 x 900000"), (b"GIF89a", "GIF"), (b"", "empty"),
        ]:
            with self.subTest(contents):
                self.write("a.png", contents)
                self.expect_refusal("u8, H, W", "a.png", cause)

    def test_orientation_is_applied(self) -> None:
        turns = ["", "-flop", "-rotate 180", "-flip", "-transpose", "-rotate 90", "-transverse", "-rotate 270"]
        for options in ("-alpha off", "-interlace PNG -define png:format=png8"):
            self.make("plain.png", options)
            for orientation, turn in enumerate(turns, 1):
                with self.subTest((options, orientation)):
                    place = after_pixels if orientation % 2 else before_pixels
                    data = b"Exif\0\0" * (orientation == 8) + exif(orientation, "<>"[orientation // 2 % 2])
                    self.write("a.png", place(self.read("plain.png"), chunk(b"eXIf", data)))
                    shape = (H, W, 3) if orientation < 5 else (W, H, 3)
                    self.expect_equal(self.load("u8, H, W, 3", "a.png"), self.pixels(f"plain.png {turn}", shape))

    def test_what_libpng_calls_benign_does_no_harm(self) -> None:
        rows = zlib.compress(bytes([0, 1, 2] * 2))
        whole = grey_png(2, 2, rows)
        text = chunk(b"tEXt", b"Comment\0" + b"x" * 20_000_000)
        for name, contents, notice in [
            ("late text", after_pixels(whole, text), ""), ("early text", before_pixels(whole, text), ""),
            ("text's CRC", after_pixels(whole, chunk(b"tEXt", b"a\0b")[:-1] + b"?"), ""),
            ("bytes after the pixels", grey_png(2, 2, rows + b"junk"), ""),
            ("one more IDAT", after_pixels(whole, chunk(b"IDAT", b"junk")), ""),
            ("data in IEND", whole[:-12] + chunk(b"IEND", b"junk"), ""), ("a trailer", whole + b"junk", ""),
            ("a palette in grey", before_pixels(whole, chunk(b"PLTE", bytes(3))), ""),
            ("a short tRNS", before_pixels(whole, chunk(b"tRNS", b"\1")), ""),
            ("a late gamma", after_pixels(whole, chunk(b"gAMA", b"")), ""),
            ("a spare row", grey_png(2, 2, zlib.compress(bytes([0, 1, 2] * 3))), "more pixels"),
            ("a short gamma", before_pixels(whole, chunk(b"gAMA", b"\1")), "gAMA"),
            ("no profile", before_pixels(whole, chunk(b"iCCP", b"p\0\0" + zlib.compress(bytes(999)))), "iCCP"),
            ("Exif's CRC", before_pixels(whole, chunk(b"eXIf", exif(6, "<"))[:-1] + b"?"), "eXIf"),
        ]:
            with self.subTest(name):
                self.write("a.png", contents)
                self.assertRegex(self.copy("u8, H, W, C", "a.png", "b.npy").stderr, notice or "^$")
                self.expect_equal(self.numpy("b.npy"), [[[1], [2]], [[1], [2]]])

    def test_an_index_must_be_in_the_palette(self) -> None:
        self.write("a.png", palette_png([[2, 0, 1, 2]], chunk(b"tRNS", b"\x40")))
        self.expect_equal(self.load("u8, H, W, C", "a.png"),
                          [[[7, 8, 9, 255], [1, 2, 3, 64], [4, 5, 6, 255], [7, 8, 9, 255]]])
        self.write("a.png", palette_png([[2, 0, 1, 2], [0, 0, 3, 0]]))
        self.expect_refusal("u8, H, W, C", "a.png", "x = 2, y = 1", "index 3", "palette")

    def test_an_array_that_is_no_image_is_refused(self) -> None:
        self.make("a.png")
        self.expect_refusal("u8, N", "a.png", "H, W")
        self.expect_refusal("int, H, W", "a.png", "u8, u16 or floats")
        self.expect_refusal("u8, 4, 4", "a.png", f"{H} x {W}")
        for shape, cause in [((2, 2, 5), "channels"), ((0, 2, 3), "0 x 2")]:
            np.save(self.folder / "a.npy", np.zeros(shape))
            self.assertIn(cause, self.copy("u8, H, W, C", "a.npy", "b.png", BAD_REQUEST).stderr)


class Jpeg(ImageTest):
    def test_every_kind_of_file(self) -> None:
        for options, channels in [
            ("-sampling-factor 2x2", 3), ("-sampling-factor 1x1 -interlace JPEG", 3),
            ("-colorspace gray", 1), ("-colorspace CMYK", 3),
        ]:
            with self.subTest(options):
                self.make("a.JPG", f"-alpha off {options}")
                self.expect_near(self.load("u8, H, W, C", "a.JPG"), self.pixels("a.JPG", (H, W, channels)), 1)

    def test_orientation_is_applied(self) -> None:
        self.make("plain.jpg")
        for orientation in range(1, 9):
            with self.subTest(orientation):
                self.write("a.jpeg", with_orientation(self.read("plain.jpg"), orientation, "<>"[orientation % 2]))
                shape = (H, W, 3) if orientation < 5 else (W, H, 3)
                self.expect_equal(self.load("u8, H, W, C", "a.jpeg"), self.pixels("a.jpeg", shape))

    def test_the_wrong_extension_padding_and_a_trailer_do_no_harm(self) -> None:
        self.make("a.jpg")
        self.write("a.png", self.read("a.jpg")[:-2] + bytes(99) + b"\xff\xd9a video, as some phones append")
        self.expect_equal(self.load("f32, H, W, C", "a.png"), self.load("f32, H, W, C", "a.jpg"))

    def test_jfif_is_a_name_for_it(self) -> None:
        self.make("JPEG:a.jfif")
        self.copy("u8, H, W, C", "a.jfif", "b.jfif")
        self.copy("u8, H, W, C", "a.jfif", "b.jpg")
        self.assertEqual(self.read("b.jfif"), self.read("b.jpg"))

    def test_what_is_written_is_close(self) -> None:
        y, x = np.mgrid[:H, :W]
        levels = np.dstack([10 * x, 15 * y, 250 - 5 * x, 255 - x])
        np.save(self.folder / "a.npy", levels)
        self.assertIn("transparency", self.copy("u8, H, W, C", "a.npy", "b.jpg").stderr)
        self.expect_near(self.pixels("b.jpg", (H, W, 3)), levels[:, :, :3], 4)
        np.save(self.folder / "a.npy", levels[:, :, 0] / 255)
        self.assertEqual(self.copy("f32, H, W", "a.npy", "b.jpg").stderr, "")
        self.expect_near(self.pixels("b.jpg", (H, W, 1)), levels[:, :, :1], 2)

    def test_damage_is_refused(self) -> None:
        self.make("whole.jpg")
        whole = self.read("whole.jpg")
        size = whole.index(b"\xff\xc0") + 5
        for contents, cause in [
            (whole[:100], "truncated"), (whole[:-30], "truncated"), (whole[:-90] + whole[-2:], "premature"),
            (whole[:-2] + b"?" * 99 + whole[-2:], "extraneous"),
            (whole[:size] + struct.pack(">HH", 60000, 60000) + whole[size + 4 :], "claims 60000 x 60000"),
            (whole[:size] + struct.pack(">HH", H + 40, W) + whole[size + 4 :], "premature"),
        ]:
            with self.subTest(cause):
                self.write("a.jpg", contents)
                self.expect_refusal("u8, H, W, C", "a.jpg", cause)
