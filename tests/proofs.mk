# The proofs against brute force, at a length that `make test` has no time for.

LOOPS ?= 100000

.PHONY: test-proofs

test-proofs: $(BUILD)/unit
	GPUC_LOOPS=$(LOOPS) $< --jobs $(JOBS) --verbose --filter 'brute_force/*' >$<.log 2>&1; \
	    status=$$?; grep -v -e SKIP -e Running $<.log; exit $$status
