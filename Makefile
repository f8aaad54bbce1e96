PYTHON ?= $(firstword $(shell for p in python3.12 python3.13 python3; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$p; done))
VENV ?= .venv
export TESTBED ?= $(CURDIR)/.testbed
LOWEST ?= .venv-lowest
BIN = $(VENV)/bin

.PHONY: install demo lint test test-slow test-lowest test-deploy

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "dasknet needs Python 3.12 or newer, and none is on PATH." \
		"Install it, or run: make PYTHON=/path/to/python3.12"; exit 1; }
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt \
		--editable '.[anndata,kubernetes,s3,slurm]' --group dev
	$(BIN)/python -m compileall -q dasknet
	touch $@

demo: install
	$(BIN)/dasknet demo --out demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m 'not slow'

test-slow: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m slow

# The same tests with each dependency at the lowest version that pyproject.toml allows. TESTS picks some of them.
test-lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --all-extras \
		--only-binary :all: --no-binary gtfreader pyproject.toml > $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --requirements $(LOWEST)/lowest.txt --editable . --group dev
	$(LOWEST)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(TESTS)

# Needs root on a disposable Debian machine: it installs Slurm, Kubernetes and SeaweedFS, and runs them in namespaces.
test-deploy: install
	tests/deploy/beds/install.sh
	WEED=$(abspath $(TESTBED))/seaweedfs/bin/weed $(BIN)/pytest --verbose --durations 5 tests/deploy/test_*.py
