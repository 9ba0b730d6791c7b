# Needs only Python 3.15+ and make. To work in an environment of your own: make test VENV="$CONDA_PREFIX"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.fftatlas-installed

.PHONY: book test setup hip-double vkfft lint format-check types layers unit doctest notebooks html test-gpu sanitize clean
.NOTPARALLEL:

book: html
	$(BIN)/fftatlas advise 600x701x701 --dtype complex128 --axes 1,2 --equal 1,2 --on h200
	@echo; echo "The guide is in _build/html/index.html"

test: lint format-check types layers html doctest notebooks unit

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and \
		"fftatlas needs Python 3.15 or newer; name one, as in: make PYTHON=python3.15")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@

lint: setup
	$(BIN)/ruff check

format-check: setup
	$(BIN)/ruff format --check

types: setup
	$(BIN)/mypy
	$(BIN)/mypy book/guide

layers: setup
	$(BIN)/lint-imports

# rocFFT's real planner with no card. It needs Debian on x86-64; elsewhere, the tests that use it skip.
hip-double:
	$(MAKE) --silent -C tools/hip_double

# pyvkfft's OpenCL backend, built from source. It needs g++, OpenCL's headers and a driver; without it, its tests skip.
vkfft: setup
	VKFFT_BACKEND=opencl $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[vkfft]"

unit: setup
	$(BIN)/pytest tests

doctest: setup
	$(BIN)/pytest --doctest-modules analysis/fftatlas --ignore analysis/fftatlas/gpu

# With no card in sight, the notebooks survey scipy.fft instead.
notebooks: setup
	CUDA_VISIBLE_DEVICES= $(BIN)/pytest --nbval --nbval-current-env notebooks

# --all, because Sphinx cannot see that a page depends on data/ and on the package.
html: setup
	$(BIN)/jupyter-book build book --config _config.yml --path-output . --all --warningiserror --keep-going --quiet

test-gpu: setup
	@$(BIN)/python -c 'import cupy; cupy.cuda.runtime.getDeviceCount()' 2>/dev/null || \
		{ echo 'This needs an NVIDIA card and CuPy: $(BIN)/pip install -e ".[cuda13]" (or cuda12)'; exit 1; }
	$(BIN)/pytest -m gpu

# With backtraces on, the sanitizer keeps Python objects alive, and so hides the frees under test.
sanitize: setup
	compute-sanitizer --show-backtrace=no --error-exitcode 1 $(BIN)/python -m pytest tests/test_gpu_sharing.py

clean:
	rm -rf _build dist tools/hip_double/build
