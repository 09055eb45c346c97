# Everything is installed inside the checkout: .tools holds uv and the JavaScript checkers.
PYTHON := $(shell command -v python3)
PYTHONS := >=3.11,<3.15
UV := .tools/uv/bin/uv
BIN := $(CURDIR)/.venv/bin
NODE_BIN := .tools/node/node_modules/.bin
STATIC := "{explorer,widgets}/**/*.{js,css}"
# Work stealing keeps neighbouring tests, which share traces, in one process until the other is idle.
PYTEST := UV=$(CURDIR)/$(UV) $(BIN)/pytest -n 2 --dist worksteal
export PATH := $(BIN):$(PATH)

.PHONY: lab test test-slow test-all test-programs lint format docs docs-outputs benchmark \
	constraints editor clean

lab: .venv/.lab
	$(BIN)/irlens lab $(LAB_OPTIONS)

test: lint test-programs
	$(PYTEST) -m "not slow" $(PYTEST_OPTIONS)

test-slow: test-programs
	$(PYTEST) -m slow $(PYTEST_OPTIONS)

test-all: lint test-programs
	$(PYTEST) $(PYTEST_OPTIONS)

test-programs: .venv/.dev
	tools/get-test-programs.sh
	$(BIN)/python -m compileall -q explorer widgets

lint: .tools/node/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NODE_BIN)/tsc
	$(NODE_BIN)/prettier --print-width 100 --log-level warn --check $(STATIC)

format: .tools/node/.ready
	$(BIN)/ruff format .
	$(NODE_BIN)/prettier --print-width 100 --log-level warn --write $(STATIC)
	$(BIN)/ruff check --fix .

docs: .venv/.dev
	$(BIN)/mkdocs build --config-file tools/site/mkdocs.yml

docs-outputs: .venv/.dev
	$(BIN)/python tests/docs/examples.py $(PAGES)

benchmark: .venv/.dev
	PYTHONPATH=tests $(BIN)/python benchmarks/$(NAME).py $(ARGS)

constraints: $(UV)
	$(UV) pip compile --quiet --no-header --no-annotate --python-version 3.11 \
		pyproject.toml --group dev -o constraints.txt

editor: .venv/.dev
	tools/editor/build.sh

clean:
	rm -rf .venv .tools site

$(UV):
	$(PYTHON) -m pip install --quiet --target .tools/uv uv==0.13.15

# uv takes the first Python on the path that has an Enzyme wheel, or fetches one. The index says
# that every such wheel is for 3.11, so on the others only pip can be told to install it.
.venv/.lab: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python-preference system --python '$(PYTHONS)' .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv --constraint constraints.txt --editable .
	$(BIN)/python -m pip install --quiet --ignore-requires-python --no-deps \
		--constraint constraints.txt enzyme-ad absl-py
	touch $@

.venv/.dev: .venv/.lab
	$(UV) pip install --quiet --compile-bytecode --python .venv --constraint constraints.txt --group dev
	touch $@

.tools/node/.ready: .venv/.dev
	$(BIN)/npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/node \
		typescript@7.1.2 prettier@3.10.3
	touch $@
