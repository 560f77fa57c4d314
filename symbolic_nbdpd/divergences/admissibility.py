"""Whether a generator is strictly increasing and convex, and for which parameters."""

from collections.abc import Iterable

from symbolic_nbdpd.divergences.generators import Generator, read_generator


def admissible_generator(spec: object, assume: Iterable[str] = ()) -> Generator:
    """A generator as users give it, with ranges under which it is admissible."""
    return read_generator(spec, assume)
