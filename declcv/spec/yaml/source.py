"""Reading a spec's YAML into plain values, while keeping where each one stands."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from declcv.errors import Key, Place, Problem, SpecError
from declcv.spec import limits

_TAG = "tag:yaml.org,2002:"
# The plain scalars of YAML 1.2. PyYAML's own are those of 1.1, where `no` is false and `1e-3` is text.
_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda text: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    "int": (
        r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}",
        lambda text: int(text, 0 if text[:2] in ("0o", "0x") else 10),
    ),
    "float": (
        r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
        lambda text: float(text.replace(".", "") if text[-1].isalpha() else text),
    ),
}


class _Resolver(yaml.resolver.BaseResolver):
    """Gives plain scalars the types of YAML 1.2."""


for _name, (_pattern, _) in _SCALARS.items():
    _Resolver.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})\\Z"), None)
_Resolver.add_implicit_resolver(_TAG + "merge", re.compile(r"<<\Z"), ["<"])


class _Composer(yaml.SafeLoader):
    """Parses YAML 1.2 into nodes, and stops at the limits on a spec's size."""

    yaml_implicit_resolvers = _Resolver.yaml_implicit_resolvers
    depth = 0
    count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Parse one YAML node, unless the spec is too deep or too large by now."""
        self.depth += 1
        self.count += 1
        if message := limits.size_message(self.depth, self.count):
            raise yaml.MarkedYAMLError(problem=message, problem_mark=self.peek_event().start_mark)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def fetch_flow_collection_start(self, token: Any) -> None:
        """Scan an opening `[` or `{`, unless such brackets are nested too deep by now."""
        # The scanner reads ahead of the composer, in time that grows with the square of the depth.
        if message := limits.size_message(self.flow_level, 0):
            raise yaml.MarkedYAMLError(problem=message, problem_mark=self.get_mark())
        super().fetch_flow_collection_start(token)


class _Dumper(yaml.SafeDumper):
    """Quotes text that either version of YAML would read as something else."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """The type that a bare scalar would be read as. It is text only if YAML 1.1 and 1.2 both say so."""
        tag = super().resolve(kind, value, implicit)
        return _Resolver().resolve(kind, value, implicit) if tag == _TAG + "str" else tag

    def serialize(self, node: Any) -> None:
        """Write the document, with a line for each top-level key however short its value."""
        if isinstance(node, yaml.MappingNode):
            node.flow_style = False
        super().serialize(node)

    def ignore_aliases(self, data: Any) -> bool:
        """Write a repeated value out in full each time, and not as `&anchor` and `*alias`."""
        return True


def to_yaml(value: Any) -> str:
    """YAML that reads back as the same values."""
    return yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )


class Source:
    """A YAML document: its `value`, the `problems` met in reading it, and the place of each key."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self._lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text)
        self.files = [file]
        """This file, then those that it extends."""
        self.problems: list[Problem] = []
        self.places: dict[Key, tuple[Place, Place]] = {}
        """Where each key is, and where a problem with its value is shown."""
        self._count = 0
        self._characters = 0
        for number, line in enumerate(self._lines, 1):
            if found := re.match(r"[ -]*([\w.]+:)?[\u00a0\u202f\u3000]", line):
                place = Place(file, number, found.end(), line)
                message = "this is a no-break or wide space, which YAML takes for a letter"
                raise SpecError(Problem(message, "type a plain space", place=place))
        try:
            root = yaml.compose(text, _Composer)
        except yaml.YAMLError as error:
            raise SpecError(self._syntax_problem(error, text)) from None
        self.value: Any = None if root is None else self._construct(root, (), root)

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Read a file. Raises `SpecError` if it can't be read, is too long or isn't UTF-8."""
        place = Place(str(path))
        try:
            with path.open("rb") as file:
                content = file.read(limits.SPEC_BYTES + 1)
            if len(content) <= limits.SPEC_BYTES:
                return cls(content.decode("utf-8-sig"), str(path))
            problem = Problem(f"a spec can be at most {limits.SPEC_BYTES:,} bytes", place=place)
        except OSError as error:
            problem = Problem(f"can't read the spec: {error.strerror}", place=place)
        except UnicodeDecodeError as error:
            place = replace(place, line=content.count(b"\n", 0, error.start) + 1)
            problem = Problem("the spec isn't UTF-8 text", "save it with the UTF-8 encoding", place=place)
        raise SpecError(problem)

    @classmethod
    def of(cls, value: dict[str, Any]) -> "Source":
        """A document of these values, with no file and so no places."""
        source = cls("", "")
        source.value = value
        return source

    def locate(self, problem: Problem) -> Problem:
        """The problem with the place of its key, or of as much of the key as the file has."""
        if problem.place is not None:
            return problem
        found: Key = ()
        for part in problem.key:
            if (*found, part) in self.places:
                found = (*found, part)
            elif part != 0:  # A lone item stands for a list of one.
                break
        if found:
            key_place, value_place = self.places[found]
            return replace(problem, place=key_place if problem.on_key else value_place)
        return replace(problem, place=Place(self.file)) if self.file else problem

    def paths(self) -> list[Key]:
        """Every key that the document has, at any depth."""
        return list(self.places)

    def _line(self, index: int) -> str:
        """The text of a line, counted from 0. YAML may point past the end, which gives the last one."""
        return self._lines[min(index, len(self._lines) - 1)]

    def _place(self, node: Any) -> Place:
        """Where a YAML node stands in the file. Of a node over several lines, its first line."""
        start = node.start_mark
        end = node.end_mark
        text = self._line(start.line)
        width = (end.column if end.line == start.line else len(text)) - start.column
        return Place(self.file, start.line + 1, start.column + 1, text, width)

    def _complain(self, node: Any, message: str, hint: str | None = None) -> None:
        """Note a problem at a YAML node, and go on reading."""
        self.problems.append(Problem(message, hint, place=self._place(node)))

    def _construct(self, node: Any, path: Key, key: Any) -> Any:
        """The plain value of the YAML node at `path`. Notes its place, and that of its `key` node."""
        self._count += 1
        if isinstance(node, yaml.ScalarNode):
            self._characters += len(node.value)
        # Aliases can repeat one long text as well as many values, so 50 characters count as a value.
        if message := limits.size_message(len(path), max(self._count, self._characters // 50)):
            raise SpecError(Problem(message, place=self._place(node)))
        on_one_line = node.value and node.start_mark.line == node.end_mark.line
        self.places[path] = self._place(key), self._place(node if on_one_line else key)
        if node.tag.removeprefix(_TAG) not in (*_SCALARS, "str", "seq", "map", "merge"):
            raise SpecError(Problem(f"a spec can't use the YAML tag {node.tag}", place=self._place(node)))
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._construct(item, (*path, i), item) for i, item in enumerate(node.value)]
        return self._mapping(node, path)

    def _scalar(self, node: Any, path: Key) -> Any:
        """The value of a scalar node. Python's `None` or a tuple, typed as an argument, is a problem."""
        text = node.value
        pattern, convert = _SCALARS.get(node.tag.removeprefix(_TAG), ("(?!)", str))
        if re.fullmatch(pattern, text):
            return convert(text)
        if node.style is None and ("with" in path or path[:1] == ("grid",)):
            if text == "None":
                self._complain(node, "None is Python; in YAML it would be the text 'None'", "write null")
                return None
            if re.fullmatch(r"""\([\w\s.,'"+()-]*""", text):
                hint = "write a list in square brackets, such as [1, 2]; quote the value if it is text"
                self._complain(node, "a tuple in parentheses is Python, not YAML", hint)
                raise SpecError(*self.problems)
        return text

    def _mapping(self, node: Any, path: Key) -> dict[Any, Any]:
        """The dict of a mapping node. Its keys override those that `<<` merges in, and may not repeat."""
        mapping: dict[Any, Any] = {}
        lines: dict[Any, int] = {}
        merges_first = sorted(node.value, key=lambda pair: pair[0].tag != _TAG + "merge")
        for key, value in merges_first:
            if not isinstance(key, yaml.ScalarNode):
                self._complain(key, "a key must be a name, not a list or a mapping")
            elif key.tag == _TAG + "merge":
                mapping |= self._merged(value, path)
            elif (name := self._scalar(key, ())) in lines:
                self._complain(key, f"the key {name!r} is repeated", f"it is also on line {lines[name]}")
            else:
                lines[name] = key.start_mark.line + 1
                mapping[name] = self._construct(value, (*path, name), key)
        return mapping

    def _merged(self, node: Any, path: Key) -> dict[Any, Any]:
        """The keys that `<<` merges into a mapping. Of several mappings, the earlier ones win."""
        value = self._construct(node, (*path, "<<"), node)
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, dict) for part in parts):
            self._complain(node, "<< merges mappings, and this isn't one")
            return {}
        return {name: item for part in reversed(parts) for name, item in part.items()}

    def _syntax_problem(self, error: yaml.YAMLError, text: str) -> Problem:
        """PyYAML's error as a problem with its place in the file and, where one is known, a remedy."""
        if isinstance(error, yaml.reader.ReaderError):
            place = Place(self.file, text.count("\n", 0, error.position) + 1)
            message = f"the spec holds the control character {error.character:#04x}"
            return Problem(message, "save it as UTF-8 text", place=place)
        assert isinstance(error, yaml.MarkedYAMLError)
        mark = error.problem_mark or error.context_mark
        assert mark is not None
        line = self._line(mark.line)
        place = Place(self.file, mark.line + 1, mark.column + 1, line)
        if line[mark.column : mark.column + 1] == "\t":
            return Problem("YAML doesn't allow a tab here", "indent and separate with spaces", place=place)
        hint = None
        if error.context_mark and (error.context or "").startswith("while"):
            hint = f"this came up {error.context} that starts on line {error.context_mark.line + 1}"
        return Problem(f"{error.problem}", hint, place=place)
