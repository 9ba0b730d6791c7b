"""How much a call does, counted so that the machine's speed and load do not matter."""

import cProfile
import tracemalloc


def calls_made(action):
    """Of functions, built-in ones too."""
    with cProfile.Profile() as profile:
        action()
    return sum(function.callcount for function in profile.getstats())


def peak_bytes(action):
    """The most that it holds of what it allocates. This shows the work inside a built-in, such as a split."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
