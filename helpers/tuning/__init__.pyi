from .searches import Range as Range
from .tuned import Tuned as Tuned
from .tuned import tune as tune
