# `grad` against central differences; docs/testing.md describes it.

.PHONY: test-derivatives fuzz-derivatives

test: test-derivatives

test-derivatives: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/derivatives.py $< --jobs $(JOBS)

fuzz-derivatives: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/derivatives.py $< --jobs $(JOBS) --seed $(SEED) --count $(COUNT)
