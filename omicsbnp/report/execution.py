"""Running a notebook with papermill, in a kernel of this Python."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import KernelManager

from omicsbnp.errors import InputError

_START_SECONDS = 180
_KERNEL_OPTIONS = [
    "--HistoryManager.hist_file=:memory:",
    # Modules are never garbage, and searching them for it would take a tenth of a report's time.
    "--IPKernelApp.exec_lines=import gc; gc.disable(); import omicsbnp.report.sections; gc.freeze()",
    "--IPKernelApp.exec_lines=gc.enable()",
]

# Its only warning is of unknown parameters, which the templates judge themselves.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class NotebookError(RuntimeError):
    """A notebook failed, and not through bad input. The message holds the cause."""


def execute(
    notebook: Path, parameters: Mapping[str, Any] | None = None, *, folder: Path, progress: bool = False
) -> str:
    """Return the notebook's text with its outputs, having run it in a folder.

    Args:
        notebook: The notebook's file, which is not changed.
        parameters: Values for its cell of parameters.
        folder: The kernel's working folder.
        progress: Whether what the notebook prints goes to standard error as it runs.
    """
    with _kernel(folder) as kernel:
        # These take over a second to import, in which the kernel imports its own libraries.
        import nbformat
        import papermill
        from nbclient.exceptions import DeadKernelError

        try:
            executed = papermill.execute_notebook(
                str(notebook).replace("{", "{{").replace("}", "}}"),  # it takes a path as a format string
                None,
                parameters=parameters,
                kernel_name=NATIVE_KERNEL_NAME,
                language="python",
                km=kernel,
                start_timeout=_START_SECONDS,
                progress_bar=False,
                stdout_file=sys.stderr if progress else None,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise NotebookError(
                f"{notebook.name} failed with {error.ename}: {error.evalue}\n{error}"
            ) from None
        except DeadKernelError:
            raise NotebookError(
                f"The kernel of {notebook.name} died. It may have run out of memory."
            ) from None
    executed.metadata.papermill.input_path = notebook.name
    return f"{nbformat.writes(executed)}\n"


@contextmanager
def _kernel(folder: Path) -> Iterator[KernelManager]:
    """Yield a kernel that is still starting. At the end, kill it and close the client that papermill made."""
    with ExitStack() as cleanup:

        class Manager(KernelManager):
            def client(self, **options: Any) -> Any:
                client = super().client(**options)
                cleanup.callback(client.stop_channels)
                return client

        kernel = Manager(
            # With no folders of kernelspecs to search, Jupyter starts ipykernel with `sys.executable`.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        if os.name == "posix":  # sockets in a private folder, which no other user can reach
            kernel.transport, kernel.ip = "ipc", f"{cleanup.enter_context(tempfile.TemporaryDirectory())}/k"
        kernel.start_kernel(cwd=str(folder), extra_arguments=_KERNEL_OPTIONS)
        # On this thread, stopping would wake the tasks that Ctrl-C left in its event loop, to print their errors.
        stopper = cleanup.enter_context(ThreadPoolExecutor(1))
        cleanup.callback(lambda: stopper.submit(kernel.shutdown_kernel, now=True).result())
        yield kernel
