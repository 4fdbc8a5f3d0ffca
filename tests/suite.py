"""`python -m unittest`, except that it says why each test was skipped, and fails if none passed.

Usage: suite.py [unittest options]. A file of tests that is run by itself calls `suite.main`.
"""
import os
import signal
import sys
import unittest

# `auto` would take the CPU device on a machine without a card, and so run no SPIR-V.
os.environ.setdefault("GPUC_DEVICE", "vulkan")
# A shell's background job ignores SIGINT, and `nohup` SIGHUP. So would every process that a test
# sends them to.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1


class Runner(unittest.TextTestRunner):
    resultclass = Result


def main(words: list[str], module: str | None = "__main__") -> None:
    result = unittest.main(module, argv=[sys.argv[0], *words], testRunner=Runner, exit=False).result
    assert isinstance(result, Result)
    for test, reason in result.skipped:
        print(f"SKIP {test}: {reason}", file=sys.stderr)
    if not result.wasSuccessful():
        sys.exit(1)
    if not result.passed:
        sys.exit("FAIL: no test ran to its end")


if __name__ == "__main__":
    main(sys.argv[1:], module=None)
