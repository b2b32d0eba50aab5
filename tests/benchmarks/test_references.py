"""The benchmarks' references to seedbed, checked statically: they are slow, and their peers are optional."""

import ast
import inspect
import pkgutil
from annotationlib import Format
from contextlib import suppress
from pathlib import Path

import pytest
from pydantic import BaseModel

BENCHMARKS = sorted((Path(__file__).parents[2] / "benchmarks").glob("*.py"))


class Instance:
    """A value of which only the class is known."""

    def __init__(self, cls):
        self.cls = cls


def is_seedbed_object(value):
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    return str(name).partition(".")[0] == "seedbed"


def create_instance(annotation):
    return Instance(annotation) if inspect.isclass(annotation) and is_seedbed_object(annotation) else None


def get_annotation(value, name):
    with suppress(NameError):  # a name that is imported for type checking only
        return inspect.get_annotations(value).get(name)


def resolve_member(owner, name):
    """The member if it belongs to seedbed, else None. Raises AttributeError if there is no such member."""
    if isinstance(owner, Instance):
        for cls in filter(is_seedbed_object, owner.cls.__mro__):
            if name in inspect.get_annotations(cls, format=Format.STRING):
                return create_instance(get_annotation(cls, name))
            if name in getattr(cls, "__static_attributes__", ()):
                return None
        if inspect.isfunction(member := inspect.getattr_static(owner.cls, name)):
            return member.__get__(owner) if is_seedbed_object(member) else None
        return None
    if inspect.ismodule(owner) and not hasattr(owner, name):
        with suppress(ModuleNotFoundError):
            return pkgutil.resolve_name(f"{owner.__name__}.{name}:")
    return member if is_seedbed_object(member := getattr(owner, name)) else None


def check_arguments(function, call):
    """Raises TypeError if `function` does not accept the arguments of `call`."""
    keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
    positional = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
    if inspect.isclass(function) and issubclass(function, BaseModel):
        if unknown := keywords.keys() - function.model_fields.keys():
            raise TypeError(f"unknown fields {sorted(unknown)}")
        return
    signature = inspect.signature(function, annotation_format=Format.STRING)
    has_unpacking = len(positional) + len(keywords) < len(call.args) + len(call.keywords)
    (signature.bind_partial if has_unpacking else signature.bind)(*positional, **keywords)


class ReferenceChecker(ast.NodeVisitor):
    """Follows imports, annotated parameters and assignments. Visiting an expression returns its value."""

    def __init__(self):
        self.scope, self.errors = {}, []

    def visit(self, node):
        try:
            return super().visit(node)
        except (AttributeError, ImportError, TypeError) as error:
            self.errors.append(f"line {node.lineno}: {ast.unparse(node)}: {error}")

    def visit_Import(self, node):
        for alias in (alias for alias in node.names if alias.name.partition(".")[0] == "seedbed"):
            module = pkgutil.resolve_name(f"{alias.name}:")
            self.scope[alias.asname or "seedbed"] = module if alias.asname else __import__("seedbed")

    def visit_ImportFrom(self, node):
        if node.module.partition(".")[0] == "seedbed":
            module = pkgutil.resolve_name(f"{node.module}:")
            for alias in node.names:
                self.scope[alias.asname or alias.name] = resolve_member(module, alias.name)

    def visit_FunctionDef(self, node):
        outer_scope, self.scope = self.scope, dict(self.scope)
        self.generic_visit(node)
        self.scope = outer_scope

    visit_Lambda = visit_FunctionDef

    def visit_arg(self, node):
        self.scope[node.arg] = create_instance(node.annotation and self.visit(node.annotation))

    def visit_Assign(self, node):
        value = self.visit(node.value)
        for target in node.targets:
            self.visit(target)
            if isinstance(target, ast.Name):
                self.scope[target.id] = value

    def visit_ListComp(self, node):
        outer_scope, self.scope = self.scope, dict(self.scope)
        for child in reversed(list(ast.iter_child_nodes(node))):  # the loop variables are bound first
            self.visit(child)
        self.scope = outer_scope

    visit_DictComp = visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_Name(self, node):
        if not isinstance(node.ctx, ast.Load):
            self.scope.pop(node.id, None)
        return self.scope.get(node.id)

    def visit_Attribute(self, node):
        return None if (owner := self.visit(node.value)) is None else resolve_member(owner, node.attr)

    def visit_Call(self, node):
        for argument in (*node.args, *node.keywords):
            self.visit(argument)
        if not callable(function := self.visit(node.func)):
            return None
        check_arguments(function, node)
        return create_instance(function if inspect.isclass(function) else get_annotation(function, "return"))

    def visit_Constant(self, node):
        if isinstance(node.value, str) and "\nfrom seedbed" in node.value:  # the source of a generated plugin
            self.errors += find_broken_references(node.value)


def find_broken_references(source):
    checker = ReferenceChecker()
    checker.visit(ast.parse(source))
    return checker.errors


@pytest.mark.parametrize("path", BENCHMARKS, ids=lambda path: path.name)
def test_a_benchmark_uses_only_names_that_seedbed_has(path):
    assert find_broken_references(path.read_text()) == []


@pytest.mark.parametrize(
    "source",
    [
        "import seedbed.removed",
        "from seedbed.removed import name",
        "lazy from seedbed.io.reading import removed",
        "import seedbed\nseedbed.removed",
        "from seedbed import layout\nlayout.removed",
        "from seedbed.io.reading import read_table\nread_table('a.csv', removed=1)",
        "from seedbed.io.reading import read_table\ntable = read_table('a.csv')\ntable.removed",
        "from seedbed.io.table import Table\ndef run(table: Table): table.get_raw_text(removed=1)",
        "from seedbed.io.options import ReadOptions\nReadOptions(removed=1)",
        "PLUGIN = '''\nfrom seedbed.protocols.model import removed'''",
    ],
)
def test_a_removed_name_is_detected(source):
    (error,) = find_broken_references(source)
    assert "removed" in error
