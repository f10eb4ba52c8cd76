"""Mistakes that a user can mend. The command line prints these without a traceback."""

from os import PathLike

__all__ = ["AudioError", "DataUnavailable", "InputError"]


class InputError(ValueError):
    """The input or a setting is wrong; the message says what to change."""


class AudioError(InputError):
    """One recording cannot be used. A batch skips it and lists ``reason``."""

    def __init__(self, reason: str, path: str | PathLike[str] | None = None) -> None:
        super().__init__(reason, path)
        self.reason = reason
        self.path = path

    def __str__(self) -> str:
        return self.reason if self.path is None else f"{self.path}: {self.reason}"


class DataUnavailable(InputError):
    """A corpus or a pretrained model is not cached and cannot be downloaded."""
