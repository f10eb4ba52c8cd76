from .cleaning import clean as clean
from .copies import near_copies as near_copies
from .inspection import inspect as inspect
from .subjects import link_subjects as link_subjects
