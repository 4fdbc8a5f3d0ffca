# Programs with mistakes in them, and programs at the compiler's limits.

.PHONY: test-mistakes

test: test-mistakes

test-mistakes: $(BUILD)/gpuc
	$(PYTHON) tests/mistakes.py $<
