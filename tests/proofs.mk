# The proofs against brute force and against the reference device; docs/independence.md has more.

LOOPS ?= 100000

.PHONY: test-admitted-loops test-proofs

test: test-admitted-loops

test-admitted-loops: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/proofs.py $< --jobs $(JOBS)

test-proofs: $(BUILD)/unit $(BUILD)/gpuc
	GPUC_LOOPS=$(LOOPS) $< --jobs $(JOBS) --verbose --filter 'brute_force/*' >$<.log 2>&1; \
	    status=$$?; grep -v -e SKIP -e Running $<.log; exit $$status
	$(PYTHON) tests/fuzz/proofs.py $(BUILD)/gpuc --jobs $(JOBS) --count $$(($(LOOPS) / 10))
