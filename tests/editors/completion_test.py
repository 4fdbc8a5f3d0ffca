"""Completion in zsh and in fish. tests/export/install_test.py has Bash's."""
import os
import pty
import shutil
import subprocess

from support import ROOT, ToolTest

# What is typed, and what its last word becomes.
CASES = [
    ("em", "emit"), ("fm", "fmt"), ("--vers", "--version"), ("fmt --ch", "--check"),
    ("emit --dep", "--depfile"), ("tune --sec", "--seconds"), ("emit --to wg", "wgsl"),
    ("emit --to=ms", "--to=msl"), ("run --device ref", "reference"), ("run on", "only.mi"),
    ("check -D N=1 --json on", "only.mi"), ("run only.mi xs=only.c", "xs=only.csv"),
    ("run --input only.c", "only.csv"), ("emit -o ou", "out"), ("explain GPUC_016", "GPUC_016"),
]


class Completion(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        for name in ("only.mi", "only.csv", "outline"):
            self.write(name, "")
        (self.folder / "out").mkdir()

    def expect(self, words: list[str]) -> None:
        self.assertEqual([word.rstrip("/=") for word in words], [word for _, word in CASES])

    def test_fish(self) -> None:
        script = f"source {ROOT}/runtime/package/completion.fish\n" + "".join(
            f"complete -C 'gpuc {typed}' | cut -f 1 | string join ' '\n" for typed, _ in CASES)
        self.expect(self.call("fish", "--no-config", "-c", script + "true").splitlines())

    def test_zsh(self) -> None:
        """Zsh completes only on a terminal. Here ^T notes the line and clears it."""
        self.require("zsh")
        shutil.copy(ROOT / "runtime/package/completion.zsh", self.folder / "_gpuc")
        self.write(".zshrc", "fpath=(~ $fpath); autoload compinit; compinit -u -D\n"
                             "note() { print -r -- $BUFFER >>~/lines; BUFFER= }\n"
                             "zle -N note; bindkey -e; bindkey '^T' note\n")
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        with subprocess.Popen(["timeout", "-s", "KILL", "60", "zsh", "-d", "-i", "+m"],
                              cwd=self.folder, env=self.environment, start_new_session=True,
                              stdin=other_end, stdout=other_end, stderr=other_end):
            os.close(other_end)
            keys = "".join(f"gpuc {typed}\t\x14" for typed, _ in CASES) + "exit\n"
            os.write(terminal, keys.encode())
            with self.assertRaises(OSError):  # the shell has gone
                while os.read(terminal, 4096):
                    pass
        self.expect([line.split()[-1] for line in (self.folder / "lines").read_text().splitlines()])
