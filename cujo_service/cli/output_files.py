"""Writes the files that a command was asked for."""

from pathlib import Path

from cujo_service.errors import CujoError


def write_whole(path: Path, text: str) -> None:
    """Writes the text, or leaves none of it. It writes in place, since the path may be a link, a pipe or a device."""
    is_begun = False
    try:
        with path.open("w", encoding="utf-8") as file:
            is_begun = True
            file.write(text)
    except OSError as error:
        if is_begun and path.is_file():
            path.write_text("")
            if not path.is_symlink():
                path.unlink()
        raise CujoError(f"Cannot write {path}: {error.strerror}.") from error
