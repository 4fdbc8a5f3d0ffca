"""The everyday loops of this folder. Each has a line that gives its sizes."""
import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent
LAPS = 4


class Loop(NamedTuple):
    path: Path
    cpu_size: int
    gpu_size: int
    irregular: tuple[str, ...] = ()  # the arrays in which data decides the places
    has_constant_size: bool = True

    @property
    def name(self) -> str:
        return self.path.stem

    def with_run_time_size(self, folder: Path) -> "Loop":
        """A copy in `folder` whose N is an argument of the program."""
        head, body = self.path.read_text().split("const N = 64\n")
        path = folder / self.path.name
        path.write_text(head + "fn main(N int)\n" + re.sub(r"(?m)^(?=.)", "    ", body))
        (folder / "laps.mi").write_text((FOLDER / "laps.mi").read_text())
        return self._replace(path=path, has_constant_size=False)

    def command(self, gpuc: str, size: int) -> list[str]:
        return [gpuc, "run", str(self.path), *["-D"] * self.has_constant_size, f"N={size}"]


def all_loops() -> list[Loop]:
    pattern = re.compile(r"// sizes: cpu (\d+), gpu (\d+)\n(?:// irregular: (.*))?")
    matches = {path: pattern.search(path.read_text()) for path in sorted(FOLDER.glob("*.mi"))}
    return [Loop(path, int(found[1]), int(found[2]), tuple((found[3] or "").split()))
            for path, found in matches.items() if found]
