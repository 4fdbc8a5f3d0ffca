# `grad` against central differences; docs/internals/testing.md describes it.

.PHONY: test-derivatives fuzz-derivatives

test: test-derivatives

# A software driver takes seconds to compile a kernel with a tape, so Vulkan gets few functions.
test-derivatives: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/derivatives.py $< --jobs $(JOBS) --count 64 --only reference
	$(PYTHON) tests/fuzz/derivatives.py $< --jobs $(JOBS) --count 4 --seed 8 --only vulkan

fuzz-derivatives: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/derivatives.py $< --jobs $(JOBS) --seed $(SEED) --count $(COUNT)

# The C that the benchmark's `monte_carlo` is set against. Fast math lets gcc call vector functions.

$(BENCH)/bench: $(BENCH)/asian.o

$(BENCH)/asian.o: tests/bench/programs/asian.c tests/bench/programs/asian.h
	@mkdir -p $(@D)
	gcc -O3 -march=native -fopenmp -ffast-math $(WARNINGS) -c -o $@ $<
