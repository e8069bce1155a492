"""Turns rustdoc's description of a crate into the statements that register a call of each function.

A statement goes into the source right after its function, or after its `impl`, where private names are visible and the
header of the `impl` can be repeated as it is written.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Item = dict[str, Any]  # of rustdoc's JSON

MAX_CONSTRUCTORS = 3  # of one type, and as many variants of an enum
RUNTIME = "ci_made_up"
# The type that stands for a generic one: the first here whose pattern matches one of its bounds.
_BY_BOUND = {
    r"io::(Read|BufRead|Seek)$": "Stream",
    r"io::Write$": "Bytes",
    r"::Iterator$": "Items",
    r"::IntoIterator$": "Texts",
    r"::Error$": "Failure",
    r"::Future$": "Ready",
    r"::BuildHasher$": "Hashing",
    r"::Hasher$": "Hasher",
    r"::Copy$|::ops::(arith|bit)::|^num_\w+::": "Number",
}
_HEADER = re.compile(r"(?:unsafe\s+)?impl\b\s*(.*?)\s*(?:\bwhere\b|\{)", re.DOTALL)


class Span(NamedTuple):
    path: str
    first_line: int
    last_line: int
    end: int  # the offset after its last character
    text: str


class Statement(NamedTuple):
    after: Span
    text: str


class Callee(NamedTuple):
    name: str
    span: Span
    item: Item
    owner: Item | None  # the `impl` through which it is called


class Crate:
    def __init__(self, described: Item, source_of: Callable[[str], tuple[str, str] | None]) -> None:
        """`source_of` gives the path and text for a file's name in a span, or None if the file cannot be edited."""
        self._index: dict[str, Item] = described["index"]
        self._paths: dict[str, Item] = described["paths"]
        self._first_column = int(described["format_version"] >= 45)
        self._source_of = source_of
        self._line_starts: dict[str, list[int]] = {}
        self._own = [item for item in self._index.values() if item["crate_id"] == 0]
        self._impls = [item for item in self._of_kind("impl") if self._header(item)]

    def _of_kind(self, kind: str) -> list[Item]:
        return [item for item in self._own if kind in item["inner"]]

    def span(self, item: Item) -> Span | None:
        if not (item["span"] and (source := self._source_of(item["span"]["filename"]))):
            return None
        path, text = source
        if path not in self._line_starts:
            self._line_starts[path] = [0, *(match.end() for match in re.finditer("\n", text))]
        (first, start), (last, end) = item["span"]["begin"], item["span"]["end"]
        start, end = (
            self._line_starts[path][line - 1] + column - self._first_column
            for line, column in ((first, start), (last, end))
        )
        return Span(path, first, last, end, text[start:end])

    def files(self) -> set[str]:
        return {span.path for item in self._own if (span := self.span(item))}

    def callees(self) -> list[Callee]:
        """Each function that is written out with a body. A trait's own is called through a type that keeps it."""
        owners = {str(member): impl for impl in self._impls for member in impl["inner"]["impl"]["items"]}
        names = {}
        for trait in self._of_kind("trait"):
            for member in map(str, trait["inner"]["trait"]["items"]):
                names[member] = trait["name"]
                if impl := self._first_to_keep(trait, self._index[member]["name"]):
                    owners[member] = impl
        found = []
        for item in self._of_kind("function"):
            span, owner = self.span(item), owners.get(str(item["id"]))
            is_written = span and re.search(rf"\bfn\s+(r#)?{re.escape(item['name'])}\b", span.text)
            if span and is_written and item["inner"]["function"]["has_body"]:
                prefix = names.get(str(item["id"])) or (_last_name(self._header(owner)[1]) if owner else "")
                found.append(Callee("::".join(filter(None, (prefix, item["name"]))), span, item, owner))
        return found

    def _first_to_keep(self, trait: Item, method: str) -> Item | None:
        for impl in self._impls:
            fields = impl["inner"]["impl"]
            is_of_trait = (fields["trait"] or {}).get("id") == trait["id"]
            if is_of_trait and all(self._index[str(member)]["name"] != method for member in fields["items"]):
                return impl
        return None

    def _header(self, impl: Item) -> tuple[str, ...]:
        """The trait, or nothing, and the type of an `impl`, as written. Empty for one that a macro derives."""
        span = self.span(impl)
        if not (span and (header := _HEADER.match(span.text))) or impl["inner"]["impl"]["blanket_impl"]:
            return ()
        written = _without_generics(" ".join(re.sub(r"//.*", "", header[1]).split()))
        written = re.sub(r"'(?!static\b)\w+", "'_", written)
        trait, _, kind = written.rpartition(" for ") if impl["inner"]["impl"]["trait"] else ("", "", written)
        return re.sub(r"\bSelf\b", lambda _: kind, trait), kind

    def call(self, callee: Callee, number: int, kind_of: Callable[[str], str]) -> Statement:
        return self._registered(callee, kind_of, f"add_call({number}, || {RUNTIME}::finish(CALL))")

    def constructors(self, callees: list[Callee], kind_of: Callable[[str], str]) -> Iterator[Statement]:
        """Ways to make each of the crate's types that these functions need: its own functions first, then literals."""
        by_type: dict[str, list[Callee]] = defaultdict(list)
        for callee in sorted(self.callees(), key=lambda callee: callee.item["name"] != "new"):
            if callee.owner and _is_constructor(callee.item, callee.owner):
                by_type[next(_type_ids(callee.owner["inner"]["impl"]["for"]), "")].append(callee)
        yield from self._literals_for_generic_impls(callees, kind_of)
        needed = list(dict.fromkeys(type_id for callee in callees for type_id in _needs(callee)))
        for type_id in needed:
            more = []
            for rank, callee in enumerate(by_type[type_id][:MAX_CONSTRUCTORS]):
                yield self._registered(callee, kind_of, _constructor(rank))
                more += _needs(callee)
            for statement, fields in self._literals(type_id, kind_of):
                yield statement
                more += _type_ids(fields)
            needed += [other for other in dict.fromkeys(more) if other not in needed]

    def _literals_for_generic_impls(self, callees: list[Callee], kind_of: Callable[[str], str]) -> Iterator[Statement]:
        """An `impl` may have stricter bounds than its type, and so call for other guesses."""
        for impl in {callee.owner["id"]: callee.owner for callee in callees if callee.owner}.values():
            fields = impl["inner"]["impl"]
            if _parameters(fields["generics"]) and "resolved_path" in fields["for"]:
                yield from (statement for statement, _ in self._literals(next(_type_ids(fields["for"])), kind_of, impl))

    def _literals(
        self, type_id: str, kind_of: Callable[[str], str], impl: Item | None = None
    ) -> Iterator[tuple[Statement, list[Item]]]:
        """Each literal of a type, with its fields. With `impl`, it stands after that and has its generic arguments."""
        item = self._index.get(type_id)
        if not (item and (span := self.span(item)) and re.search(rf"\b(struct|enum)\s+{item['name']}\b", span.text)):
            return
        [inner] = item["inner"].values()
        arguments = ", ".join(parameter["name"] for parameter in _parameters(inner["generics"]))
        name, generics = f"{item['name']}::<{arguments}>", inner["generics"]
        if impl:
            name, generics = self._header(impl)[1].replace("<", "::<", 1), impl["inner"]["impl"]["generics"]
            span = self.span(impl) or span
        variants = [self._index[str(variant)] for variant in inner.get("variants", ())[:MAX_CONSTRUCTORS]]
        shapes = {f"{name}::{variant['name']}": variant["inner"]["variant"]["kind"] for variant in variants}
        for path, shape in shapes.items() or [(name, inner.get("kind"))]:
            [listed] = shape.values() if isinstance(shape, dict) else [[]]
            fields = [self._index[str(field)] for field in (listed["fields"] if isinstance(listed, dict) else listed)]
            values = "".join(f"{_raw(field['name'])}: {_argument(kind_of(field['name']))}, " for field in fields)
            action = _constructor(MAX_CONSTRUCTORS).replace("CALL", f"{path} {{ {values}}}")
            yield Statement(span, _at_start(self._aliases(generics), action)), fields

    def _registered(self, callee: Callee, kind_of: Callable[[str], str], action: str) -> Statement:
        function = callee.item["inner"]["function"]
        generics, path, after, aliases = function["generics"], _raw(callee.item["name"]), callee.span, ""
        if callee.owner:
            trait, kind = self._header(callee.owner)
            path = f"<{kind} as {trait}>::{path}" if trait else f"<{kind}>::{path}"
            after, aliases = self.span(callee.owner) or after, self._aliases(callee.owner["inner"]["impl"]["generics"])
            if _last_name(trait) == "Drop":  # nobody may call it by name
                path = f"(|_: {kind}| ())"
        chosen = ", ".join(self._choice(parameter, generics) for parameter in _parameters(generics))
        inputs = (function.get("sig") or function["decl"])["inputs"]
        arguments = ", ".join(self._value(kind, generics, kind_of(name)) for name, kind in inputs)
        call = f"unsafe {{ {path}{f'::<{chosen}>' if chosen else ''}({arguments}) }}"
        return Statement(after, _at_start(aliases, action.replace("CALL", call)))

    def _aliases(self, generics: Item) -> str:
        """Declarations that give a meaning to the generic names of an `impl` or a type."""
        return "".join(
            f"const {parameter['name']}: usize = 2; "
            if "const" in parameter["kind"]
            else f"type {parameter['name']} = {self._choice(parameter, generics)}; "
            for parameter in _parameters(generics)
        )

    def _choice(self, parameter: Item, generics: Item) -> str:
        return "2" if "const" in parameter["kind"] else self._type_for(_bounds(parameter["name"], generics))

    def _type_for(self, traits: list[Item]) -> str:
        """Guess a type that has these traits. The compiler says which guesses are wrong."""
        if _closure_inputs(traits) is not None:
            return "_"
        for trait in traits:
            if implementor := self._implementor(trait):
                return implementor
        names = ["::".join(self._paths.get(str(trait["id"]), {}).get("path", ())) for trait in traits]
        fitting = (kind for pattern, kind in _BY_BOUND.items() if any(re.search(pattern, name) for name in names))
        return f"{RUNTIME}::{next(fitting, 'Text')}"

    def _implementor(self, trait: Item) -> str:
        """A plain type that has one of the crate's own traits, or the `T` of `Into<T>`. Nothing if text will do."""
        impls = (impl["inner"]["impl"] for impl in self._impls)
        is_own = self._paths.get(str(trait["id"]), {}).get("crate_id") == 0
        kinds = [impl["for"] for impl in impls if is_own and (impl["trait"] or {}).get("id") == trait["id"]]
        if (trait.get("path") or trait["name"]).endswith("Into"):
            kinds = [argument.get("type", {}) for argument in trait["args"]["angle_bracketed"]["args"]]
        for kind in (kind for kind in kinds if isinstance(kind, dict)):
            known = self._paths.get(next(_type_ids(kind), "")) if "resolved_path" in kind else None
            if kind.get("primitive", "str") != "str":
                return str(kind["primitive"])
            if known and known["crate_id"] == 0 and '"generic"' not in repr(kind).replace("'", '"'):
                return "::".join(("crate", *known["path"][1:]))
        return ""

    def _value(self, kind: Item, generics: Item, text_kind: str) -> str:
        """An expression for a parameter. The compiler infers its type, unless that is a closure or an `impl Trait`."""
        reference = ""
        if borrowed := kind.get("borrowed_ref"):
            kind, reference = borrowed["type"], "&mut " if borrowed.get("is_mutable", borrowed.get("mutable")) else "&"
        traits = _traits(kind.get("impl_trait", [])) + _bounds(kind.get("generic", ""), generics)
        traits += [bound["trait"] for bound in kind.get("dyn_trait", {}).get("traits", ())]
        if (count := _closure_inputs(traits)) is not None:
            return f"{reference}|{'_, ' * count}| {_argument('t')}"
        if "impl_trait" in kind or "dyn_trait" in kind:
            return f"{reference}{RUNTIME}::argument::<{self._type_for(traits)}>('{text_kind}')"
        return _argument(text_kind)


def _at_start(aliases: str, action: str) -> str:
    return f"{RUNTIME}::at_start! {{{{ {aliases}{RUNTIME}::{action} }}}}"


def _constructor(rank: int) -> str:
    return f"add_constructor({rank}, |ci_type, ci_place| {RUNTIME}::deliver(ci_type, ci_place, || CALL))"


def _argument(text_kind: str) -> str:
    return f"{RUNTIME}::argument('{text_kind}')"


def _raw(name: str) -> str:
    """A name as it can be written even if it is a keyword."""
    return name if name.isdigit() else f"r#{name}"


def _parameters(generics: Item) -> list[Item]:
    """The generic parameters that a call can name: neither lifetimes nor those of an `impl Trait`."""
    named = (parameter for parameter in generics["params"] if not parameter["name"].startswith("impl "))
    return [parameter for parameter in named if "lifetime" not in parameter["kind"]]


def _bounds(name: str, generics: Item) -> list[Item]:
    declared = (parameter["kind"].get("type", {}) for parameter in generics["params"] if parameter["name"] == name)
    clauses = (clause.get("bound_predicate", {}) for clause in generics["where_predicates"])
    holders = (*declared, *(clause for clause in clauses if clause.get("type") == {"generic": name}))
    return _traits([bound for holder in holders for bound in holder.get("bounds", ())])


def _traits(bounds: list[Item]) -> list[Item]:
    return [bound["trait_bound"]["trait"] for bound in bounds if "trait_bound" in bound]


def _closure_inputs(traits: list[Item]) -> int | None:
    """How many arguments it takes, if one of the traits is `Fn` or its kin."""
    signatures = (trait["args"] for trait in traits if "parenthesized" in (trait["args"] or {}))
    return next((len(signature["parenthesized"]["inputs"]) for signature in signatures), None)


def _is_constructor(item: Item, impl: Item) -> bool:
    function = item["inner"]["function"]
    signature = function.get("sig") or function["decl"]
    own_type = next(_type_ids(impl["inner"]["impl"]["for"]), "")
    makes_it = "{'generic': 'Self'}" in repr(signature["output"]) or own_type in _type_ids(signature["output"])
    return makes_it and all(name != "self" for name, _ in signature["inputs"])


def _needs(callee: Callee) -> list[str]:
    """The ids of the types in a function's parameters, its own included."""
    function = callee.item["inner"]["function"]
    owner = callee.owner and callee.owner["inner"]["impl"]["for"]
    return list(_type_ids([owner, (function.get("sig") or function["decl"])["inputs"]]))


def _type_ids(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and "resolved_path" in node:
        yield str(node["resolved_path"]["id"])
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _type_ids(child)


def _without_generics(header: str) -> str:
    """Drop the `<T: Bound>` that follows `impl`."""
    depth = 0
    for bracket in re.finditer(r"<|(?<!-)>", header) if header.startswith("<") else ():
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return header[bracket.end() :].strip()
    return header


def _last_name(written: str) -> str:
    """The `Item` of `&mut list::Item<T>`."""
    return "".join(re.findall(r"\w+", written.partition("<")[0])[-1:])
