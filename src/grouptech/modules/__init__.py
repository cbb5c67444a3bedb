"""Which components form modules, and which modules the product platform."""

from grouptech.modules.finding import find_modules

__all__ = ["find_modules"]
