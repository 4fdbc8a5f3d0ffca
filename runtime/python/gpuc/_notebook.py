"""The `%%gpuc` cell of IPython and Jupyter."""
import shlex
import sys
from typing import Any

from ._module import compile, run


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext gpuc` calls."""

    def gpuc(line: str, cell: str) -> None:
        """Defines each `public fn` and `gpu fn` of the cell, and runs its statements.

        `%%gpuc cpu` names the device.
        """
        words = shlex.split(line)
        if len(words) > 1:
            raise ValueError("`%%gpuc` takes one word at most: the device")
        # With the first line as a blank, messages give the lines that the cell shows.
        module = compile("\n" + cell, path="<cell>", device=words[0] if words else None)
        shell.push({name: getattr(module, name) for name in module.__all__})
        run(module)

    shell.register_magic_function(gpuc, "cell")


def join_running_notebook() -> None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython and hasattr(ipython, "get_ipython") else None
    if shell:
        load_ipython_extension(shell)
