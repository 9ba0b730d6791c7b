"""Each library's rules, and the one place where they are chosen. A new library is an adapter and an entry here.

If cuFFT's cases do not suit it, it also has an entry in `fftatlas.measure.sweeps`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fftatlas.layout import Layout, explain
from fftatlas.libraries.cufft_limits import cufft_refusal
from fftatlas.libraries.limits import rocfft_refusal
from fftatlas.libraries.vkfft_limits import explain_vkfft, vkfft_refusal
from fftatlas.sources.accuracy import WorkPredictor
from fftatlas.sources.cost import Cost, weakest_basis
from fftatlas.sources.rocfft_work import RocfftWorkModel
from fftatlas.sources.time_model import TimeModel
from fftatlas.sources.vkfft_time import VkfftTimeModel
from fftatlas.sources.vkfft_work import VkfftWorkModel
from fftatlas.sources.work_model import WorkModel
from fftatlas.transform import Transform


@dataclass(frozen=True)
class Rules:
    """The defaults serve a library with no entry, which is modelled axis by axis, as cuFFT is."""

    refusal: Callable[[Transform, Layout], str | None] | None = None
    """For a library that plans a Layout: why it cannot run a transform."""
    work_model: type[WorkPredictor] = WorkModel
    time_model: type[TimeModel] = TimeModel
    explain: Callable[[Layout], tuple[str, ...]] = explain
    """What a user should know of how the library runs a layout."""
    most_too_low: float = 0.005
    """If more held-out answers than this are too low, the model turns cautious."""
    cupy_plans_both_placements: bool = False

    def cupy_cost(self, ask: Callable[[Transform], Cost], transform: Transform) -> Cost:
        """What `ask` says, with the work area that CuPy's plan holds. hipFFT's is that of the costlier placement."""
        cost = ask(transform)
        if not self.cupy_plans_both_placements or cost.work_bytes is None:
            return cost
        other = ask(replace(transform, inplace=not transform.inplace))
        if other.work_bytes is None:  # hipFFT leaves out a placement that cannot be planned.
            return cost
        larger = max(cost, other, key=lambda each: each.work_bytes or 0)
        basis = weakest_basis([cost.work_basis, other.work_basis])
        return replace(cost, work_bytes=larger.work_bytes, work_basis=basis, work_accuracy=larger.work_accuracy)


_RULES = {
    "cufft": Rules(cufft_refusal),
    "rocfft": Rules(rocfft_refusal, RocfftWorkModel, most_too_low=0.01, cupy_plans_both_placements=True),
    "vkfft": Rules(vkfft_refusal, VkfftWorkModel, VkfftTimeModel, explain_vkfft),
}


def rules_for(library: str) -> Rules:
    return _RULES.get(library) or Rules()
