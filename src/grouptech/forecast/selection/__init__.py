"""Which shop signals matter?"""

from grouptech.forecast.selection.study import select_features

__all__ = ["select_features"]
