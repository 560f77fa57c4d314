"""Work that depends on signs is done once for each case, and the cases cover the domain."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from symbolic_nbdpd.errors import Undecided
from symbolic_nbdpd.kernel.domain import Domain, Empty, Exhausted, Split, having
from symbolic_nbdpd.kernel.limits import in_field
from symbolic_nbdpd.kernel.normal_form import NormalForm
from symbolic_nbdpd.terms.text import to_text

MAX_CASES = 400
MAX_SPLITS = 12  # in a row
T = TypeVar("T")


def cases(domain: Domain, job: Callable[[NormalForm], T]) -> Iterator[tuple[Domain, T | Undecided]]:
    """The job's result, or why it has none, in each case that is not shown to be empty."""
    waiting, count = [domain], 0
    while waiting:
        case, count = waiting.pop(), count + 1
        case.ledger.spend(50)
        try:
            outcome: T | Undecided = in_field(case, job)
        except Empty:
            continue
        except Split as split:
            facts = [having(split.formula, signs) for signs in reversed(split.cases)]
            crowded = count > MAX_CASES or len(case.facts) - len(domain.facts) >= MAX_SPLITS
            if not crowded and not any(fact in case.facts for fact in facts):
                waiting += [case.where(fact) for fact in facts]
                continue
            outcome = Undecided(split.need or f"the answer depends on the sign of {to_text(split.formula)}")
        except Exhausted:
            raise
        except Undecided as why:
            outcome = why
        yield case, outcome
