"""A class, a Sequential or a list of layers, followed line by line as Python would follow it.

Nothing is run: we walk the syntax tree, with a stand-in for each tensor, and record each call of a layer.
"""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.arguments import Sizes, Word
from lcnn_viz.nn.calls import Arriving, Call
from lcnn_viz.nn.pasting.recording import CallLog, Written
from lcnn_viz.nn.pasting.source import (
    EXAMPLE,
    PASTE_THE_CLASS,
    code_text,
    layers_written,
    literal,
    on_line,
    parsed,
)
from lcnn_viz.nn.pytorch_calls import PASSED_OVER, SIGNATURES

Names = dict[str, Any]

BATCH = -1  # Stands for the number of examples, as in x.view(x.size(0), -1).
MOST_CALLS = 2000
JOINS = {ast.Add: "add", ast.Mult: "mul"}
COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Gt: operator.gt,
    ast.Lt: operator.lt,
}
LIBRARY = re.compile(r"(torch|nn|F|functional|collections)(\.\w+)*|[A-Z]\w*")
BARE_WORDS = {  # A printout writes these without quotes.
    word: word
    for signature, _ in SIGNATURES.values()
    for argument in signature.arguments.values()
    if isinstance(argument, Word | Sizes)
    for word in argument.words
}


@dataclass(eq=False)
class _Sequential:
    parts: Sequence[Any]


@dataclass(eq=False)
class _Instance:
    """Of one of the student's classes."""

    definition: ast.ClassDef
    attributes: Names = field(default_factory=lambda: {"training": True})


def read_pasted(text: str) -> CallLog:
    """
    >>> recording = read_pasted('''
    ... class Net(nn.Module):
    ...     def __init__(self):
    ...         self.conv = nn.Conv2d(1, 1, 3, padding=1)
    ...     def forward(self, x):
    ...         return F.relu(self.conv(x)) + x
    ... ''')
    >>> [(written.name, str(step)) for written, step in recording.uses]
    [('conv', 'conv:1'), ('relu', 'relu'), ('add', 'add@-1,-3')]
    """
    with _within_limits(text):
        return _Reader().read(parsed(text))


def read_calls(text: str) -> list[Call]:
    """Only the layers, in the order in which they are written. This is for a box of one line, or a link.

    >>> [str(call) for call in read_calls("self.conv = nn.Conv2d(1, 2 * 3, 5) self.act = nn.ReLU()")]
    ['nn.Conv2d(1, 6, kernel_size=5)', 'nn.ReLU()']
    """
    reader = _Reader()
    with _within_limits(text):
        calls = [reader.call(node, BARE_WORDS).call for node in layers_written(text)]
    if not calls:
        raise InputError(f"That has no layer of PyTorch in it. Write one such as {EXAMPLE}.")
    return calls


@contextmanager
def _within_limits(text: str) -> Iterator[None]:
    limits.CODE_CHARACTERS.check(len(text), "The code")
    try:
        yield
    except (RecursionError, MemoryError):
        raise InputError("That code nests too deeply to be read. Paste only the model's class.") from None


def _is_model(value: Any) -> bool:
    return isinstance(value, Written | _Sequential | _Instance)


def _method(definition: ast.ClassDef, name: str) -> ast.FunctionDef | None:
    methods = (each for each in definition.body if isinstance(each, ast.FunctionDef))
    return next((each for each in methods if each.name == name), None)


class _Reader:
    def __init__(self) -> None:
        self.recording = CallLog()
        self.classes: dict[str, ast.ClassDef] = {}
        self.constants: Names = {}
        self.calls = 0

    def read(self, statements: list[ast.stmt]) -> CallLog:
        self.classes = {each.name: each for each in statements if isinstance(each, ast.ClassDef)}
        model = self._class_in(statements) if self.classes else self._layers_in(statements)
        self.recording.end(self._applied(model, [Arriving(source=0)]))
        return self.recording

    def _layers_in(self, statements: list[ast.stmt]) -> _Sequential:
        """Layers that stand one after another, or else the one model that has a name."""
        listed: list[Any] = []
        named: dict[Any, int] = {}
        for statement in statements:
            with on_line(statement.lineno):
                match statement:
                    case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Call(ast.Name("print"))):
                        pass
                    case ast.Expr(value):
                        made = self._value(value, self.constants)
                        listed += made if isinstance(made, tuple) else [made]
                    case ast.Assign([ast.Name(name)], value):
                        made = self.constants[name] = self._value(value, self.constants)
                        if _is_model(made):
                            inside = made.parts if isinstance(made, _Sequential) else ()
                            named = {each: line for each, line in named.items() if each not in inside}
                            named[made] = statement.lineno
                    case _:
                        raise InputError(f"{code_text(statement)} is part of a class. {PASTE_THE_CLASS}")
        if named and len(named) + bool(listed) > 1:
            raise InputError(
                f"Line {min(named.values())}: nothing says how this joins the other layers. "
                "Put them all in one nn.Sequential."
            )
        return _Sequential([*listed, *named])

    def _class_in(self, statements: list[ast.stmt]) -> Any:
        """The rest of a script is passed over, but for its constants and the lines that make the model."""
        models = [name for name, each in self.classes.items() if _method(each, "forward")]
        script = (each for top in statements if not isinstance(top, ast.ClassDef) for each in ast.walk(top))
        making = None
        for statement in script:
            match statement:
                case ast.Assign([ast.Attribute() | ast.Subscript()], value) if "nn." in ast.unparse(value):
                    raise InputError(
                        f"Line {statement.lineno} changes the model. Make that change in its class."
                    )
                case ast.Assign(_, value) if any(
                    self._class_made_by(each) in models for each in ast.walk(value)
                ):
                    making = value
                case ast.Assign([ast.Name(name)], value) if statement in statements:
                    self._keep_constant(name, value)
        if making:
            with on_line(making.lineno):
                return self._value(making, self.constants)
        parts = {self._class_made_by(node) for each in self.classes.values() for node in ast.walk(each)}
        match [name for name in models if name not in parts]:
            case [name]:
                with on_line(self.classes[name].lineno):
                    return self._instance(self.classes[name], [], {})
            case [first, second, *_]:
                raise InputError(
                    f"Both {first} and {second} are models. Add a line such as model = {second}()."
                )
        last = list(self.classes.values())[-1]
        raise InputError(f"Line {last.lineno}: {last.name:.40} has no forward to read. {PASTE_THE_CLASS}")

    def _keep_constant(self, name: str, node: ast.expr) -> None:
        """One that cannot be read is refused only where the model uses it."""
        try:
            self.constants[name] = literal(node, self.constants)
        except InputError:
            self.constants.pop(name, None)

    def _class_made_by(self, node: ast.AST) -> str | None:
        match node:
            case ast.Call(ast.Name(name)) if name in self.classes:
                return name
        return None

    def _instance(self, definition: ast.ClassDef, arguments: list[Any], keywords: Names) -> _Instance:
        instance = _Instance(definition)
        if initializer := _method(definition, "__init__"):
            self._called(initializer, [instance, *arguments], keywords)
        return instance

    def _called(self, function: ast.FunctionDef, arguments: list[Any], keywords: Names) -> Any:
        parameters = [each.arg for each in function.args.args]
        defaults = dict(zip(parameters[::-1], function.args.defaults[::-1], strict=False))
        given = dict(zip(parameters, arguments, strict=False)) | keywords
        if len(given) != len(arguments) + len(keywords) or given.keys() - set(parameters):
            raise InputError(f"{function.name} takes only: {', '.join(parameters[1:]) or 'nothing'}.")
        for name in parameters:
            if name not in given and name not in defaults:
                raise InputError(
                    f"{function.name} needs a value for {name}. Give it a default, as in {name}=10."
                )
            if name not in given:
                given[name] = self._value(defaults[name], self.constants)
        return self._followed(function.body, self.constants | given)

    def _followed(self, statements: list[ast.stmt], names: Names) -> Any:
        """What the statements return, or None."""
        for statement in statements:
            with on_line(statement.lineno):
                if (result := self._statement(statement, names)) is not None:
                    return result
        return None

    def _statement(self, statement: ast.stmt, names: Names) -> Any:
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
                pass
            case ast.Expr(ast.Call(ast.Attribute(_, "__init__"), []) as call) if not call.keywords:
                pass
            case ast.Expr(value):
                self._value(value, names)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, names), names)
            case ast.AugAssign(target, sign, value):
                old, new = self._value(target, names), self._value(ast.BinOp(target, sign, value), names)
                if isinstance(old, Arriving):
                    self.recording.overwrite(old, new)
                self._assign(target, new, names)
            case ast.Return(ast.expr() as value):
                return self._value(value, names)
            case ast.If(test, body, otherwise):
                return self._followed(body if self._holds(test, names) else otherwise, names)
            case _:
                raise InputError(
                    f"{code_text(statement)} cannot be read. Write each step on a line of its own."
                )
        return None

    def _assign(self, target: ast.expr, value: Any, names: Names) -> None:
        match target:
            case ast.Tuple(targets) if isinstance(value, tuple) and len(value) == len(targets):
                for each, part in zip(targets, value, strict=True):
                    self._assign(each, part, names)
            case ast.Name(name):
                names[name] = value
            case ast.Attribute(owner, name) if isinstance(instance := self._value(owner, names), _Instance):
                instance.attributes[name] = value
                if isinstance(value, Written):
                    value.name = name[:40]
            case _:
                raise InputError(f"{code_text(target)} cannot be read. Give one result one name.")

    def _holds(self, test: ast.expr, names: Names) -> bool:
        """A choice that the model's settings decide, such as `stride != 1`."""
        match test:
            case ast.BoolOp(sign, tests):
                return (all if isinstance(sign, ast.And) else any)(self._holds(each, names) for each in tests)
            case ast.UnaryOp(ast.Not(), inner):
                return not self._holds(inner, names)
            case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
                sides = self._value(left, names), self._value(right, names)
                if isinstance(sign, ast.Is | ast.IsNot) or all(
                    isinstance(n, int | float) and n != BATCH for n in sides
                ):
                    return bool(COMPARISONS[type(sign)](*sides))
            case ast.Name() | ast.Attribute(attr=str()) if ast.unparse(test) != "self.training":
                if not isinstance(value := self._value(test, names), Arriving):
                    return bool(value)
        raise InputError(f"{code_text(test)} is known only once the model runs. Keep one branch.")

    def _value(self, node: ast.expr, names: Names) -> Any:
        match node:
            case ast.Name(name) if name in names:
                return names[name]
            case ast.Tuple(entries) | ast.List(entries):
                return tuple(self._value(each, names) for each in entries)
            case (
                ast.Subscript(ast.Attribute(owner, "shape"), ast.Constant(0))
                | ast.Subscript(ast.Call(ast.Attribute(owner, "size"), []), ast.Constant(0))
                | ast.Call(ast.Attribute(owner, "size"), [ast.Constant(0)])
                | ast.Call(ast.Name("len"), [owner])
            ) if isinstance(self._value(owner, names), Arriving):
                return BATCH
            case ast.Attribute(ast.Name(owner), name) if isinstance(names.get(owner), _Instance):
                if name not in names[owner].attributes:
                    raise InputError(f"{code_text(node)} is not made in __init__.")
                return names[owner].attributes[name]
            case ast.BinOp(left, sign, right):
                sides = [self._value(left, names), self._value(right, names)]
                if all(isinstance(each, int | float) for each in sides):
                    return literal(ast.BinOp(ast.Constant(sides[0]), sign, ast.Constant(sides[1])))
                if all(isinstance(each, Arriving) for each in sides) and type(sign) in JOINS:
                    return self.recording.call(JOINS[type(sign)], sides, {}, left.lineno)
            case ast.Call():
                with on_line(node.lineno):
                    return self.call(node, names)
            case ast.Constant() | ast.UnaryOp():
                with suppress(InputError):
                    return literal(node)
        raise InputError(
            f"{code_text(node)} cannot be read, since the code is never run. Use layers and numbers."
        )

    def call(self, node: ast.Call, names: Names) -> Any:
        self.calls += 1
        if self.calls > MOST_CALLS:
            raise InputError(f"The model makes more than {MOST_CALLS:,} calls. Paste a smaller one.")
        path = ast.unparse(node.func)
        is_library = LIBRARY.fullmatch(path) and path.partition(".")[0] not in names
        owner = None
        if isinstance(node.func, ast.Attribute) and not is_library:
            owner = self._value(node.func.value, names)
            if node.func.attr in ("to", "cuda", "cpu") and _is_model(owner):
                return owner
        arguments = [self._value(each, names) for each in node.args]
        given = [each for each in node.keywords if not (is_library and each.arg in PASSED_OVER)]
        keywords = {each.arg or "**": self._value(each.value, names) for each in given}
        name = path.rpartition(".")[2]
        if len(keywords) < len(given):
            raise InputError(f"{name:.40} is given an argument twice. Remove one.")
        if path in self.classes:
            return self._instance(self.classes[path], arguments, keywords)
        if is_library:
            return self._from_library(name, arguments, keywords, node.lineno)
        if isinstance(owner, Arriving):
            return (
                owner
                if name == "contiguous"
                else self.recording.call(name, [owner, *arguments], keywords, node.lineno)
            )
        if isinstance(owner, _Instance) and (method := _method(owner.definition, name)):
            return self._called(method, [owner, *arguments], keywords)
        callee = owner.attributes.get(name) if isinstance(owner, _Instance) else self._value(node.func, names)
        if not _is_model(callee) or keywords:
            raise InputError(f"{code_text(node.func)} is not a layer that was made in __init__.")
        return self._applied(callee, arguments)

    def _from_library(self, name: str, arguments: list[Any], keywords: Names, line: int) -> Any:
        if name == "OrderedDict" and len(arguments) == 1 and isinstance(arguments[0], tuple):
            return _Sequential(
                [each[-1] if isinstance(each, tuple) and each else each for each in arguments[0]]
            )
        if name == "Sequential" and not keywords:
            return _Sequential(arguments)
        if name[0].islower():
            return self.recording.call(name, arguments, keywords, line)
        return self.recording.make(name, arguments, keywords, line)

    def _applied(self, model: Any, arguments: list[Any]) -> Any:
        match model, arguments:
            case _Instance(definition), _ if forward := _method(definition, "forward"):
                with on_line(forward.lineno):
                    return self._called(forward, [model, *arguments], {})
            case _Sequential(parts), [tensor]:
                for part in parts:
                    tensor = self._applied(part, [tensor])
                return tensor
            case Written(), [Arriving()]:
                return self.recording.use(model, arguments)
        raise InputError("Give layers of PyTorch, such as nn.Conv2d(1, 8, 3), and each of them one tensor.")
