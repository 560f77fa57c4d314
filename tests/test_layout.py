"""The shape of the package: who knows the paper's letters, and who imports whom."""

import ast
import re
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import symbolic_nbdpd

PACKAGE = symbolic_nbdpd.__name__
HOME = Path(symbolic_nbdpd.__file__).parent
LETTERS = {"p", "q", "s", "x", "z", "gamma", "theta"}

# Spelled like one of the letters, but something else: the module, the text, and how often it stands there.
NOT_THE_LETTER = {
    ("cli.efficiency", "gamma"): 1,  # a JSON key
    ("cli.fit", "gamma"): 1,  # a JSON key
    ("kernel.probes", "gamma"): 1,  # the Gamma function
    ("kernel.special", "gamma"): 4,  # the Gamma function
    ("kernel.signs", "gamma"): 1,  # the Gamma function
    ("kernel.trees", "gamma"): 2,  # the Gamma function
    ("search.moving", "gamma"): 1,  # the Gamma function
    ("stats.distributions", "gamma"): 1,  # the model
    ("theory.links", "gamma"): 1,  # the model
    ("stats.starts", "gamma"): 1,  # the model
    ("stats.tradeoff", "gamma"): 1,  # the model
    ("syntax.latex.scripts", "x"): 1,  # typed for a times sign
    ("syntax.latex.spellings", "theta"): 1,  # the Greek alphabet
    ("theory.densities", "gamma"): 1,  # the model
}


def _name(path):
    return ".".join(path.relative_to(HOME).with_suffix("").parts)


MODULES = {_name(path): ast.parse(path.read_text(encoding="utf-8")) for path in sorted(HOME.rglob("*.py"))}


def letters_in(tree):
    """The strings that are one of the letters. The fixed part of an f-string is only part of a string."""
    fixed = {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    return [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n.value in LETTERS and n not in fixed]


def test_only_the_defaults_know_the_letters():
    lines = {}
    for module, tree in MODULES.items():
        for node in letters_in(tree) if module != "defaults" else ():
            lines.setdefault((module, node.value), []).append(node.lineno)
    assert {key: found for key, found in lines.items() if len(found) > NOT_THE_LETTER.get(key, 0)} == {}
    assert {node.value for node in letters_in(MODULES["defaults"])} == LETTERS


def _pattern(argument, package):
    """What the argument of `import_module` may be. A part that is computed may be anything."""
    match argument:
        case ast.Constant(value=text):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_pattern(part, package) for part in parts)
        case ast.FormattedValue(value=ast.Name(id="__package__")):
            return package
    return "*"


def imports_of(module, modules):
    """The modules that one imports: at its top, within a function, for type checking alone, or by a string."""
    full = {f"{PACKAGE}.{name}".removesuffix(".__init__"): name for name in modules}
    package, found = f"{PACKAGE}.{module}".rpartition(".")[0], set()
    for node in ast.walk(modules[module]):
        match node:
            case ast.Import(names=names):
                found |= {alias.name for alias in names}
            case ast.ImportFrom(module=source, names=names, level=level):
                assert not level, f"{module} has a relative import"
                found |= {name if (name := f"{source}.{alias.name}") in full else source for alias in names}
            case ast.Call(args=[argument, *_]) if ast.unparse(node.func).endswith(("import_module", "__import__")):
                pattern = _pattern(argument, package)
                found |= {name for name in full if fnmatchcase(name, pattern)}
    return {full[name] for name in found if name in full} - {module}


def cycle_in(modules, group=lambda module: module):
    graph = {}
    for module in modules:
        graph.setdefault(group(module), set()).update({*map(group, imports_of(module, modules))} - {group(module)})
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_no_modules_import_each_other():
    assert cycle_in(MODULES) is None


def test_no_packages_import_each_other():
    assert cycle_in(MODULES, lambda module: module.partition(".")[0]) is None


@pytest.mark.parametrize(
    "hidden",
    [
        "def f():\n    from symbolic_nbdpd.a import name",
        "if TYPE_CHECKING:\n    from symbolic_nbdpd import a",
        "def f():\n    import symbolic_nbdpd.a",
        "def f():\n    return importlib.import_module('symbolic_nbdpd.a')",
        "def f(name):\n    return import_module(f'{__package__}.{name}')",
    ],
)
def test_a_hidden_cycle_is_found(hidden):
    modules = {"a": ast.parse("from symbolic_nbdpd.b import f"), "b": ast.parse(hidden)}
    assert set(cycle_in(modules)) == {"a", "b"}


def lines_of_code(module):
    """The lines that hold a token of a statement other than an import or a docstring."""
    path, left_out = HOME / f"{module}.py", set()
    for node in ast.walk(ast.parse(text := path.read_text(encoding="utf-8"))):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            left_out.update(range(node.lineno, node.end_lineno + 1))
    lines = enumerate(text.splitlines(), 1)
    return sum(number not in left_out and line.strip()[:1] not in ("", "#") for number, line in lines)


def test_the_manual_gives_the_size_of_the_trusted_modules():
    page = (HOME.parent / "docs/architecture.md").read_text(encoding="utf-8").partition("## The trusted modules")[2]
    *rows, (_, total) = re.findall(r"^\|[^|]*\|([^|]*)\| ([\d,]+) \|$", page, re.MULTILINE)
    listed, sizes = set(), []
    for files, size in rows:
        groups = re.findall(r"`(\w+/)?\{?([\w,]+)\}?`", files)
        modules = [folder + name for folder, names in groups for name in names.split(",")]
        listed.update(modules)
        sizes.append(sum(map(lines_of_code, modules)))
        assert int(size.replace(",", "")) == pytest.approx(sizes[-1], rel=0.05, abs=5), files
    assert int(total.replace(",", "")) == pytest.approx(sum(sizes), rel=0.02)
    whole = {name.replace(".", "/") for name in MODULES if name.startswith(("kernel.", "terms.")) and "__" not in name}
    assert whole <= listed
