# For a CUDA build of PyTorch: make setup TORCH_INDEX=
PYTHON ?= python3
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH ?= torch==2.13.0$(if $(and $(filter %/cpu,$(TORCH_INDEX)),$(filter Linux,$(shell uname -s))),+cpu)
BIN := .venv/bin
# Packages are installed uncompiled. With this set, as in many containers, each start would compile them anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup dev service demo test lint golden sample schemas screenshot airports wheels

# Only what running needs.
setup: .venv/installed

# The same, with the tools for tests and linting.
dev: .venv/installed-dev

# Package metadata cannot ask for PyTorch's CPU build, so it goes in first. On Linux it is asked for by a name
# that PyPI's CUDA build, of several GB, does not answer to. Python compiles only the modules that are used,
# and PyTorch's own test programs are removed, which together saves 350 MB.
.venv/installed: pyproject.toml
	@$(PYTHON) scripts/check_platform.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-cache-dir --no-compile --no-deps --retries 1 $(if $(TORCH_INDEX),--extra-index-url $(TORCH_INDEX)) '$(TORCH)' \
		|| { echo "Could not get $(TORCH) from $(or $(TORCH_INDEX),PyPI). For PyPI's CUDA build: make setup TORCH_INDEX=" >&2; exit 1; }
	$(BIN)/pip install --quiet --no-cache-dir --no-compile --editable .
	rm -rf .venv/lib/python*/site-packages/torch/test .venv/lib/python*/site-packages/torch/bin/test_*
	$(BIN)/python -m advisor.service.warm_up
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# See docs/small-box.md.
service: setup
	sh deploy/install.sh

demo: setup
	$(BIN)/advisor demo

test: dev
	@sh tests/install-servers.sh || echo "The tests that need a missing server or browser will be skipped."
	$(BIN)/pytest -n 4 --dist worksteal

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: dev
	$(BIN)/python -m tests.golden.replays

sample: setup
	$(BIN)/python -m advisor.synthetic.demo_traffic > sample_feeds/synthetic_base_vs_final.avr
	$(BIN)/advisor synth sample_feeds/synthetic_busy_hour.toml --seed 1 --out sample_feeds/synthetic_busy_hour.csv.gz
	$(BIN)/python -m advisor.benchmarks.cuda_inputs

schemas: setup
	for topic in traffic predictions alerts events health; do $(BIN)/advisor schema $$topic > docs/schemas/$$topic.json; done

# docs/airports.md says where to get the files: make airports NASR=airports.json.gz AIRPORTS=... RUNWAYS=...
airports: setup
	$(BIN)/pip install --quiet --editable '.[airports]'
	$(BIN)/python -m scripts.build_airports '$(NASR)' '$(AIRPORTS)' '$(RUNWAYS)'

screenshot: dev
	$(BIN)/python scripts/screenshot.py

wheels: setup
	$(BIN)/python scripts/check_wheels.py
