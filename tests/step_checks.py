"""What the tests of SpectralStep share: NumPy's answer, and step.cu built for the host."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from fftatlas.gpu.compiler import source
from fftatlas.gpu.tiles import C_TYPE, every_tile

TOLERANCE = {"complex64": 1e-6, "complex128": 3e-15}
_ENTRY = """
template <class... Types, size_t... At>
void call(void (*kernel)(Types...), void** arguments, std::index_sequence<At...>) { kernel(*(Types*)arguments[At]...); }
template <class... Types>
void call(void (*kernel)(Types...), void** arguments) { call(kernel, arguments, std::index_sequence_for<Types...>()); }
extern "C" bool run(Dim* grid, Dim* block, unsigned shared_bytes, void** arguments) {
  body = [=] { call(KERNEL, arguments); };
  return launch(*grid, *block, shared_bytes);
}
"""


def noise(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    return (random.standard_normal(shape) + 1j * random.standard_normal(shape)).astype(dtype)


def stepped(x, kernel, axes):
    return np.fft.ifftn(np.fft.fftn(x.astype("complex128"), axes=axes) * kernel, axes=axes)


def assert_close(result, expected):
    assert np.linalg.norm(result - expected) < TOLERANCE[result.dtype.name] * np.linalg.norm(expected)


def one_tile_of_each_kind(chip, length, rows, fused):
    """Kinds differ in which stages there are, and in whether the block FFT works in the tile's place."""
    kinds = {}
    for tile in every_tile(chip, length, rows, fused):
        if tile.columns == 4:
            stages = tuple(factor == tile.block_factor if factor > 1 else None for factor in tile.factors)
            kinds.setdefault((stages, tile.macros()["SCRATCH_AT"] > 0), tile)
    return list(kinds.values())


@cache
def _built_for_host(precision, tile):
    macros = tile.macros() | {"KERNEL": "SWEEP"} if tile else {"REAL": C_TYPE[precision], "KERNEL": "multiply"}
    with tempfile.TemporaryDirectory() as folder:
        command = ["g++", "-std=c++17", "-shared", "-fPIC", "-fno-gnu-unique", "-o", f"{folder}/step.so"]
        command += [f"-D{name}={value}" for name, value in macros.items()]
        command += ["-include", Path(__file__).with_name("step_on_host.hpp"), "-x", "c++", "-"]
        subprocess.run(command, input=source() + _ENTRY, text=True, check=True)
        return ctypes.CDLL(f"{folder}/step.so")


def launch_on_host(precision, tile, grid, block, arguments, shared_bytes):
    held = [np.array(each) for each in arguments]
    pointers = (ctypes.c_void_p * len(held))(*(each.ctypes.data for each in held))
    run, triple = _built_for_host(precision, tile).run, ctypes.c_uint * 3
    run.restype = ctypes.c_bool
    assert run(triple(*grid), triple(*block), shared_bytes, pointers)
