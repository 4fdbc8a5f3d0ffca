"""Buffers around the limits of the device that gpuc chooses."""
import json
import re

from harness import MACHINE_AT_FAULT, PROGRAM_AT_FAULT, DataTest

# One kernel meets a small buffer and then a large one, of which it touches only the ends.
ENDS = """\
fn mark(bytes out Array<u8, N>, counts out Array<Atomic<u32>, 1>, last int)
    forall i in 0..2
        bytes[i * last] += (7 + i) as u8
        atomic_add(counts, 0, 1)

fn main(n int, past int = 0)
    gpu var counts = Array<Atomic<u32>, 1>()
    gpu var small = Array<u8, n / n + 1>()
    gpu var large = Array<u8, n>()
    mark(small, counts, 1)
    mark(large, counts, n - 1 + past)
    var total = 0
    forall i in 0..3
        total += (large[i * ((n - 1) / 2)] as int) * (i + 1) + (counts[0] as int) * 100
    println(f"{total}")
"""


class Large(DataTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("p.mi", "gpu var g = [1]\nforall i in 0..1: g[i] = 2\n")
        name = re.search(r"software driver (.*)", self.gpuc("run", "p.mi").stderr)
        devices = json.loads(self.gpuc("devices", "--json").stdout)
        self.device = next((d for d in devices if name and d["name"] == name[1]), devices[0])
        self.stride = 1 if "storage8" in self.device["features"] else 4

    def test_a_buffer_beyond_the_binding_limit_is_reached_by_its_address(self) -> None:
        if not self.device["max_addressed_bytes"]:
            self.skipTest("addresses reach no further than bindings on this device")
        n = self.device["max_buffer_bytes"] // self.stride + 3
        self.assertEqual(self.program(ENDS, f"n={n}").stdout, f"{7 + 8 * 3 + 3 * 400}\n")
        fault = self.program(ENDS, f"n={n} past=1000000000 --unchecked", PROGRAM_AT_FAULT).stderr
        self.assertIn("MER_RT_011", fault)

    def test_a_buffer_beyond_every_limit_is_named(self) -> None:
        limit = max(self.device["max_addressed_bytes"], self.device["max_buffer_bytes"])
        source = "fn main(n int)\n    gpu var huge = Array<Vec4<f32>, n>()\n    forall i in 0..1: huge[i].x = 1.0\n"
        message = self.program(source, f"n={limit // 16 + 1}", MACHINE_AT_FAULT).stderr
        self.assertRegex(message, rf"`huge` takes \d+ bytes.* at most {limit} \(max")
