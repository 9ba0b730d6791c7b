"""The validation notebook's verdict on times, with a scripted clock in place of the machine's."""

from functools import partial

import nbformat
import pytest

from fftatlas.measure import Settings, Survey
from fftatlas.measure.scope import Scope
from fftatlas.measure.validation import held_out_frame
from fftatlas.records.files import SHIPPED_ROOT
from fftatlas.units import KIB, MIB
from toy_library import Clocked

SCOPE = Scope(probe_bytes=256 * KIB, largest_bytes=MIB, longest=16, full=False, random_shapes=3, seed="clocked")
CHECKS = nbformat.read(SHIPPED_ROOT / "notebooks" / "validation.ipynb", 4).cells[-1].source

pytestmark = pytest.mark.usefixtures("user_data")


def validate(slowness, is_card):
    """Time a library, and run the notebook's checks once it has become this much slower."""
    Survey(Settings(), partial(Clocked, 1, is_card), SCOPE).times()
    survey = Survey(Settings(), partial(Clocked, slowness, is_card), SCOPE)
    rows, source = survey.validation(), survey.source()
    held_out = held_out_frame(source)
    exec(CHECKS, {"survey": survey, "rows": rows, "source": source, "held_out": held_out})
    return held_out["predicted"] / held_out["measured"], source.model.time_accuracy["smooth and large"]


def test_a_steady_cards_held_out_times_are_predicted():
    ratios, accuracy = validate(1, is_card=True)
    assert len(ratios) > 30
    assert ratios.median() == pytest.approx(1, abs=0.05)
    assert accuracy.median < 0.1


@pytest.mark.parametrize("slowness", [0.4, 2.5])
def test_a_card_whose_times_are_far_from_the_models_fails(slowness):
    with pytest.raises(AssertionError, match="the modelled time is typically"):
        validate(slowness, is_card=True)


def test_a_cpu_that_slows_down_keeps_its_survey_and_shows_the_error():
    _, accuracy = validate(2.5, is_card=False)
    assert accuracy.median == pytest.approx(1 - 1 / 2.5, abs=0.05)
