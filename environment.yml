# conda env create -f environment.yml && conda activate fftatlas && make book VENV="$CONDA_PREFIX"
name: fftatlas
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - pip
  - make
  # From pip, since conda-forge's pandas, pyarrow, SciPy and CuPy trail this Python. For a GPU: .[dev,cuda13]
  - pip:
      - --editable .[dev]
