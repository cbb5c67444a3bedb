"""Uploaded files where a study can read them, in a folder of the server's choosing."""

import hashlib
import re
import shutil
import threading
from pathlib import Path
from typing import IO

_UNPACKING = threading.Lock()


def key_of(name: str, content: IO[bytes]) -> str:
    """The same file has the same key and path, which is how a study knows that two inputs share a workbook."""
    digest = hashlib.sha256(ascii(name).encode())
    content.seek(0)
    while chunk := content.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()[:24]


def path_of(folder: Path, key: str, name: str) -> Path:
    return folder / key / plain_name(name)


def unpack(folder: Path, name: str, content: IO[bytes]) -> Path:
    path = path_of(folder, key_of(name, content), name)
    with _UNPACKING:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            content.seek(0)
            with (partial := path.with_name(".partial")).open("wb") as file:
                shutil.copyfileobj(content, file)
            partial.replace(path)
    return path


def plain_name(name: str) -> str:
    """A file name that every system accepts, and that cannot lead out of its folder."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]', "_", name).strip(". ") or "upload"
    if len(name.encode()) > 150:
        name = name[:30] + name[-7:]
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", name) else name
