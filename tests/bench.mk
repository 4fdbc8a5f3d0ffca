# `make bench`; docs/performance.md describes it. BENCH_ARGS names the cases to run.

BENCH := $(BUILD)/bench
BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/*.c))
BENCH_SHADERS := $(patsubst tests/bench/programs/%.comp,$(BENCH)/%.spv,\
                            $(wildcard tests/bench/programs/*.comp))

.PHONY: bench

bench: $(BUILD)/gpuc $(BENCH)/bench $(BENCH)/host_loop $(BENCH_SHADERS)
	@$(BENCH)/bench $(BUILD)/gpuc tests/bench/programs $(BENCH) $(BENCH_ARGS)

$(BENCH)/bench: $(BENCH_OBJECTS) $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS) -lvulkan

$(BENCH)/host_loop: tests/bench/programs/host_loop.c
	@mkdir -p $(@D)
	gcc -O2 -o $@ $<

$(BENCH)/%.spv: tests/bench/programs/%.comp
	@mkdir -p $(@D)
	glslangValidator --quiet -V -o $@ $<
