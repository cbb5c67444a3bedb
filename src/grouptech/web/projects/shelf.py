"""The folder of projects."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path

from grouptech.core.storage import atomic_write
from grouptech.web.projects.project import Project
from grouptech.web.projects.records import KEY

ENDING = ".gtproject"


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def projects(self) -> list[Project]:
        """The one that changed last comes first."""
        paths = [path for path in self._folder.glob(f"*{ENDING}") if re.fullmatch(KEY, path.stem)]
        return [Project(path) for path in sorted(paths, key=lambda path: -path.stat().st_mtime)]

    def find(self, key: str | None) -> Project | None:
        path = self._folder / f"{key}{ENDING}"
        return Project(path) if key and re.fullmatch(KEY, key) and path.exists() else None

    def add(self, write: Callable[[Path], object], key: str | None = None) -> Project:
        """The project appears only once `write` has made all of it."""
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with atomic_write(path := self._folder / f"{key or secrets.token_hex(6)}{ENDING}") as temporary:
            write(temporary)
        return Project(path)

    def create(self, name: str, key: str | None = None) -> Project:
        return self.add(lambda path: Project.create(path, name), key)
