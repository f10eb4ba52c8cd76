"""A table of recordings: what its files hold, who is who, and which rows can be used."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
