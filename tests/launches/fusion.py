"""Fusion happens exactly where the cases of tests/lang/fusion say. The language tests run them."""
import re
import sys

from harness import TESTS, ProgramTest

sys.path.insert(0, str(TESTS / "fuzz"))

from chains import make_chain


class Fusion(ProgramTest):
    SOURCE = (TESTS / "lang/fusion/chain_and_sum.mi").read_text()

    def test_the_report_agrees_with_the_marks(self) -> None:
        cases = sorted((TESTS / "lang/fusion").glob("*.mi"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case.name):
                source = case.read_text()
                (self.folder / "p.mi").write_text(source)
                report = self.gpuc("check --report p.mi", GPUC_VERIFY_IR="1").stdout
                marked = {n for n, line in enumerate(source.splitlines(), 1) if line.endswith("// fused")}
                self.assertEqual({int(n) for n in re.findall(r":(\d+): .* fused into", report)}, marked)
                dropped = r"never stored: (.*)"
                self.assertEqual(re.findall(dropped, report), re.findall(dropped, source))

    def test_many_generated_chains_fuse_and_many_loops_stay_apart(self) -> None:
        lines = [line for seed in range(20) for line in make_chain(seed, [], False).lines]
        (self.folder / "p.mi").write_text("\n".join(["use system.gpu", "use system.math", *lines, ""]))
        report = self.gpuc("check --report p.mi").stdout
        self.assertGreater(report.count("fused into"), 20)
        self.assertGreater(report.count("as kernel"), 40)

    def test_no_fuse_and_formats_without_host_code_keep_every_loop(self) -> None:
        self.assertNotIn("fused", self.gpuc("check --report --no-fuse p.mi").stdout)
        self.gpuc("emit p.mi -o out")
        self.assertEqual(len(list((self.folder / "out").glob("*.spv"))), 6)

    def test_the_profile_counts_loops_as_written(self) -> None:
        for options, fused in [("", 4), ("--verify", 4), ("--device reference", 0)]:
            with self.subTest(options):
                table = self.gpuc(f"run p.mi --profile {options}").stderr
                self.assertEqual(re.findall(r"^p\.mi:\d+ +(\d+)", table, re.M), ["1"] * 6)
                self.assertEqual(table.count("fused into p.mi:13"), fused)
