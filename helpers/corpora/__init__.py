"""Open corpora, simulated ones, and whatever a user brings, as tables of recordings."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
