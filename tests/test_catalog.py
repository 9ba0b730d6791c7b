"""What `on` names, and the folder that a card gets."""

import shutil
from dataclasses import replace

import pytest

import fftatlas as fa
from fftatlas.records.catalog import folder_for, match_targets
from fftatlas.records.manifest import read_manifest, write_manifest
from fftatlas.records.rows import read_rows, write_rows

T = fa.Transform((1000, 9), axes=1)


def copy_as(toy, library, version, runtime, card="x1"):
    folder = toy.parents[1] / card / f"{library}-{version}"
    shutil.copytree(toy, folder)
    manifest = read_manifest(toy)
    setup = replace(manifest.setup, library=library, library_version=version, runtime=runtime)
    write_manifest(folder, replace(manifest, setup=setup))
    return folder


@pytest.fixture
def toolkits(toy):
    """One card, surveyed with four libraries."""
    surveyed = [
        ("cufft", "9.1.0", "cuda-9.2"),
        ("cufft", "12.1.0", "cuda-13.1"),
        ("cufft", "12.10.0", "cuda-13.10"),
        ("fftw", "2025.1", "cuda-13.10"),
    ]
    return {version: copy_as(toy, library, version, runtime) for library, version, runtime in surveyed}


@pytest.mark.parametrize(
    ("on", "library"),
    [
        ("x1", "cufft-12.10.0"),
        (" X1 ", "cufft-12.10.0"),
        ("x1/cufft", "cufft-12.10.0"),
        ("x1/cufft-12", "cufft-12.10.0"),
        ("x1/cufft-12.1", "cufft-12.1.0"),
        ("x1/cufft-12.1.0.31", "cufft-12.1.0"),
        ("x1/CUDA-13.1", "cufft-12.1.0"),
        ("x1/cuda13", "cufft-12.10.0"),
        ("x1/cuda-9", "cufft-9.1.0"),
        ("x1/fftw", "fftw-2025.1"),
    ],
)
def test_versions_match_by_whole_parts_and_the_vendors_newest_wins(toolkits, on, library):
    assert fa.cost(T, on).target == f"x1/{library}"


@pytest.mark.parametrize(
    "on", ["x", "x10", "x1/cufft-1", "x1/cuda-12", "x1/rocfft", "x1/12", "", "*", "../x1", "local:a"]
)
def test_no_other_survey_answers_for_an_unknown_one(toolkits, on):
    known = r"x1/cufft-12\.10\.0" if on.startswith("x1/") else ", x1, "
    with pytest.raises(fa.InputError, match=f"no survey of .*{known}"):
        fa.cost(T, on)


def test_on_must_be_text():
    with pytest.raises(fa.InputError, match="must be text"):
        fa.cost(T, 200)


def test_every_listed_name_can_be_asked(toolkits):
    assert all(match_targets(info.name.upper())[0].folder == info.folder for info in fa.targets())


def test_a_bare_card_says_when_an_older_library_needs_more(toolkits):
    for version in ("9.1.0", "2025.1"):
        table = toolkits[version] / "work_areas.parquet"
        write_rows(table, [row._replace(work_bytes=2 * row.work_bytes) for row in read_rows(table)])
    assert fa.cost(T, "x1").notes == ("the older x1/cufft-9.1.0 (cuda-9.2) needs more: 281.25 KiB (modelled)",)
    assert fa.advise(T, "x1", max_growth=0)[0].notes == fa.cost(T, "x1").notes
    assert fa.cost(T, "x1/cufft-12.10").notes == ()
    assert fa.cost(fa.Transform((1000, 8), axes=1), "x1").notes == ()


def test_a_users_survey_hides_the_shipped_one_of_its_name(user_data, shipped):
    folder = shutil.copytree(shipped.folder, user_data / shipped.name)
    assert [(info.folder, info.shipped) for info in fa.targets() if info.name == shipped.name] == [(folder, False)]


def test_the_same_card_gets_the_shipped_name_and_a_slice_of_it_does_not(shipped, tmp_path):
    setup = shipped.manifest.setup
    assert folder_for(replace(setup, memory_bytes=setup.memory_bytes + 1), tmp_path) == tmp_path / shipped.name
    for change in ({"multiprocessors": 16}, {"memory_bytes": 10 * 2**30}, {"card": f"{setup.card} PCIe"}):
        assert folder_for(replace(setup, **change), tmp_path).parent.name != shipped.card


@pytest.mark.parametrize("card", ["../..", "Local", "a/b", "*", ""])
def test_an_odd_card_name_makes_an_ordinary_folder(toy, card):
    root = toy.parents[1]
    folder = folder_for(replace(read_manifest(toy).setup, card=card), root)
    assert folder.resolve().parents[1] == root.resolve()
    assert folder.parent.name != "local"
