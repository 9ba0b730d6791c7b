"""A Sphinx extension that puts beside the pages what they would otherwise fetch: Vega, and the tables."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import altair
import vl_convert
from sphinx.application import Sphinx

from guide import picker, rocfft, sizes, surveys, toolkits, vkfft
from guide.cases import CASES


def _own_ipython_profile(app: Sphinx) -> None:
    """Keeps the builder's start-up files out of the pages, and the kernels' notices out of the log."""
    profile = Path(app.doctreedir, "ipython", "profile_default")
    profile.mkdir(parents=True, exist_ok=True)
    (profile / "ipython_kernel_config.json").write_text('{"IPKernelApp": {"log_level": "ERROR"}}')
    os.environ["IPYTHONDIR"] = str(profile.parent)


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Jupyter Book always loads it. It is unused here, and its script throws an error."""
    for files in (context["script_files"], context["css_files"]):
        files[:] = [file for file in files if "thebe" not in f"{file.filename}{file.attributes}".lower()]


def _replace_in_attributes(old: str, new: str, app: Sphinx, what: str, *details: Any) -> None:
    if what in ("attribute", "property"):
        lines = details[-1]
        lines[:] = [line.replace(old, new) for line in lines]


def _write_assets(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    version: Any = ".".join(altair.VEGALITE_VERSION.split(".")[:2])
    bundle = vl_convert.javascript_bundle(vl_version=version)  # type: ignore[call-arg]
    scoped = f"(() => {{{bundle}\n}})();"  # Its top-level names clash with Sphinx's.
    Path(app.outdir, "_static", "vega.js").write_text(scoped, encoding="utf-8")
    picker.write_tables(Path(app.outdir))
    for target in surveys.SHIPPED:
        cases = {"rocfft": rocfft.CASES, "vkfft": vkfft.CASES}.get(target.manifest.setup.library, CASES)
        frame = sizes.csv_frame(target, cases)
        frame.to_csv(Path(app.outdir, sizes.csv_path(target)), index=False, float_format="%.4g")
    for step in toolkits.STEPS.values():
        toolkits.changes(step).to_csv(Path(app.outdir, toolkits.changes_path(step)), index=False)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", _own_ipython_profile)
    app.connect("html-page-context", _drop_thebe, priority=900)
    # Napoleon takes what precedes a colon in an attribute's docstring for its type, so it is shown no colon.
    app.connect("autodoc-process-docstring", partial(_replace_in_attributes, ":", "\N{RATIO}"), priority=100)
    app.connect("autodoc-process-docstring", partial(_replace_in_attributes, "\N{RATIO}", ":"), priority=900)
    app.connect("build-finished", _write_assets)
    return {"parallel_read_safe": True}
