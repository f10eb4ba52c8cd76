from .lesson import BUNDLE as BUNDLE
from .lesson import Lesson as Lesson
