# Exported C, libgpuc as others use it, and installing; docs/internals/testing.md describes the tests.

EXPORT_TOOLS = GPUC=$(BUILD)/gpuc CC='$(CC)' CXX='$(CXX)' \
               CFLAGS='$(filter -fsanitize% -fno-sanitize%,$(CFLAGS))'
EXPORT_TESTS = $(EXPORT_TOOLS) $(PYTHON) -B -m unittest discover -s tests/export -p '*_test.py'
THROUGH_C = $(EXPORT_TOOLS) $(PYTHON) tests/lang/run.py $(BUILD)/gpuc --jobs $(JOBS) --via c

.PHONY: test-export test-c-sample test-c fuzz-c test-packages lint-format-hosts

test: test-export test-c-sample

test-export: all
	$(EXPORT_TESTS) $(EXPORT_ARGS)

test-c-sample: all
	$(THROUGH_C) --one-in 20

test-c: all
	$(THROUGH_C) $(CASES)

fuzz-c: all
	$(EXPORT_TOOLS) $(PYTHON) tests/fuzz/fuzz.py $(BUILD)/gpuc --jobs $(JOBS) --as-c \
	    --seed $(SEED) --count $(COUNT)

test-packages: all
	FROM_SOURCE=1 $(EXPORT_TESTS) -k Packages

# These include generated headers, so their tests compile them, with warnings as errors.
lint-format: lint-format-hosts

lint-format-hosts:
	@clang-format --dry-run --Werror $(wildcard samples/embedding/*.[ch] tests/export/programs/*.[ch]*)
