# Coverage-guided fuzzing; docs/internals/testing.md describes it. Each tests/libfuzzer/NAME.c is a target,
# with its kept cases in the folder NAME and, if it has one, its dictionary in NAME.dict.

FUZZ_TARGETS := $(filter-out replay,$(basename $(notdir $(wildcard tests/libfuzzer/*.c))))
FUZZ_BUILD := $(BUILD)/libfuzzer
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_FLAGS = $(SANITIZER_FLAGS) -fsanitize=fuzzer-no-link

# More folders to start from.
SEEDS_front_end := samples tests/lang

.PHONY: test-kept-cases $(FUZZ_TARGETS:%=replay-%) $(FUZZ_TARGETS:%=libfuzzer-%)

test: test-kept-cases

test-kept-cases: $(FUZZ_TARGETS:%=replay-%)

$(FUZZ_TARGETS:%=replay-%): replay-%: $(BUILD)/replay/%
	@$< $(wildcard tests/libfuzzer/$*/*)

# The stack is as large as the one that gpuc gives itself.
$(FUZZ_TARGETS:%=libfuzzer-%): libfuzzer-%:
	$(MAKE) -j$(JOBS) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_FLAGS)' \
	    $(FUZZ_BUILD)/fuzzers/$*
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/found
	ulimit -s 262144; $(FUZZ_BUILD)/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -max_len=4096 \
	    -timeout=30 -artifact_prefix=$(FUZZ_BUILD)/found/$*- \
	    $(addprefix -dict=,$(wildcard tests/libfuzzer/$*.dict)) $(FUZZ_ARGS) \
	    $(FUZZ_BUILD)/corpus/$* tests/libfuzzer/$* $(SEEDS_$*)

FUZZED_LIBRARIES := $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a

$(FUZZ_TARGETS:%=$(BUILD)/replay/%): $(BUILD)/replay/%: $(BUILD)/tests/libfuzzer/%.o \
                                     $(BUILD)/tests/libfuzzer/replay.o $(FUZZED_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS)

$(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/tests/libfuzzer/%.o \
                                      $(FUZZED_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS)
