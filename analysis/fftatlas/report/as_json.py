"""Any answer as JSON."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

from fftatlas.ledger.footprint import Ledger
from fftatlas.ledger.nufft import NufftPlan
from fftatlas.sources.cost import Cost
from fftatlas.transform import Transform

_PROPERTIES: dict[type, tuple[str, ...]] = {
    Transform: ("input_shape", "output_shape", "contiguous_axis", "array_bytes"),
    Cost: ("memory_bytes",),
    NufftPlan: ("plan_bytes", "basis"),
}


def members(answer: Any) -> dict[str, Any]:
    """A dataclass's fields, and the properties that a program wants too. A ledger's run is spelt out."""
    names = [*(field.name for field in fields(answer)), *_PROPERTIES.get(type(answer), ())]
    found = {name: getattr(answer, name) for name in names}
    if isinstance(answer, Ledger):
        run = found.pop("run")
        found |= {"transforms": run.entries, "front_end": run.front_end, "shared": run.shared, "gpus": run.gpus}
    return found


def _plain(value: Any) -> Any:
    """`json` alone would write a named tuple as a list."""
    value = members(value) if is_dataclass(value) else value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def to_json(answer: Any) -> str:
    return json.dumps(_plain(answer), indent=2, default=str)
