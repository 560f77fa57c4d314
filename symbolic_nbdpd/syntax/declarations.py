"""The sorts that an author gives to names, and the defaults for those that are not given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from symbolic_nbdpd.defaults import THETA, P, Q, S
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.terms.variables import Sort, Variable

SORTS = {
    "densities": Sort.DENSITY,
    "scores": Sort.SCORE,
    "measures": Sort.MEASURE,
    "variables": Sort.VARIABLE,
    "reals": Sort.REAL,
    "integers": Sort.INTEGER,
}


@dataclass(frozen=True)
class Declarations:
    """Each name with its key in SORTS, and for a score its density. A key that is not among `keys` has its default."""

    entries: tuple[tuple[str, str, str], ...] = ()
    keys: frozenset[str] = frozenset()

    @staticmethod
    def of(given: Mapping[str, object]) -> Declarations:
        """From the keys of a claim file, or the keywords of `check`. A key whose value is None is not given."""
        entries: list[tuple[str, str, str]] = []
        keys = [key for key in SORTS if given.get(key) is not None]
        for key, value in ((key, given[key]) for key in keys):
            if isinstance(value, Mapping) != (key == "scores") or not isinstance(value, Iterable):
                form = (
                    "a table such as { u = 'f' }, from each score to its density"
                    if key == "scores"
                    else "a list of names"
                )
                raise InputError(f"{key} must be {form}")
            pairs = (
                value.items()
                if isinstance(value, Mapping)
                else ((n, "") for n in ([value] if isinstance(value, str) else value))
            )
            for name, density in pairs:
                if not isinstance(name, str) or not isinstance(density, str):
                    raise InputError(f"the names in {key} must be text, in quotes")
                entries.append((name.strip(), key, density.strip()))
        for index, (name, key, _) in enumerate(entries):
            for _, other, _ in (entry for entry in entries[:index] if entry[0] == name and entry[1] != key):
                raise InputError(f"{name} is declared in both {other} and {key}")
        return Declarations(tuple(entries), frozenset(keys))

    def __add__(self, inner: Declarations) -> Declarations:
        """These declarations and an inner table's, whose declaration of a name replaces the outer one."""
        replaced = {name for name, _, _ in inner.entries}
        return Declarations(
            (*(entry for entry in self.entries if entry[0] not in replaced), *inner.entries), self.keys | inner.keys
        )


@lru_cache(maxsize=256)
def _variables(entries: tuple[tuple[str, str, str], ...], keys: frozenset[str]) -> Mapping[str, Variable]:
    found = {name: Variable(name, SORTS[key]) for name, key, _ in entries if key != "scores"}
    scores = {name: density for name, key, density in entries if key == "scores"}
    for default in () if "densities" in keys else (P.value, Q.value):
        if default not in scores:
            found.setdefault(str(default), default)
    if "scores" not in keys and S.value not in found and P.value in found and found[P.value].sort is Sort.DENSITY:
        scores[str(S.value)] = P.value
    for name, density in scores.items():
        if density not in found or found[density].sort is not Sort.DENSITY:
            raise InputError(f"{name} is declared as the score of {density}, which is not among the densities")
        if sum(other == density for other in scores.values()) > 1:
            raise InputError(f"{density} has two scores; it moves with one parameter, {THETA.value}")
        found[name] = Variable(name, Sort.SCORE, found[density])
    if scores and THETA.value in found and found[THETA.value].sort is not Sort.REAL:
        raise InputError(f"{THETA.value} is the real parameter of the scores; to use it otherwise, set scores = {{}}")
    return found


def variables_of(declarations: Declarations) -> Mapping[str, Variable]:
    """Every name that has a sort.

    >>> {name: str(v.sort) for name, v in variables_of(Declarations.of({"reals": ["q"]})).items()}
    {'q': 'real', 'p': 'density', 's': 'score'}
    """
    return _variables(declarations.entries, declarations.keys)
