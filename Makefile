PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint wheel build

demo: build
	$(BIN)/alphaembed demo

test: build $(VENV)/dev-tools
	cargo test --release
	$(BIN)/pytest -q

lint: build $(VENV)/dev-tools
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --all-targets --all-features -- -D warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: $(BIN)/maturin
	rm -rf dist
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist

build: $(BIN)/maturin
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --quiet

$(BIN)/maturin:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet maturin

$(VENV)/dev-tools: requirements-dev.txt | $(BIN)/maturin
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
