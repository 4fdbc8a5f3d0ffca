"""That a page reads and writes images as `gpuc run` does. It uses the modules of tests/data."""
import base64
import io
import struct
import zlib

import numpy as np

import image_test as images
import look_test as looks
from browser import BrowserTest
from harness import Array
from image_test import after_pixels, before_pixels, chunk, exif, grey_png, palette_png

GREY = "-colorspace gray"
ROWS = zlib.compress(bytes([0, 1, 2] * 2))


class PageImages(BrowserTest, images.ImageTest):
    def open_page(self, array: str) -> None:
        self.array = array
        self.write("page.mi", f"fn main(a Array<{array}>, b out Array<{array}>)\n    b = a\n")
        folder = "".join(filter(str.isalnum, array))
        self.gpuc("emit", "page.mi", "--to", "web", "-o", str(self.site.folder / folder))
        self.browser.open(self.site.url(f"{folder}/index.html"))

    def give(self, name: str) -> str:
        """Runs the page on the file, and gives its error."""
        contents = base64.b64encode(self.read(name)).decode()
        self.browser.evaluate(f"""{{
          const choice = new DataTransfer();
          const bytes = Uint8Array.from(atob("{contents}"), (c) => c.charCodeAt(0));
          choice.items.add(new File([bytes], "{name}"));
          document.querySelector("[type=file]").files = choice.files;
          document.getElementById("run").click();
        }}""")
        self.browser.wait_for("/finished|failed/.test(document.body.dataset.state)")
        self.assertEqual(self.browser.complaints, [])
        return str(self.browser.evaluate("document.getElementById('error').textContent"))

    def download(self, name: str) -> bytes:
        link = f"document.querySelector('[download=\"{name}\"]').href"
        return bytes(self.browser.evaluate(
            f"fetch({link}).then((r) => r.bytes()).then((bytes) => [...bytes])"))

    def seen_by_page(self, name: str) -> Array:
        self.assertEqual(self.give(name), "")
        loaded: Array = np.load(io.BytesIO(self.download("b.npy")))
        return loaded

    def expect_same(self, name: str, tolerance: int = 0) -> None:
        self.expect_near(self.seen_by_page(name), self.load(self.array, name), tolerance)

    def test_every_kind_of_png(self) -> None:
        self.open_page("u16, H, W, C")
        kinds = [
            f"{GREY} -alpha off -depth {depth} -define png:color-type=0 "
            f"-define png:bit-depth={depth}"
            for depth in (1, 2, 4, 8, 16)
        ] + [
            f"{colours} -depth {depth} -define png:bit-depth={depth}"
            for colours in (GREY, "-alpha off", "") for depth in (8, 16)
        ] + [f"-alpha off -colors {count} -define png:color-type=3" for count in (2, 4, 9, 99)] + [
            "-define png:format=png8", "-crop 2x3+0+0 +repage -define png:color-type=6",
            *(f"-alpha off -define png:compression-filter={number}" for number in range(1, 6)),
        ]
        self.write("noise.rgba", self.random.bytes(images.H * images.W * 8))
        for options in kinds:
            for interlace in ("none", "PNG"):
                with self.subTest((options, interlace)):
                    self.magick(f"-size {images.W}x{images.H} -depth 16 noise.rgba -depth 8 "
                                f"{options} -interlace {interlace} a.png")
                    self.expect_same("a.png")

    def test_levels_and_channels_convert_alike(self) -> None:
        self.write("noise.rgba", self.random.bytes(9 * 7 * 8))
        self.magick("-size 9x7 -depth 16 noise.rgba deep.png")
        self.magick(f"deep.png {GREY} -depth 8 grey.png")
        self.open_page("u16, H, W, 4")
        self.assertEqual(self.seen_by_page("deep.png").tobytes(), self.read("noise.rgba"))
        for array in ("u8, H, W", "f64, H, W, 2", "f32, H, W, 3", "Vec4<u8>, H, W"):
            self.open_page(array)
            for name in ("deep.png", "grey.png"):
                with self.subTest((array, name)):
                    self.expect_same(name)

    def test_orientation_transparency_and_harmless_damage(self) -> None:
        self.open_page("u8, H, W, C")
        self.make("a.png", "-interlace PNG")
        whole = grey_png(2, 2, ROWS)
        noise = b"".join(b"\0" + self.random.bytes(200) for _ in range(200))
        for contents in [
            *((after_pixels if turn % 2 else before_pixels)(
                self.read("a.png"), chunk(b"eXIf", exif(turn, "<>"[turn // 2 % 2])))
              for turn in range(10)),
            before_pixels(self.read("a.png"), looks.LINEAR, looks.WIDE),
            before_pixels(whole, chunk(b"eXIf", exif(6, "<"))[:-1] + b"?"),
            before_pixels(whole, chunk(b"tRNS", b"\0\2")),
            before_pixels(whole, chunk(b"tRNS", b"\2")),
            after_pixels(whole, chunk(b"tRNS", b"\0\2")),
            palette_png([[2, 0, 1, 2]], chunk(b"tRNS", b"@")),
            palette_png([[2, 0, 1, 2]], chunk(b"tRNS", b"@@@@")),
            after_pixels(whole, chunk(b"IDAT", b"junk")),
            grey_png(2, 1, ROWS), grey_png(200, 200, zlib.compress(noise) + bytes(20000)),
            whole + b"junk",
        ]:
            with self.subTest(contents[:99]):
                self.write("b.png", contents)
                self.expect_same("b.png")

    def test_a_damaged_png_is_refused(self) -> None:
        self.open_page("u8, H, W, C")
        whole = grey_png(2, 2, ROWS)
        for contents, cause in [
            (whole[:-14], "truncated"), (whole[:-14] + b"?" + whole[-13:], "CRC"),
            (grey_png(2, 2, ROWS[:-1] + b"?"), "damaged"), (grey_png(2, 2, ROWS[:-4]), "damaged"),
            (grey_png(2, 3, ROWS), "damaged"), (grey_png(900000, 900000, ROWS), "damaged"),
            (grey_png(0, 2, ROWS), "header"), (palette_png([[0, 0, 3, 0]]), "x = 2, y = 0"),
        ]:
            with self.subTest(contents):
                self.write("a.png", contents)
                self.assertRegex(self.give("a.png"), f"cannot read a.png: .*{cause}")
                self.expect_refusal(self.array, "a.png")

    def test_jpeg(self) -> None:
        self.open_page("u8, H, W, C")
        self.write("given.icc", looks.profile(b"RGB ", 1))
        for options, tolerance in [
            ("-sampling-factor 1x1", 0), ("-sampling-factor 2x2", 0),
            ("-sampling-factor 2x1 -interlace JPEG", 0),
            (GREY, 0), ("-profile given.icc", 0), ("-colorspace CMYK", 1),
        ]:
            with self.subTest(options):
                self.make("a.jpg", f"-alpha off {options}")
                self.expect_same("a.jpg", tolerance)
        self.make("plain.jpg")
        for orientation in range(1, 9):
            with self.subTest(orientation):
                self.write("a.jpg",
                           images.with_orientation(self.read("plain.jpg"), orientation, "<"))
                self.expect_same("a.jpg")

    def test_the_result_looks_like_the_input(self) -> None:
        self.open_page("f32, H, W, C")
        icc = looks.profile(b"RGB ", 1, self.random.bytes(70000))
        self.write("given.icc", icc)
        self.write("noise.rgba", self.random.bytes(9 * 7 * 8))
        self.magick("-size 9x7 -depth 16 noise.rgba -profile given.icc deep.png")
        self.magick("-size 8x8 xc:#373737 -type TrueColor -profile given.icc dark.jpg")
        for name, depth in [("deep.png", 16), ("dark.jpg", 8)]:
            self.assertEqual(self.give(name), "")
            self.write("b.png", self.download("b.png"))
            self.assertEqual((self.read("b.png")[24], self.magick("b.png icc:-")), (depth, icc))
            self.assertEqual(self.magick("b.png -depth 16 rgba:-"),
                             self.magick(f"{name} -depth 16 rgba:-"))
        # In sRGB, a light of 0x37 / 255 is the level 128.
        canvas = "document.querySelector('figure canvas').getContext('2d')"
        shown = self.browser.evaluate(f"{canvas}.getImageData(0, 0, 1, 1).data[0]")
        self.assertAlmostEqual(shown, 128, delta=1)
        gamma = chunk(b"gAMA", struct.pack(">I", 55555))
        self.write("a.png", before_pixels(grey_png(2, 2, ROWS), gamma))
        self.give("a.png")
        self.assertIn(gamma, self.download("b.png"))

    def test_a_column_fits_one_axis(self) -> None:
        self.open_page("f32, N")
        np.save(self.folder / "a.npy", [[1.0], [2.0]])
        self.expect_equal(self.seen_by_page("a.npy"), [1, 2])
