"""Runs a case as the module of `gpuc emit --to web`, in one browser that all cases share."""
import atexit
import json
import re
import sys
import threading
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "web"))

from browser import MISSING, Browser, BrowserError, Site, find_chromium
from calls import Failed, Result, Skipped, call, expect_status
from cases import NEEDS_FEATURE, Case

NOT_IN_FORMAT = "GPUC_017"
EMIT_OPTIONS = ("--unchecked", "--fast-math", "--strict-math")
# A device takes longer to open than most cases to run, so they borrow one.
RUN = """(async (url, options) => {
  const { run } = await import(`${url}/program.js`);
  const { GpucError, requestDevice } = await import(`${url}/gpuc.js`);
  const result = { status: 0, stdout: "", stderr: "" };
  const print = (line) => (result.stdout += `${line}\\n`);
  const log = (line) => (result.stderr += `${line}\\n`);
  try {
    await run({ ...options, print, log, device: (globalThis.device ??= await requestDevice()) });
  } catch (error) {
    if (!(error instanceof GpucError)) throw error;
    log(error);
    result.status = error.status;
  }
  return result;
})"""


class Host:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.site = Site()
        self.browser: Browser | None = None
        atexit.register(self.close)

    def close(self) -> None:
        self.stop_browser()
        self.site.close()

    def stop_browser(self) -> None:
        if self.browser:
            self.browser.close()
        self.browser = None

    def run(self, chromium: str, folder: Path, options: dict[str, Any]) -> dict[str, Any]:
        # Scratch folders have names of their own, and a browser keeps a module by its address.
        (self.site.folder / folder.name).symlink_to(folder)
        arguments = f"{json.dumps(self.site.url(folder.name))}, {json.dumps(options)}"
        with self.lock:
            try:
                if not self.browser:
                    self.browser = Browser(chromium)
                    self.browser.open(self.site.url("blank.html"))
                result: dict[str, Any] = self.browser.evaluate(f"{RUN}({arguments})")
                if self.browser.complaints:
                    raise BrowserError("\n".join(self.browser.complaints) + result["stderr"])
                return result
            except BrowserError as error:
                self.stop_browser()
                raise Failed(str(error)) from error


HOST = Host()


def run_options(case: Case) -> dict[str, Any]:
    options: dict[str, Any] = {}
    words = iter(word for word in case.args if word not in (*case.definitions, "-D", *EMIT_OPTIONS))
    for word in words:
        if word == "--frames":
            options["frames"] = int(next(words))
        elif re.fullmatch(r"\w+=[^/]*", word):
            name, value = word.split("=", 1)
            options.setdefault("arguments", {})[name] = value
        else:
            raise Skipped(f"a page has no {word}")
    return options


def has_wide_types(case: Case) -> bool:
    is_warned_of = any(wanted.code == NEEDS_FEATURE for wanted in case.diagnostics)
    return is_warned_of or bool({"int64", "float64"} & set(case.needs))


def run(gpuc: str, case: Case, folder: Path, **variables: str) -> Result:
    if not (chromium := find_chromium()):
        raise Skipped(MISSING)
    options = run_options(case)
    flags = [word for word in case.args if word in EMIT_OPTIONS]
    emitted = call(gpuc, "emit", str(case.path), "--to", "web", "-o", str(folder), *flags,
                   *case.definitions, **variables)
    if NOT_IN_FORMAT in emitted.stderr and has_wide_types(case):
        raise Skipped("WebGPU has no 64-bit types")
    expect_status(emitted, 0)
    result = HOST.run(chromium, folder, options)
    stderr = emitted.stderr + result["stderr"]
    return Result(emitted.args, result["status"], result["stdout"], stderr)
