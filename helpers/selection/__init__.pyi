from .cca import CCAFusion as CCAFusion
from .forest import bin_columns as bin_columns
from .forest import out_of_bag as out_of_bag
from .ols import OLSSelector as OLSSelector
from .pca import RULES as RULES
from .pca import PCASelector as PCASelector
from .pca import components_to_keep as components_to_keep
from .vsurf import VSURF as VSURF
