"""What neither cuFFT nor rocFFT can plan, worded for the `library` that was asked. rocFFT has no other limits."""

from fftatlas.layout import Layout
from fftatlas.transform import Transform


def kind_or_rank_refusal(library: str, transform: Transform, layout: Layout) -> str | None:
    if transform.kind == "dct2":
        return f"{library} has no DCT; ask about the r2c that you build it from"
    if len(layout.lengths) > 3:
        return f"a {library} plan has at most 3 axes; transform three, then the rest"
    return None


def halving_refusal(library: str, transform: Transform, layout: Layout) -> str | None:
    if transform.halved_axis is None:
        return None
    innermost = max(transform.axes) if transform.order == "C" else min(transform.axes)
    if transform.halved_axis != innermost:
        return f"{library} halves the innermost transformed axis, here {innermost}; list the axes in rising order"
    if transform.inplace and layout.style == "interleaved":
        return "an in-place real transform needs its halved axis to be contiguous; run it out of place"
    return None


def rocfft_refusal(transform: Transform, layout: Layout) -> str | None:
    return kind_or_rank_refusal("rocFFT", transform, layout) or halving_refusal("rocFFT", transform, layout)
