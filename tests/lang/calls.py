"""Runs commands for the language tests."""
import os
import subprocess

Result = subprocess.CompletedProcess[str]

HANG_SECONDS = 300
# Open MPI is to allow root and more ranks than cores, to stay within this machine, and to be quick
# and quiet about a failure.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0", "OMPI_MCA_orte_execute_quiet": "1",
    "HWLOC_COMPONENTS": "-gl",  # or it connects to the displays of other tests, and ends with them
    "EVENT_NOEPOLL": "1",  # or its libevent now and then warns of a closed socket as a job ends
}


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
    environment = {"GPUC_DEVICE": "vulkan", "GPUC_VALIDATE": "1", **os.environ, "GPUC_VERIFY_IR": "1", **variables}
    try:
        return subprocess.run(
            words, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="replace", timeout=HANG_SECONDS, check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise Failed(str(error)) from error
