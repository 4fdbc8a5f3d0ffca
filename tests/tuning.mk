# Checks of the steps that make kernels fast; docs/internals/testing.md describes them.

GRID_COUNT ?= 15

.PHONY: test-grids fuzz-grids fuzz-tuned

test: test-grids

test-grids: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --grids --jobs $(JOBS) --count $(GRID_COUNT)

fuzz-grids: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --grids --jobs $(JOBS) --seed $(SEED) --count $(COUNT)

fuzz-tuned: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --tuned --jobs $(JOBS) --seed $(SEED) --count $(COUNT)
