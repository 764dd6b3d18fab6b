"""The base class of the objects through which an outcome does its separate jobs."""

from abc import ABC
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from .outcome import Outcome

OutcomeT = TypeVar("OutcomeT", bound="Outcome")


@dataclass(frozen=True)
class OutcomeComponent(ABC, Generic[OutcomeT]):
    """A view of `outcome` without state of its own. It is created on access, and is never stored."""

    outcome: OutcomeT
