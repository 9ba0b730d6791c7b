"""How fast questions are answered, against the targets. Each run draws new shapes unless given a seed.

python benchmarks/answer_speed.py [--on h200] [--seed N]
"""

import argparse
import math
import os
import random
import statistics
import subprocess
import sys
import time
from functools import partial

import fftatlas as fa
from fftatlas.transform import input_dtype
from fftatlas.units import format_shape

SIDES = {"small": (8, 200), "large": (200, 4000)}


def draw(sides, rank):
    """A batched transform of any kind, precision and placement."""
    shape = [round(math.exp(random.uniform(*map(math.log, sides)))) for _ in range(rank)]
    batch = random.choice((1, random.randint(2, 9), random.randint(10, 200)))
    kind = random.choice(("c2c", "r2c", "c2r"))
    dtype = input_dtype(kind, random.choice(("single", "double")))
    return fa.Transform((batch, *shape), dtype, range(1, rank + 1), kind, random.random() < 0.5)


def milliseconds(call):
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def run(*words):
    """Wall seconds and peak megabytes of a new interpreter."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def show(name, figures, target=""):
    print(f"{name:<42}{statistics.median(figures):>9.3g}{max(figures):>9.3g}{target:>9}")


def whole_commands(on):
    ratios, peaks = [], []
    for sides in [*SIDES.values()] * 5:
        t = draw(sides, 3)
        options = ["--axes", "1,2,3", "--dtype", t.dtype, "--kind", t.kind, "--on", on]
        seconds, peak = run("-m", "fftatlas", "advise", format_shape(t.shape), *options)
        ratios.append(seconds / run("-c", "import pandas")[0])
        peaks.append(peak)
    show("advise command, over `import pandas`", ratios, 2)
    show("advise command, peak MB", peaks, 300)


def ledgers(on):
    asked = [(draw(sides, 2), random.choice(("raw", "cupy", "torch", "jax"))) for sides in [*SIDES.values()] * 50]
    fa.footprint(asked[0][0], on, front_end="raw")
    for function in (fa.footprint, fa.max_batch):
        show(f"{function.__name__}, ms", [milliseconds(partial(function, t, on, front_end=name)) for t, name in asked])
    crowded = [fa.footprint(t, on, front_end=name, memory="1GiB") for t, name in asked]
    show("remedies, ms", [milliseconds(partial(fa.remedies, ledger)) for ledger in crowded])


def nuffts(on):
    asked = [draw((100, 600), 3).shape[1:] for _ in range(20)]
    for name, options in {"default": {}, "widest": {"upsampfac": 1.5, "max_growth": 1}}.items():
        calls = [partial(fa.advise_nufft, modes, on, **options) for modes in asked]
        show(f"advise_nufft in 3-D, {name} search, ms", [milliseconds(call) for call in calls])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", default="h200")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    print(f"{f'on {arguments.on}, seed {arguments.seed}':<42}{'median':>9}{'worst':>9}{'target':>9}")
    whole_commands(arguments.on)  # First, since a child's peak counts its parent's.

    # Warm means that the survey is loaded. Each timed question is still one that was not asked before.
    cost, advise = partial(fa.cost, on=arguments.on), partial(fa.advise, on=arguments.on)
    for sides in [*SIDES.values()] * 100:
        cost(draw(sides, 3))
    for size, sides in SIDES.items():
        asked = [draw(sides, random.randint(1, 3)) for _ in range(1000)]
        show(f"cost, {size} sides, ms", [milliseconds(partial(cost, t)) for t in asked], 0.2)
    for size, sides in SIDES.items():
        asked = [draw(sides, 3) for _ in range(100)]
        show(f"advise, three free {size} sides, ms", [milliseconds(partial(advise, t)) for t in asked], 30)
    if fa.footprint(fa.Transform(64), arguments.on, front_end="raw").fits:
        ledgers(arguments.on)
        nuffts(arguments.on)


if __name__ == "__main__":
    main()
