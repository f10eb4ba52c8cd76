"""From sound to numbers: the feature sets, and the steps that they are made of."""

import lazy_loader

# These two share their modules' names, and would be hidden by them if they were loaded later.
from helpers.features.cepstra import cepstra as cepstra
from helpers.features.lpc import lpc as lpc

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
