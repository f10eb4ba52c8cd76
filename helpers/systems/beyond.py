"""The book's own two systems (chapter 15). They differ only in their features."""

from helpers.features.encoder import DEFAULT_MODEL
from helpers.systems.base import System

SYSTEMS = (
    System(name="auto", features="summary"),
    System(name="encoder", features="encoder", options={"model": DEFAULT_MODEL}),
)
