"""Runs commands for the language tests."""
import os
import subprocess

Result = subprocess.CompletedProcess[str]

HANG_SECONDS = 300


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def failure(result: Result, why: str) -> Failed:
    said = "".join(f"\n    | {line}" for line in result.stderr.splitlines()[:20])
    return Failed(f"{why}\n    $ {' '.join(result.args)}{said}")


def expect_status(result: Result, status: int) -> None:
    if result.returncode != status:
        raise failure(result, f"exit status {result.returncode}, expected {status}")


def call(*words: str, **variables: str) -> Result:
    environment = {"GPUC_DEVICE": "vulkan", **os.environ, "GPUC_VERIFY_IR": "1", "GPUC_VALIDATE": "1", **variables}
    try:
        return subprocess.run(
            words, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="replace", timeout=HANG_SECONDS, check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise Failed(str(error)) from error
