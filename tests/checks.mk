# The checks; docs/internals/testing.md describes them.

JOBS ?= $(shell nproc 2>/dev/null || echo 2)
PYTHON ?= python3
GENERATED_COUNT ?= 200
ONE_IN ?= 1
SEED ?= $(shell date +%s)
COUNT ?= 5000

.PHONY: test unit test-command test-lang test-generated test-drivers fuzz sanitize lint format \
        lint-format lint-tidy lint-warnings lint-includes

test: unit test-command test-lang test-generated

# Unit tests

UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
UNIT_FLAGS = $(COMPILER_FLAGS) $(shell pkg-config --cflags criterion 2>/dev/null)

$(BUILD)/tests/%.o: tests/%.c | $(BUILD)/generated/parser.c
	@mkdir -p $(@D)
	$(CC) $(UNIT_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/unit: $(UNIT_OBJECTS) $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	    $(shell pkg-config --libs criterion) $(COMPILER_LIBS)

# Criterion prints a leak report but lets the test pass, so the log is searched for one.
unit: $(BUILD)/unit
	@GPUC_VALIDATE=1 $< --jobs $(JOBS) $(UNIT_ARGS) >$<.log 2>&1; status=$$?; cat $<.log; \
	    [ $$status = 0 ] && ! grep -q 'Sanitizer' $<.log

# Tests of the built program

test-command: $(BUILD)/gpuc
	$(PYTHON) tests/command.py $<

test-lang: $(BUILD)/gpuc
	$(PYTHON) tests/lang/run.py $< --jobs $(JOBS) --one-in $(ONE_IN) $(CASES)

test-generated: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --jobs $(JOBS) --count $(GENERATED_COUNT)

fuzz: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --jobs $(JOBS) --seed $(SEED) --count $(COUNT)

test-drivers: $(BUILD)/gpuc
	@sh tests/drivers.sh $(PYTHON) tests/lang/run.py $< --jobs $(JOBS) --only vulkan $(CASES)

# Sanitizers

SANITIZER_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
                   -fsanitize=address,undefined,float-cast-overflow

# A share of the tests, since all of them would take longer than the rest of CI.
SANITIZED ?= unit test-command test-lang test-generated test-chains test-data test-frames \
             test-launches test-export test-mistakes test-kept-cases \
             ONE_IN=4 GENERATED_COUNT=15 CHAIN_COUNT=10

sanitize:
	$(MAKE) -j$(JOBS) --output-sync --no-print-directory \
	    BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZER_FLAGS)' $(SANITIZED)

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(BUILD)/gpuc $(BUILD)/unit: $(BUILD)/tests/sanitizers.o
endif

# Lint

C_FILES := $(wildcard compiler/*/*.[ch] compiler/target/*/*.[ch] runtime/*/*.[ch] tests/*.[ch] \
                      tests/*/*.[ch])
LINTED ?= $(filter %.c,$(C_FILES))
# How far the analyser follows one function. At clang's own 225000, it alone takes half of CI's time.
ANALYZER_NODES ?= 10000

lint: lint-format lint-includes lint-warnings lint-tidy

format:
	clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@$(PYTHON) tests/includes.py

lint-warnings: $(BUILD)/generated/parser.c
	@echo $(LINTED) | xargs -n 8 -P $(JOBS) $(CC) $(UNIT_FLAGS) $(WARNINGS) -Werror -fsyntax-only

lint-tidy: $(BUILD)/generated/parser.c
	@printf '%s\n' $(LINTED) | xargs -P $(JOBS) -I FILE \
	    clang-tidy --quiet FILE -- $(UNIT_FLAGS) $(WARNINGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
