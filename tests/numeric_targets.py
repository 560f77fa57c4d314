"""Emitted modules, really run: in this process for the Python libraries, and by Rscript for R."""

import shutil
import subprocess
import types
from functools import cache

import numpy as np
import pytest
from numeric_reference import generator

from symbolic_nbdpd.codegen.modules import module
from symbolic_nbdpd.theory.models import resolve

LANGUAGES = ["numpy", "jax", "torch", "r"]


def library(lang):
    """The array library, or a skipped test."""
    found = pytest.importorskip(lang)
    if lang == "jax":
        found.config.update("jax_enable_x64", True)
    return found


@cache
def text(key, lang, model=None):
    return module(generator(key), lang, model and resolve(model))


@cache
def load(key, lang, model=None):
    library(lang)
    loaded = types.ModuleType("emitted")
    exec(text(key, lang, model), vars(loaded))
    return loaded


def rscript(script):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    return subprocess.run(["Rscript", "--vanilla", "-"], input=script, capture_output=True, text=True)


class Repeated:
    """A long vector with few different values."""

    def __init__(self, values, counts):
        self.values, self.counts = values, counts


def _in_r(value):
    if isinstance(value, Repeated):
        return f"rep({_in_r(value.values)}, {_in_r(value.counts)})"
    array = np.asarray(value, float)
    numbers = f"c({', '.join(x.hex().replace('inf', 'Inf') for x in array.ravel().tolist())})"
    return numbers if array.ndim < 2 else f"matrix({numbers}, {len(array)}, byrow = TRUE)"


def _in_python(value):
    return np.repeat(value.values, value.counts) if isinstance(value, Repeated) else value


def run(lang, calls):
    """The flattened result of each call: (generator, model, function, arguments, named arguments)."""
    if lang != "r":
        found = (
            getattr(load(key, lang, model), name)(*map(_in_python, args), **named)
            for key, model, name, args, named in calls
        )
        return [np.asarray(result).ravel() for result in found]
    lines, last = [], None
    for key, model, name, args, named in calls:
        lines += [text(key, "r", model)] * (last != (key, model))
        last = key, model
        given = [*map(_in_r, args), *(f"{name} = {_in_r(value)}" for name, value in named.items())]
        lines.append(f'cat(sprintf("%.17g", t({name}(\n{",".join(given)}))), "\\n")'.replace(", ", ",\n"))
    done = rscript("\n".join(["invisible(compiler::enableJIT(0))", *lines]))
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return [np.array(line.replace("NA", "nan").split(), float) for line in done.stdout.splitlines()]
