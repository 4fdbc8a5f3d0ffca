"""A session in headless Neovim, which neovim.lua drives."""
import os
import shutil
import subprocess
from pathlib import Path

from client import GPUC, ServerTest

MAIN = """\
use lib
println(f"é😀 {SIDR}")
gpu var cells = Array<f32, SIDE>()
forall i in 0..SIDE
    cells[i] = /* 😀 */ scaled(1.0, by: 2.0)
"""
LIBRARY = "const SIDE = 8\r\nfn scaled(x f32, by f32) f32\r\n    x * by\r\n"


class Neovim(ServerTest):
    def test_a_session(self) -> None:
        neovim = shutil.which(os.environ.get("NVIM_PROGRAM", "nvim"))
        if not neovim:
            self.skipTest("there is no Neovim; `make setup` installs it")
        self.save("main.mi", MAIN)
        self.save("lib.mi", "\ufeff" + LIBRARY)
        homes = {
            f"XDG_{kind}_HOME": str(self.root / ".home")
            for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
        script = Path(__file__).with_name("neovim.lua").resolve()
        run = subprocess.run([
            neovim, "--headless", "--clean", "-n", "-c", "set noautoindent", "-c",
            "lua dofile(vim.env.SCRIPT)"], cwd=self.root,
                             env={**os.environ, **homes, "GPUC": GPUC, "SCRIPT": str(script)},
                             stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(
            (self.root / "main.mi").read_text(),
            MAIN.replace("SIDR", "SIDE").replace("by:", "factor:") + "let total = cells.sum()\n")
        self.assertEqual((self.root / "lib.mi").read_bytes().decode(),
                         "\ufeff" + LIBRARY.replace("by", "factor"))
