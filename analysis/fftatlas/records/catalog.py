"""Finding surveys: their folders, their names, and what `on` means."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fftatlas.errors import InputError
from fftatlas.parsing import quoted, short
from fftatlas.records.files import SHIPPED_ROOT, user_data
from fftatlas.records.manifest import MANIFEST, Manifest, Setup, read_manifest

SHIPPED_DATA = SHIPPED_ROOT / "data"
_VENDOR_LIBRARIES = ("cufft", "rocfft")


def name_of(folder: Path) -> str:
    """What `on` calls the target in this folder."""
    return f"{folder.parent.name}/{folder.name}".lower()


@dataclass(frozen=True)
class Target:
    """A surveyed card and library."""

    folder: Path
    manifest: Manifest
    shipped: bool

    @property
    def card(self) -> str:
        return self.folder.parent.name.lower()

    @cached_property
    def name(self) -> str:
        return name_of(self.folder)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:60].strip("-.") or "unnamed"


def short_name(card: str) -> str:
    return _slug(re.sub(r"(?i)^(NVIDIA|Tesla|AMD) (GeForce |Instinct )?| \d+GB HBM\w*$", "", card))


def folder_for(setup: Setup, root: Path) -> Path:
    """Where a survey belongs. A card gets its short name only if no other card has that name already."""
    card = short_name(setup.card)
    namesakes = [path.parent for top in (root, SHIPPED_DATA) for path in top.glob(f"{card}/*/{MANIFEST}")]
    if card == "local" or any(read_manifest(path).setup.card_identity != setup.card_identity for path in namesakes):
        _, multiprocessors, gibibytes = setup.card_identity
        card = f"{_slug(setup.card)}-{multiprocessors}sm-{gibibytes}gib"
    return root / card / _slug(f"{setup.library}-{setup.library_version}")


def version_of(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", text)]


def list_targets(card: str | None = None, roots: tuple[Path, ...] | None = None) -> list[Target]:
    """By card; then the vendor's library first, newest first. A user's survey hides a shipped one of its name."""
    found: dict[str, Target] = {}
    for root in roots or (SHIPPED_DATA, user_data()):
        for path in root.glob(f"*/*/{MANIFEST}"):
            if card in (None, path.parents[1].name.lower()):
                target = Target(path.parent, read_manifest(path.parent), shipped=root == SHIPPED_DATA)
                if target.manifest.experiments:
                    found[target.name] = target
    targets = sorted(found.values(), key=lambda target: version_of(target.manifest.setup.library_version), reverse=True)
    return sorted(targets, key=lambda target: (target.card, target.manifest.setup.library not in _VENDOR_LIBRARIES))


def _has_toolkit(setup: Setup, toolkit: str) -> bool:
    """Versions match by whole leading parts, whichever of the two is longer."""
    asked = re.fullmatch(r"([a-z]+)[-_ ]?(\d+(?:\.\d+)*)?", toolkit)
    runtime, _, runtime_version = (setup.runtime or "").partition("-")
    version = {setup.library: setup.library_version, runtime: runtime_version}.get(asked[1]) if asked else None
    if asked is None or version is None:
        return False
    return all(a == b for a, b in zip(version_of(asked[2] or ""), version_of(version), strict=False))


def target_names(targets: list[Target] | None = None) -> str:
    """For an error message: these targets, or by default every surveyed card."""
    return ", ".join([t.name for t in targets] if targets else dict.fromkeys(t.card for t in list_targets()))


def split_on(on: str) -> tuple[str, str]:
    card, _, toolkit = short(on, "`on`").lower().partition("/")
    return card.strip(), toolkit.strip()


def surveys_of(card: str) -> list[Target]:
    """By its folder's name, or by its whole name."""
    return list_targets(card) or list_targets(short_name(card))


def with_toolkit(targets: list[Target], toolkit: str) -> list[Target]:
    return [t for t in targets if toolkit in ("", t.folder.name.lower()) or _has_toolkit(t.manifest.setup, toolkit)]


def match_targets(on: str) -> list[Target]:
    """What `card[/toolkit]` names, best first."""
    card, toolkit = split_on(on)
    if not (targets := with_toolkit(surveys_of(card), toolkit)):
        known = target_names(surveys_of(card))
        raise InputError(f"no survey of {quoted(on)}; use one of {known}, or run `fftatlas survey` on it")
    return targets
