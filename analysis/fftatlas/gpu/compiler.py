"""Finding cuFFTDx, and compiling step.cu with NVRTC. Neither needs a card."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from fftatlas.gpu.cache import recall, remember
from fftatlas.gpu.tiles import C_TYPE, Chip, Tile
from fftatlas.libraries.protocol import RefusedError

MATHDX = "25.6"
"""The release whose list of sizes and header names are known here."""
_DATABASE = "cufftdx/database"
_BITS = {"single": "fp32", "double": "fp64"}
_RECORDS_OF = {720: 700, 860: 700, 870: 800, 1010: 1000, 1030: 1000, 1210: 1200}  # From cuFFTDx's block_fft.hpp.
_RECORDS_OF_THREADS = 800
_OPTIONS = ("--std=c++17", "--device-as-default-execution-space")
_PRELUDE = "#define CUFFTDX_DISABLE_CUTLASS_DEPENDENCY\n#include <cufftdx.hpp>\n"


@cache
def source() -> str:
    return Path(__file__).with_name("step.cu").read_text(encoding="utf-8")


def _mathdx_headers() -> Path:
    remedy = f"pip install 'nvidia-mathdx=={MATHDX}.*' for the fused route"
    try:
        found = metadata.distribution("nvidia-mathdx")
    except metadata.PackageNotFoundError:
        raise RefusedError(f"nvidia-mathdx is not installed; {remedy}") from None
    if not found.version.startswith(f"{MATHDX}."):
        raise RefusedError(f"nvidia-mathdx is at version {found.version}; {remedy}")
    return Path(str(found.locate_file("nvidia/mathdx/include")))


def chip_of(architecture: int, precision: str, shared_bytes: int) -> Chip:
    """`architecture` is 900 for compute capability 9.0."""
    folder = _mathdx_headers() / _DATABASE / "records" / str(_RECORDS_OF.get(architecture, architecture))
    try:
        records = json.loads((folder / f"database_{_BITS[precision]}_fwd.json").read_bytes())["database"]
    except OSError:
        raise RefusedError(f"nvidia-mathdx {MATHDX} has no kernels for sm_{architecture // 10}") from None
    # Of two with as many elements per thread, cuFFTDx takes the first.
    ffts = {each["size"]: {blob["ept"]: blob["smem"] for blob in reversed(each["blobs"])} for each in records}
    return Chip(architecture, precision, shared_bytes, ffts)


def _trimmed_headers(tiles: Sequence[Tile]) -> dict[str, str]:
    """Stand-ins for cuFFTDx's lists of every size, card and table, with only what the tiles use.

    NVRTC would otherwise read 90 MB for each program, and put every table on the card with it.
    """
    folder, bits, architecture = _mathdx_headers() / _DATABASE, _BITS[tiles[0].precision], tiles[0].architecture
    sizes = sorted({factor for tile in tiles for factor in tile.factors} - {1})
    lists = [*folder.glob("records/**/*.hpp.inc"), *folder.glob("lut_fp??.hpp.inc")]
    headers = {path.relative_to(folder).as_posix(): "" for path in lists}
    for card in (_RECORDS_OF.get(architecture, architecture), _RECORDS_OF_THREADS):
        name = f"records/{card}/database_{bits}_fwd.hpp.inc"
        record = rf"template<> struct block_fft_record<(?:{'|'.join(map(str, sizes))}),.*?\n}};"
        headers[name] = "\n".join(re.findall(record, (folder / name).read_text(), re.DOTALL))
    code = "".join((folder / f"fft_{size}_{bits}_fwd.hpp.inc").read_text() for size in sizes)
    used = set(re.findall(r"lut_\w+", code))
    every = (folder / f"lut_{bits}_0.hpp.inc").read_text().split("CUFFTDX_DETAIL_LUT_LINKAGE")[1:]
    tables = "".join(f"static {table}" for table in every if table.partition("[")[0].split()[-1] in used)
    headers[f"records/definitions_{bits}_fwd.hpp.inc"] = code
    headers[f"lut_{bits}.hpp.inc"] = f"#include <{_DATABASE}/lut_defines.hpp.inc>\n{tables}" if tables else ""
    return {f"{_DATABASE}/{name}": f"{text}\n" for name, text in headers.items()}


def _include_folders() -> list[object]:
    import cupy
    from cuda.pathfinder import find_nvidia_header_directory

    standard_library = Path(cupy.__file__).parent / "_core/include/cupy/_cccl/libcudacxx"
    return [_mathdx_headers(), standard_library, find_nvidia_header_directory("cudart")]


def _text(macros: dict[str, object]) -> str:
    defined = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return f"{defined}#line 1\n{source()}" + "".join(f"#undef {name}\n" for name in macros)


def _key(architecture: int, text: str) -> object:
    """No path is in it, so a cache can be filled on one machine and used on another."""
    from cupy.cuda import nvrtc

    return text, architecture, _OPTIONS, MATHDX, nvrtc.getVersion()


def _compile(architecture: int, text: str, headers: dict[str, str], to_link: bool = False) -> bytes:
    from cupy.cuda import nvrtc

    options = [*_OPTIONS, f"--gpu-architecture=sm_{architecture // 10}", *["-dlto"] * to_link]
    options += [f"-I{folder}" for folder in (_include_folders() if headers else ()) if folder]
    program = nvrtc.createProgram(text, "step.cu", [*map(str.encode, headers.values())], [*map(str.encode, headers)])
    try:
        nvrtc.compileProgram(program, options)
        if to_link:
            return bytes(nvrtc.getLTOIR(program))
        return bytes(nvrtc.getCUBIN(program)) + b"\0"  # CuPy drops the last byte.
    except nvrtc.NVRTCError as error:
        cause = next((line for line in nvrtc.getProgramLog(program).splitlines() if "error" in line), error)
        raise RefusedError(f"NVRTC cannot compile step.cu ({str(cause)[-200:]})") from error
    finally:
        nvrtc.destroyProgram(program)


def compile_multiply(architecture: int, precision: str) -> bytes:
    text = _text({"REAL": C_TYPE[precision]})
    if not (cubin := recall(key := _key(architecture, text))):
        remember(key, cubin := _compile(architecture, text, {}))
    return cubin


def compile_callback(architecture: int, precision: str, length: int) -> bytes:
    """`load_product`, as code that cuFFT links into a plan."""
    return _compile(architecture, _text({"REAL": C_TYPE[precision], "CALLBACK_LENGTH": length}), {}, to_link=True)


def compile_tiles(tiles: Iterable[Tile]) -> dict[Tile, bytes]:
    """The cubin that holds each, for one card and precision.

    Reading cuFFTDx takes longer than compiling a tile, so those that are not in the cache share one program.
    """
    texts = {tile: f"namespace {tile.function_name}_parts {{\n{_text(tile.macros())}}}\n" for tile in tiles}
    names = {tile: recall(_key(tile.architecture, text)) for tile, text in texts.items()}
    known = {name: recall(name) for name in set(names.values()) if name}
    cubins = {tile: cubin for tile, name in names.items() if name and (cubin := known[name])}
    if missing := [tile for tile in texts if tile not in cubins]:
        program = _PRELUDE + "".join(texts[tile] for tile in missing)
        cubin = _compile(missing[0].architecture, program, _trimmed_headers(missing))
        remember(name := hashlib.sha256(cubin).digest(), cubin)
        for tile in missing:
            remember(_key(tile.architecture, texts[tile]), name)
            cubins[tile] = cubin
    return cubins
