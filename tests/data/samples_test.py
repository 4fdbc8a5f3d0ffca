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

    def test_lattice_boltzmann(self) -> None:
        width, height, inflow = 40, 16, 0.08
        cx, cy = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])[:, :, None, None]
        weight = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)[:, None, None]
        opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6]

        def equilibrium(density: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
            along = cx * u + cy * v
            return np.asarray(weight * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u * u + v * v)))

        # One more row stands for both walls, and each cell pulls where the sample pushes.
        y, x = np.mgrid[:height + 1, :width]
        solid = ((x - 8) ** 2 + (y - 9) ** 2 <= 4) | (y == height)
        entering = equilibrium(np.ones(x.shape), np.full(x.shape, inflow), np.zeros(x.shape))
        now, wanted = entering, {}
        for time in range(1, 61):
            density = now.sum(0)
            u, v = (cx * now).sum(0) / density, (cy * now).sum(0) / density
            wanted[time] = np.stack([u * ~solid, v * ~solid], -1)[:height]
            sent = now + (equilibrium(density, u, v) - now) / (3 * inflow * 4 / 20 + 0.5)
            sent[:, :, 0] = entering[:, :, 0]
            shifts = [(cy[q, 0, 0], cx[q, 0, 0]) for q in range(9)]
            now = np.stack([np.where(np.roll(solid, shift, (0, 1)), sent[opposite[q]],
                                     np.roll(sent[q], shift, (0, 1))) for q, shift in enumerate(shifts)])
            now[:, solid] = entering[:, solid]

        for device in ("auto", "vulkan", "reference"):
            self.gpuc("run", str(SAMPLES / "lattice_boltzmann.mi"), f"width={width}", f"height={height}",
                      "reynolds=20", "steps=60", "every=30", f"prefix={device}", "--device", device)
            for time in (30, 60):
                np.testing.assert_allclose(self.numpy(f"{device}{time:06}.npy"), wanted[time], atol=5e-6)
