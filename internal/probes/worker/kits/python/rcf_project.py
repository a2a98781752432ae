"""Reads the project's own files, without importing them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

SKIPPED = re.compile(
    r"\..*|venv|env|node_modules|site-packages|build|dist|rcf|docs?|examples?|migrations|__pycache__"
    r"|tests?(\.py)?|test_.*|.*_test\.py|conftest\.py"
)


def files_with(pattern: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields the path and the text of each Python file whose text matches."""
    for folder, folders, files in os.walk("."):
        folders[:] = [] if "pyvenv.cfg" in files else sorted(name for name in folders if not SKIPPED.fullmatch(name))
        for name in sorted(files):
            if name.endswith(".py") and not SKIPPED.fullmatch(name):
                path = os.path.relpath(os.path.join(folder, name))
                with suppress(OSError), open(path, "rb") as file:
                    if re.search(pattern, text := file.read()):
                        yield path, text
