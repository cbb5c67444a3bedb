"""Writes that never leave half a file, and the versioned model file."""

import io
import json
import math
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grouptech.core.errors import InputError
from grouptech.core.messages import _, sentences

FilePath = str | os.PathLike[str]

MAX_MODEL_BYTES = 500_000_000


def check_writable(path: FilePath, inputs: Iterable[FilePath] = (), *, option: str = "output") -> None:
    """Refuse, before the work starts, a path that is an input, is open in Excel or cannot be written."""
    path = Path(path)
    with _explained(path, option):
        if not path.parent.is_dir():
            raise InputError(_("The folder {folder} does not exist.", folder=path.parent), option=option)
        if not path.exists():
            probe = _beside(path)
            probe.touch()
            probe.unlink()
            return
        if any(os.path.isfile(source) and path.samefile(source) for source in inputs):  # noqa: PTH113
            message = _("{file} is also an input. Choose another name for the output.", file=path)
            raise InputError(message, option=option)
        # Only Windows locks an open file; everywhere, Excel leaves an owner file beside it.
        if path.with_name(f"~${path.name}").exists():
            message = _("{file} is open in Excel. Close it, or choose another name.", file=path)
            raise InputError(message, option=option)
        path.open("ab").close()


@contextmanager
def atomic_write(path: FilePath, *, option: str = "output") -> Iterator[Path]:
    """A temporary path that replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    temporary = _beside(target)
    with _explained(Path(path), option):
        try:
            yield temporary
            with temporary.open("ab") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")


@contextmanager
def _explained(path: Path, option: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # XlsxWriter wraps the system's error in one of its own.
        if not isinstance(cause := error if isinstance(error, OSError) else error.__context__, OSError):
            raise
        message = sentences(
            _("{file} cannot be written ({reason}).", file=path, reason=cause.strerror or cause),
            _("If it is open in Excel, close it.") if isinstance(cause, PermissionError) else "",
        )
        raise InputError(message, option=option) from None


@dataclass
class ModelFile:
    """What a study saves: a JSON document, arrays and texts. Nothing is pickled."""

    study: str
    version: int
    document: dict[str, Any]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)

    def save(self, path: FilePath) -> None:
        head = {"format": "grouptech-model", "study": self.study, "version": self.version}
        with (
            atomic_write(path, option="save") as temporary,
            zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.writestr("model.json", json.dumps(head | {"document": self.document}))
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
            for name, text in self.texts.items():
                archive.writestr(f"{name}.txt", text)


@contextmanager
def open_model(path: FilePath, study: str, version: int) -> Iterator[ModelFile]:
    """Read a model of `study`, in format `version` or an earlier one.

    Rebuild the model inside the block: a missing or misshapen piece there is reported as a damaged file.
    """
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                message = _(
                    "{file} unpacks to more than the limit of {limit:,} MB.",
                    file=name,
                    limit=MAX_MODEL_BYTES // 10**6,
                )
                raise InputError(message, input="model")
            head = json.loads(archive.read("model.json"))
            if head["study"] != study:
                message = _(
                    "{file} is a model for {found}, not for {study}.",
                    file=name,
                    found=head["study"],
                    study=study,
                )
                raise InputError(message, input="model")
            if head["version"] > version:
                message = _("{file} was saved by a newer grouptech. Upgrade to open it.", file=name)
                raise InputError(message, input="model")
            model = ModelFile(study, head["version"], head["document"])
            for member in archive.namelist():
                if member.endswith(".npy"):
                    model.arrays[member[:-4]] = _read_array(archive.read(member))
                elif member.endswith(".txt"):
                    model.texts[member[:-4]] = archive.read(member).decode()
        yield model
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(_("{file} does not exist.", file=path), input="model") from None
    except (
        OSError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        message = _("{file} is damaged, or is not a grouptech model. Save the model again.", file=name)
        raise InputError(message, input="model") from None


def _read_array(data: bytes) -> NDArray[Any]:
    # NumPy allocates what the header claims before it reads, so check the claim first.
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _order, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * dtype.itemsize > len(data):
        raise ValueError("array is shorter than its header says")
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array
