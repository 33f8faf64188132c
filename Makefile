PYTHON ?= python3
# The tests start hundreds of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-unit check docs bench test-lowest check-platforms

run: .venv/ready
	@.venv/bin/mistakebound tournament

test: .venv/ready-to-test
	.venv/bin/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-unit: .venv/ready-to-test
	.venv/bin/pytest -q -n auto --maxprocesses 4 --dist worksteal tests/unit

docs: .venv/ready-to-test
	.venv/bin/python docs/generate_api.py
	.venv/bin/python -c 'import json, mistakebound.protocol.messages as m; \
	  print(json.dumps(m.schema(), indent=1))' > docs/protocol.schema.json

check: .venv/ready-to-test
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

UV = .venv/uv/bin/uv
LOWEST = .venv/lowest
TESTS ?= tests

# Runs TESTS with each direct dependency at its lower bound in pyproject.toml.
test-lowest: $(UV)
	$(UV) venv -q --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip install -q --python $(LOWEST) --resolution lowest-direct -e '.[cluster,river]'
	$(UV) pip freeze -q --python $(LOWEST) --exclude-editable > $(LOWEST)/constraints.txt
	$(UV) pip install -q --python $(LOWEST) -c $(LOWEST)/constraints.txt -e '.[dev]'
	$(LOWEST)/bin/pytest -q $(TESTS)

PYTHON_VERSIONS ?= 3.11 3.12 3.13 3.14 3.15
PLATFORMS ?= x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin \
	aarch64-apple-darwin x86_64-pc-windows-msvc

# Checks that constraints.txt resolves to wheels on each platform that the README names.
check-platforms: $(UV)
	@for version in $(PYTHON_VERSIONS); do for platform in $(PLATFORMS); do \
	  echo "Python $$version on $$platform"; \
	  $(UV) pip compile -q pyproject.toml --all-extras -c constraints.txt --only-binary :all: \
	    --python-version $$version --python-platform $$platform > /dev/null || exit; \
	done; done

$(UV):
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install -q uv

BENCH ?= paths rounds tournaments regret forecasts search pages course littlestone faults

# The benchmarks start servers and bots as the tests do.
bench: .peers/ready
	for name in $(BENCH); do PYTHONPATH=tests .peers/bin/python benchmarks/$$name.py || exit; done

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -c constraints.txt -e .
	@touch $@

.venv/ready-to-test: .venv/ready
	.venv/bin/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@

# The peers get an environment of their own, so that the product never depends on them.
.peers/ready: pyproject.toml constraints.txt benchmarks/peers.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install -q -c constraints.txt -e '.[dev]' -r benchmarks/peers.txt
	.peers/bin/pip install -q --no-deps kaggle-environments==1.33.3 axelrod==4.14.0
	@touch $@
