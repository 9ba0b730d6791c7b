"""Progress as a line that rewrites itself in a notebook, and that the command line reads back into a bar."""

import re
import time
from collections.abc import Iterable, Iterator

PROGRESS_LINE = re.compile(r"\r(?P<phase>[a-z ]+): (?P<done>\d+) of (?P<total>\d+) cases")


def counted[Item](phase: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    start = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - shown > 0.5 or done == total:
            shown, end = now, "\n" if done == total else ""
            print(f"\r{phase}: {done} of {total} cases, {now - start:.0f} s", end=end, flush=True)
