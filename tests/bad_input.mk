# Programs with mistakes in them, and programs at the compiler's limits.

.PHONY: test-mistakes test-limits

test: test-mistakes test-limits

test-mistakes: $(BUILD)/gpuc
	$(PYTHON) tests/mistakes.py $<

test-limits: $(BUILD)/gpuc
	$(PYTHON) tests/limits.py $<
