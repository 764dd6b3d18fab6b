"""The built-in strategies, by name. To add one, write its module and list it here."""

from ..strategy import Strategy
from .accurate import AccurateStrategy
from .lasso import LassoStrategy
from .original import OriginalStrategy

STRATEGIES: dict[str, Strategy] = {
    strategy.name: strategy for strategy in (OriginalStrategy(), AccurateStrategy(), LassoStrategy())
}
