# `make bench`; docs/performance.md describes it. BENCH_ARGS names the cases to run.

BENCH := $(BUILD)/bench
BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/*.c))
BENCH_SHADERS := $(patsubst tests/bench/programs/%.comp,$(BENCH)/%.spv,\
                            $(wildcard tests/bench/programs/*.comp))

.PHONY: bench bench-build

bench: bench-build
	@$(BENCH)/bench $(BUILD)/gpuc tests/bench/programs $(BENCH) $(BENCH_ARGS)

# What this builds can be carried to a machine that has no compilers.
bench-build: $(BUILD)/gpuc $(BENCH)/bench $(BENCH)/host_loop $(BENCH_SHADERS)

$(BENCH)/bench: $(BENCH_OBJECTS) $(BENCH)/openmp.o $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell gcc -print-file-name=libgomp.a) \
	    $(COMPILER_LIBS) -lvulkan

$(BENCH)/openmp.o: tests/bench/programs/openmp.c tests/bench/programs/openmp.h
	@mkdir -p $(@D)
	gcc -O3 -march=native -fopenmp -fno-math-errno $(WARNINGS) -c -o $@ $<

$(BENCH)/host_loop: tests/bench/programs/host_loop.c
	@mkdir -p $(@D)
	gcc -O2 -o $@ $<

$(BENCH)/%.spv: tests/bench/programs/%.comp $(wildcard tests/bench/programs/*.glsl)
	@mkdir -p $(@D)
	glslangValidator --quiet --target-env vulkan1.1 -o $@ $<
