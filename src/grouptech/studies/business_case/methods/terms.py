"""Arithmetic that keeps its own spreadsheet formula, so that a model written once gives both."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COMPARISON, _SUM, _PRODUCT, _ATOM = range(4)


@dataclass(frozen=True)
class Term:
    value: NDArray[Any]
    formula: str
    """In Excel's syntax, with `{name}` where a named cell belongs."""
    precedence: int = _ATOM

    @classmethod
    def named(cls, name: str, value: Any) -> "Term":
        return cls(np.asarray(value, float), f"{{{name}}}")

    def __add__(self, other: "Operand") -> "Term":
        return self._joined("+", _SUM, operator.add, other)

    def __sub__(self, other: "Operand") -> "Term":
        return self._joined("-", _SUM, operator.sub, other)

    def __mul__(self, other: "Operand") -> "Term":
        return self._joined("*", _PRODUCT, operator.mul, other)

    def __truediv__(self, other: "Operand") -> "Term":
        return self._joined("/", _PRODUCT, operator.truediv, other)

    def __gt__(self, other: "Operand") -> "Term":
        return self._joined(">", _COMPARISON, operator.gt, other)

    def _joined(
        self, sign: str, precedence: int, apply: Callable[[Any, Any], Any], other: "Operand"
    ) -> "Term":
        right = _term(other)
        left_text = self.formula if self.precedence >= precedence else f"({self.formula})"
        right_text = right.formula if right.precedence > precedence else f"({right.formula})"
        return Term(apply(self.value, right.value), left_text + sign + right_text, precedence)


Operand = Term | float


def _term(operand: Operand) -> Term:
    return operand if isinstance(operand, Term) else Term(np.asarray(operand, float), f"{operand:g}")


def _function(name: str, apply: Callable[..., Any]) -> Callable[..., Term]:
    def call(*operands: Operand) -> Term:
        terms = [_term(operand) for operand in operands]
        return Term(apply(*(t.value for t in terms)), f"{name}({','.join(t.formula for t in terms)})")

    return call


def _present_value(rate: Any, years: Any, payment: Any) -> Any:
    """Excel's PV: minus what a payment at the end of each year is worth today."""
    return -payment * np.where(rate == 0, years, (1 - (1 + rate) ** -years) / np.where(rate == 0, 1, rate))


IF, MIN, MAX = _function("IF", np.where), _function("MIN", np.minimum), _function("MAX", np.maximum)
PV = _function("PV", _present_value)
