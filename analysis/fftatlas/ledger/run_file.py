"""A run as a TOML file of plans and named arrays, in which one side may be left free."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fftatlas.errors import InputError
from fftatlas.ledger.footprint import make_run
from fftatlas.ledger.run import MAX_ENTRIES, Run, parse_arrays
from fftatlas.parsing import count_in, parse_shape, quoted, whole_number
from fftatlas.transform import Transform

MAX_FILE_CHARACTERS = 2**16
SETTINGS = ("on", "front_end", "shared", "memory", "max_work", "gpus")
_PLAN_KEYS = ("shape", "dtype", "axes", "kind", "inplace", "order", "count")
_ARRAY_KEYS = ("shape", "dtype", "size", "count")
_BETWEEN_SIDES = r"xX×*,\s()\[\]"


def _table(value: Any, keys: Sequence[str] | None, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a table of key = value lines, not {quoted(value)}")
    for key in value.keys() - (keys or value.keys()):
        hint = "; settings go above the first [table]" if key in SETTINGS else ""
        raise InputError(f"unknown key {quoted(key)} in {what}; use {', '.join(keys or ())}{hint}")
    return dict(value)


def _count(table: dict[str, Any]) -> int:
    return count_in(table.pop("count", 1), "count", 1, MAX_ENTRIES)


@contextmanager
def _within(where: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); give a TOML file, or a shape such as 512^3") from error
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text; save it again as UTF-8") from error
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(f"it has over {MAX_FILE_CHARACTERS} characters, the limit; use `count` for plans that repeat")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = " in " + ascii(text.split("\n")[int(place[1]) - 1][:60]) if place else ""
        raise InputError(
            f"it is not valid TOML: {str(error)[:120]}{line}; use plain spaces, and put text in straight quotes"
        ) from error


class RunFile:
    """`settings` replace the file's own."""

    def __init__(self, path: Path, **settings: Any) -> None:
        self._path = path
        with _within(path):
            top = _table(_read(path), (*SETTINGS, "sides", "plans", "arrays"), "the file")
            self._settings = {name: top[name] for name in SETTINGS if name in top} | settings
            sides = _table(top.get("sides", {}), None, "[sides]")
            free = [name for name, side in sides.items() if str(side).strip().lower() == "free"]
            if len(free) > 1:
                raise InputError(f"{quoted(free)} are all free; give a length to all but one")
            self.free_side = free[0] if free else None
            self._sides = {name: whole_number(sides[name], f"side {quoted(name)}") for name in sides.keys() - free}
            self._plans, self._arrays = top.get("plans"), _table(top.get("arrays", {}), None, "[arrays]")
            if not (self._plans and isinstance(self._plans, list)):
                raise InputError("it lists no plans; start each with [[plans]], in double brackets")
            if "front_end" not in self._settings:
                raise InputError('name the front end, as front_end = "cupy" or with --front-end')
        if self.free_side and self.run(1) == self.run(2):
            raise InputError(f"{path}: no shape uses the free side {quoted(self.free_side)}")

    def _shape(self, table: dict[str, Any], sides: dict[str, int]) -> tuple[int, ...]:
        if "shape" not in table:
            raise InputError('it has no shape; write one such as shape = "600 x N x N"')
        shape = table.pop("shape")
        if isinstance(shape, list):
            return parse_shape([sides.get(side, side) if isinstance(side, str) else side for side in shape])
        if isinstance(shape, str) and sides:
            names = "|".join(map(re.escape, sorted(sides, key=len, reverse=True)))
            pattern = f"(?<![^{_BETWEEN_SIDES}])({names})(?![^{_BETWEEN_SIDES}^²³])"
            shape = re.sub(pattern, lambda match: str(sides[match[0]]), shape)
        return parse_shape(shape)

    def run(self, free_length: int = 1) -> Run:
        sides = self._sides | ({self.free_side: free_length} if self.free_side else {})
        entries, arrays = [], []
        for number, plan in enumerate(self._plans or (), 1):
            with _within(f"{self._path}, plan {number}"):
                plan = _table(plan, _PLAN_KEYS, "a plan")
                count, shape = _count(plan), self._shape(plan, sides)
                entries += [Transform(shape, **plan)] * count
        for name, value in self._arrays.items():
            with _within(f"{self._path}, array {quoted(name)}"):
                table = _table(value if isinstance(value, dict) else {"size": value}, _ARRAY_KEYS, "an array")
                if table.keys() - {"count"} not in ({"size"}, {"shape", "dtype"}):
                    raise InputError('give its shape and dtype, or else its size, such as "1.5GiB"')
                count = _count(table)
                size = str(table["size"]) if "size" in table else (self._shape(table, sides), table["dtype"])
                (array,) = parse_arrays({name: size})
                arrays.append(array._replace(element_bytes=array.element_bytes * count))
        with _within(self._path):
            return replace(make_run(entries, **self._settings), arrays=tuple(arrays))
