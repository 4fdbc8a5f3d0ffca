"""The samples that take files, against the same sums in NumPy."""
import numpy as np

from harness import PROGRAM_AT_FAULT, SAMPLES, DataTest


class Samples(DataTest):
    def test_sharpen(self) -> None:
        for device, channels, options in [("auto", 3, "-quality 90"), ("auto", 4, ""), ("reference", 2, "")]:
            name = "in.jpg" if channels == 3 else "in.png"
            self.write("noise", self.random.bytes(37 * 50 * 4))
            grey = "-colorspace gray" if channels == 2 else ""
            self.magick(f"-size 50x37 -depth 8 rgba:noise {grey} {options} {name}")
            self.gpuc("run", str(SAMPLES / "sharpen.mi"), f"photo={name}", "result=out.png", "amount=1.5",
                      "--device", device)

            photo = self.pixels(name, (37, 50, channels)).astype(float)
            padded = np.pad(photo, ((1, 1), (1, 1), (0, 0)), "edge")
            rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
            mean = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16
            wanted = np.clip(np.floor(photo + 1.5 * (photo - mean) + 0.5), 0, 255)
            if channels % 2 == 0:
                wanted[:, :, -1] = photo[:, :, -1]
            self.expect_equal(self.pixels("out.png", (37, 50, channels)), wanted)

    def test_poisson(self) -> None:
        for device, shape in [("vulkan", (48, 70)), ("cpu", (33, 211))]:
            source = self.random.normal(size=shape) + 2
            np.save(self.folder / "source.npy", source)
            self.gpuc("run", str(SAMPLES / "poisson.mi"), "source=source.npy", "u=u.npy", "cell=0.25",
                      "--device", device)
            ky, kx = np.meshgrid(*(2 * np.pi * np.fft.fftfreq(n, 0.25) for n in shape), indexing="ij")
            squares = kx**2 + ky**2
            squares[0, 0] = np.inf
            wanted = np.fft.ifft2(-np.fft.fft2(source) / squares).real
            np.testing.assert_allclose(self.numpy("u.npy"), wanted, atol=1e-5 * abs(wanted).max())

    def test_diffuse_damps_each_wave_at_its_own_rate(self) -> None:
        # With insulated edges, these cosines are eigenvectors of one step.
        y, x = np.mgrid[:24, :40] + 0.5
        wave = np.cos(np.pi * 2 * y / 24) * np.cos(np.pi * 3 * x / 40)
        factor = 1 + 0.2 * (2 * np.cos(np.pi * 2 / 24) + 2 * np.cos(np.pi * 3 / 40) - 4)
        np.save(self.folder / "before.npy", 20 + 10 * wave)
        words = ["run", str(SAMPLES / "diffuse.mi"), "before=before.npy", "after=after.npy"]
        self.gpuc(*words, "steps=51")
        after = self.numpy("after.npy")
        self.assertEqual(after.dtype, np.float32)
        np.testing.assert_allclose(after, 20 + 10 * factor**51 * wave, atol=1e-4)
        self.assertIn("unstable", self.gpuc(*words, "rate=0.3", status=PROGRAM_AT_FAULT).stderr)
