from .boosting import BoostedTrees as BoostedTrees
from .boosting import WideRobustScaler as WideRobustScaler
from .grouped_svm import GroupedSVM as GroupedSVM
from .grouped_svm import draw_subjects as draw_subjects
from .late_fusion import LateFusion as LateFusion
from .lstm import LSTMClassifier as LSTMClassifier
from .svm import margins as margins
from .svm import svm_path as svm_path
