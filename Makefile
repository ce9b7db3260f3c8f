PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint clean

demo: .venv/.installed
	$(BIN)/graphkernel demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

quick: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

lint: .venv/.installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

clean:
	rm -rf .venv node_modules build dist demo.png

node_modules: package.json
	npm install --silent
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --prefer-binary --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --prefer-binary --editable '.[dev]'
	@touch $@ .venv/.installed
