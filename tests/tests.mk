# The tests, the lint and the benchmark. docs/internals/testing.md describes every target.

JOBS ?= $(shell nproc 2>/dev/null || echo 2)
PYTHON ?= python3
# Debian's NumPy serves the system's Python, which need not be the first on the path.
NUMPY_PYTHON ?= $(shell $(PYTHON) -c 'import pandas, scipy' 2>/dev/null && echo $(PYTHON) || \
                        echo /usr/bin/python3)

GPUC := $(BUILD)/gpuc
# `auto` would take the CPU device on a machine without a card, and so run no SPIR-V.
export GPUC_DEVICE ?= vulkan
ARCHIVES := $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a
TEST_FLAGS = $(COMPILER_FLAGS) -Icompiler/driver $(shell pkg-config --cflags criterion 2>/dev/null)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^)
GLSLANG := glslangValidator --quiet --target-env vulkan1.1

# What `make test` runs, and what takes too long for it.
QUICK := unit test-session test-command test-mistakes test-lsp test-limits test-data test-frames test-launches \
         test-lang test-some-addresses test-c-sample test-glsl-sample test-export test-python test-web \
         test-editors test-links test-verdicts test-math test-registers \
         test-generated test-chains test-grids test-rows test-products test-regions \
         test-derivatives test-admitted-loops test-races test-kernels test-kept-cases test-model \
         test-counts test-cpu test-cluster
SLOW := test-every-failure test-addresses test-drivers test-c test-glsl test-packages test-web-all \
        test-proofs test-math-sweep fuzz fuzz-chains fuzz-grids fuzz-rows fuzz-products \
        fuzz-regions fuzz-strides fuzz-tuned fuzz-c fuzz-web fuzz-derivatives fuzz-races \
        fuzz-kernels test-model-all fuzz-model \
        test-cpu-all test-cpu-variants test-cpu-aarch64 fuzz-cpu test-cluster-all
LINTS := lint-format lint-programs lint-includes lint-type-names lint-warnings lint-tidy lint-python

.PHONY: test $(QUICK) $(SLOW) sanitize lint $(LINTS) format format-programs gallery bench bench-build

test: $(QUICK)

$(filter-out unit test-session test-links test-verdicts test-kept-cases,$(QUICK) $(SLOW)) gallery bench-build: $(GPUC)

$(BUILD)/tests/%.o: tests/%.c | $(BUILD)/generated/parser.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Unit tests

$(BUILD)/unit: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c)) $(ARCHIVES)
	$(LINK) $(shell pkg-config --libs criterion) $(COMPILER_LIBS)

# The runtime's tests have kernels in GLSL, so that they do not depend on the compiler.
$(BUILD)/tests/unit/rig.o lint-warnings lint-tidy: \
    $(patsubst tests/unit/kernels/%.comp,$(BUILD)/generated/%_kernel.h, \
               $(wildcard tests/unit/kernels/*.comp))

$(BUILD)/generated/%_kernel.h: tests/unit/kernels/%.comp tests/unit/kernels/abi.glsl
	@mkdir -p $(@D)
	$(GLSLANG) --vn $*_code -o $@ $<

$(BUILD)/locales/tr_TR.ISO-8859-9:
	@mkdir -p $(@D)
	localedef -i tr_TR -f ISO-8859-9 $@

# Criterion succeeds after a leak report, and when no test ran, so its log is searched for both.
RUN_CRITERION = GPUC_VALIDATE=1 LOCPATH=$(abspath $(BUILD)/locales) \
                $< --jobs $(JOBS) $(UNIT_ARGS) >$<.log 2>&1; status=$$?; cat $<.log; \
                [ $$status = 0 ] && ! grep -q 'Sanitizer' $<.log && grep -q 'Passing: [1-9]' $<.log

unit: $(BUILD)/unit $(BUILD)/locales/tr_TR.ISO-8859-9
	@$(RUN_CRITERION)

# The compiler as a library, through its header and its archive alone

SESSION := $(BUILD)/session

# The library's calls of these go to tests/session/watched.c, which counts them and can fail them.
$(SESSION)/watched.a: $(SESSION_LIBRARY)
	@mkdir -p $(@D)
	$(OBJCOPY) $(foreach name,malloc calloc realloc sigaction, \
	    --redefine-sym $(name)=watched_$(name)) $< $@

$(SESSION)/tests: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/session/*.c)) $(SESSION)/watched.a
	$(LINK) $(shell pkg-config --libs criterion) $(COMPILER_LIBS)

$(SESSION)/example: docs/internals/session.md $(SESSION_LIBRARY)
	@mkdir -p $(@D)
	sed -n '/^```c$$/,/^```$$/{/^```/!p;}' $< >$@.c
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Icompiler/driver -Iruntime/include -c -o $@.o $@.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $@.o $(filter %.o %.a,$^) $(COMPILER_LIBS)

# Without its per-thread cache, malloc counts live bytes exactly.
test-session: $(SESSION)/tests $(SESSION)/example $(BUILD)/locales/tr_TR.ISO-8859-9
	@nm -g --defined-only --format=just-symbols $(SESSION_LIBRARY) >$(SESSION)/symbols
	@grep -qx gpuc_session_create $(SESSION)/symbols && ! grep -v '^gpuc_' $(SESSION)/symbols
	@output=$$($(SESSION)/example) && [ "$$(echo $$output)" = "60 600" ]
	@GLIBC_TUNABLES=glibc.malloc.tcache_count=0 $(RUN_CRITERION)

# The command, its files and its window

test-command test-mistakes test-limits: test-%:
	$(PYTHON) tests/$*.py $(GPUC)

test-lsp:
	GPUC=$(GPUC) $(PYTHON) -B tests/suite.py discover -s tests/lsp -p '*_test.py' $(LSP_ARGS)

test-data:
	GPUC=$(GPUC) $(NUMPY_PYTHON) -B tests/suite.py discover -s tests/data -p '*_test.py' $(DATA_ARGS)

test-frames:
	$(NUMPY_PYTHON) tests/frames.py $(GPUC)

# Highlighting, Vim and the shells

test-editors:
	GPUC=$(GPUC) NODE_PATH=$(abspath $(VSCODE))/node_modules \
	    $(PYTHON) -B tests/suite.py discover -s tests/editors -p '*_test.py' $(EDITOR_ARGS)

# The manual's links, and the test runners themselves

test-links:
	$(PYTHON) tests/links.py

test-verdicts:
	$(PYTHON) tests/verdicts.py

# Launches: fusion, the time budget, profiles, failures of Vulkan and other subgroups

FAILING_LOADER := $(BUILD)/failing_loader/libvulkan.so.1
SUBGROUP_LOADER := $(BUILD)/subgroup_loader/libvulkan.so.1
CACHING_LOADER := $(BUILD)/caching_loader/libvulkan.so.1
TIMING_LOADER := $(BUILD)/timing_loader/libvulkan.so.1
NAMING_LOADER := $(BUILD)/naming_loader/libvulkan.so.1
LOADERS := $(FAILING_LOADER) $(SUBGROUP_LOADER) $(CACHING_LOADER) $(TIMING_LOADER)
LAUNCH_TESTS = GPUC=$(GPUC) FAILING_LOADER=$(FAILING_LOADER) SUBGROUP_LOADER=$(SUBGROUP_LOADER) \
               CACHING_LOADER=$(CACHING_LOADER) TIMING_LOADER=$(TIMING_LOADER) PYTHONPATH=tests/launches \
               LOADER_PATH=$(shell $(CC) -print-file-name=libvulkan.so) $(PYTHON) -B tests/suite.py

$(LOADERS) $(NAMING_LOADER): $(BUILD)/%/libvulkan.so.1: tests/launches/%.c tests/launches/interception.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $< -ldl

test-launches: $(LOADERS)
	$(C_TOOLS) $(LAUNCH_TESTS) fusion watching failures subgroups temporaries methods caching futures tuning

test-every-failure: $(FAILING_LOADER)
	EVERY_CALL=1 $(LAUNCH_TESTS) failures

# The math functions, against a wider type

INEXACT_LOADER := $(BUILD)/inexact_loader/libvulkan.so.1
MEASURE_MATH = $(NUMPY_PYTHON) -B tests/math/accuracy.py $(GPUC)
ON_INEXACT_DRIVER = LD_LIBRARY_PATH=$(abspath $(dir $(INEXACT_LOADER))) \
                    LOADER_PATH=$(shell $(CC) -print-file-name=libvulkan.so)
SWEEP = --count 1000000 --seed $(SEED) --verbose

$(INEXACT_LOADER): tests/math/inexact_loader.c tests/launches/interception.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $< -ldl

test-math: $(INEXACT_LOADER)
	$(MEASURE_MATH)
	$(ON_INEXACT_DRIVER) SKEW=1 $(MEASURE_MATH) --inexact-driver --seed 2

test-math-sweep: $(INEXACT_LOADER)
	sh tests/drivers.sh $(MEASURE_MATH) $(SWEEP)
	$(ON_INEXACT_DRIVER) SKEW=1 $(MEASURE_MATH) --inexact-driver $(SWEEP)
	$(ON_INEXACT_DRIVER) SKEW=-1 $(MEASURE_MATH) --inexact-driver $(SWEEP)
	$(MEASURE_MATH) --fast-math $(SWEEP)
	$(MEASURE_MATH) --web $(SWEEP) --count 100000

# Registers and spills, from AMD's compiler

$(BUILD)/pipeline_statistics: $(BUILD)/tests/registers/pipeline_statistics.o
	$(LINK) -lvulkan

test-registers: $(BUILD)/pipeline_statistics
	$(PYTHON) -B tests/registers/spills.py $(GPUC) $< --jobs $(JOBS) $(REGISTER_ARGS)

# Language tests

ONE_IN ?= 1
RUN_CASES = $(PYTHON) tests/lang/run.py $(GPUC) --jobs $(JOBS)

test-lang:
	$(RUN_CASES) --one-in $(ONE_IN) $(CASES)

test-drivers:
	@sh tests/drivers.sh $(RUN_CASES) --only vulkan $(CASES)

# Any kernel may meet a buffer that it must reach by address.
test-some-addresses: override CASES := samples/matmul.mi samples/histogram.mi \
                                       tests/lang/structs/in_buffers.mi
test-some-addresses test-addresses:
	GPUC_FORCE_ADDRESSES=1 $(RUN_CASES) --only vulkan $(CASES)

# Exported C, libgpuc as others use it, and installing

C_TOOLS = GPUC=$(GPUC) CC='$(CC)' CXX='$(CXX)' \
          CFLAGS='$(filter -fsanitize% -fno-sanitize%,$(CFLAGS))'
EXPORT_TESTS = $(C_TOOLS) $(PYTHON) -B tests/suite.py discover -s tests/export -p '*_test.py'

test-export test-packages test-c-sample test-c test-glsl-sample test-glsl test-launches fuzz-c: all

test-export:
	$(EXPORT_TESTS) $(EXPORT_ARGS)

test-packages:
	FROM_SOURCE=1 WHEEL_PYTHON=$(WHEEL_PYTHON) $(EXPORT_TESTS) -k Packages

test-c-sample:
	$(C_TOOLS) $(RUN_CASES) --via c --one-in 20

test-c:
	$(C_TOOLS) $(RUN_CASES) --via c $(CASES)

test-glsl-sample: override CASES := tests/lang/structs/padded_elements.mi \
                                    tests/lang/atomics/operations.mi samples/matmul_tiled.mi
test-glsl-sample test-glsl:
	$(C_TOOLS) $(RUN_CASES) --via glsl $(CASES)

# WGSL and web pages, in headless Chromium

WEB_COUNT ?= 100
# The folders that are left out have millions of elements, which the software adapter is slow at.
WEB_SAMPLED := $(filter-out $(addprefix tests/lang/,arrays/ foreign/ random/ tuning/), \
                            $(wildcard tests/lang/*/))
RUN_IN_BROWSER = $(PYTHON) tests/lang/run.py $(GPUC) --via web
HAS_CHROMIUM = $(shell cd tests/web && \
                       $(PYTHON) -c 'import browser; print(browser.find_chromium() or "")')

# `make setup` leaves Chromium out, so `make test` must do without it. A run of cases that are all
# skipped would fail.
test-web:
	$(PYTHON) tests/web/pages.py $(GPUC)
	$(if $(HAS_CHROMIUM),GPUC=$(GPUC) PYTHONPATH=tests/data \
	    $(NUMPY_PYTHON) -B tests/suite.py discover -s tests/web -p '*_test.py')
	rm -rf $(BUILD)/test-web
	$(PYTHON) tests/web/generated.py $(BUILD)/test-web --scheduled --count 5
	$(if $(HAS_CHROMIUM),$(RUN_IN_BROWSER) tests/lang/foreign $(BUILD)/test-web && \
	    $(RUN_IN_BROWSER) --one-in 8 $(WEB_SAMPLED), \
	    @echo "SKIP the language tests in a browser: no Chromium was found")

test-web-all:
	$(RUN_IN_BROWSER) $(CASES)

fuzz-web:
	rm -rf $(BUILD)/fuzz-web
	$(PYTHON) tests/web/generated.py $(BUILD)/fuzz-web --seed $(SEED) --count $(WEB_COUNT)
	$(RUN_IN_BROWSER) $(BUILD)/fuzz-web

# Generated programs. A test-* target takes the first few seeds, and a fuzz-* target new ones.

GENERATED_COUNT ?= 200
CHAIN_COUNT ?= 30
GRID_COUNT ?= 15
ROW_COUNT ?= 15
PRODUCT_COUNT ?= 15
REGION_COUNT ?= 10
LOOPS ?= 100000
SEED ?= $(shell date +%s)
COUNT ?= 5000
NEW_SEEDS = --seed $(SEED) --count $(COUNT)
generate = $(PYTHON) tests/fuzz/$(1).py $(GPUC) --jobs $(JOBS)

test-generated:
	$(call generate,fuzz) --count $(GENERATED_COUNT)

test-chains:
	$(call generate,fuzz) --chains --count $(CHAIN_COUNT)

test-regions:
	$(call generate,fuzz) --regions --count $(REGION_COUNT)

test-rows:
	$(call generate,fuzz) --rows --count $(ROW_COUNT)

test-products:
	$(call generate,fuzz) --products --count $(PRODUCT_COUNT)

test-grids:
	$(call generate,fuzz) --grids --count $(GRID_COUNT)

# A software driver takes seconds to compile a kernel with a tape, so Vulkan gets few functions.
test-derivatives:
	$(call generate,derivatives) --count 64 --only reference
	$(call generate,derivatives) --count 4 --seed 8 --only vulkan

test-admitted-loops:
	$(call generate,proofs)
	$(call generate,proofs) --lattices --count 24

test-races:
	$(call generate,races)

test-kernels:
	$(call generate,kernels)

fuzz-races fuzz-kernels: fuzz-%:
	$(call generate,$*) $(NEW_SEEDS)

test-proofs: $(BUILD)/unit
	GPUC_LOOPS=$(LOOPS) $< --jobs $(JOBS) --verbose --filter 'brute_force/*' >$<.log 2>&1; \
	    status=$$?; grep -v -e SKIP -e Running $<.log; exit $$status
	$(call generate,proofs) --count $$(($(LOOPS) / 10))

fuzz:
	$(call generate,fuzz) $(NEW_SEEDS)

fuzz-chains fuzz-grids fuzz-rows fuzz-products fuzz-regions fuzz-strides fuzz-tuned: fuzz-%:
	$(call generate,fuzz) --$* $(NEW_SEEDS)

fuzz-c:
	$(C_TOOLS) $(call generate,fuzz) --as-c $(NEW_SEEDS)

fuzz-derivatives:
	$(call generate,derivatives) $(NEW_SEEDS)

# The model device

MODEL_COUNT ?= 1000
on_model = $(call generate,$(1)) --model

test-model:
	$(LAUNCH_TESTS) model
	$(RUN_CASES) --only model --one-in 24 tests/lang
	$(call on_model,fuzz) --count 20
	$(call on_model,fuzz) --grids --count 10
	$(call on_model,fuzz) --rows --count 10
	$(call on_model,fuzz) --products --count 10
	$(call on_model,races) --count 20

EVERYDAY := tests/bench/everyday

test-counts:
	$(PYTHON) -B $(EVERYDAY)/counts.py $(GPUC) $(COUNTS_ARGS)

test-model-all:
	$(RUN_CASES) --only model $(CASES)

fuzz-model:
	for kind in --tuned --grids --rows --products --chains --regions; do \
	    $(call on_model,fuzz) $$kind --seed $(SEED) --count $(MODEL_COUNT) || exit; \
	done
	$(call on_model,races) --seed $(SEED) --count $(MODEL_COUNT)
	$(call generate,derivatives) --only model --seed $(SEED) --count $(MODEL_COUNT)

# The CPU device. Compiling C is slow, so `make test` takes a small share.

CPU_COUNT ?= 500
on_cpu = $(call generate,fuzz) --cpu

test-cpu:
	$(LAUNCH_TESTS) cpu cpu_methods cpu_memory
	$(RUN_CASES) --only cpu tests/lang/cpu
	$(RUN_CASES) --only cpu --one-in 24 tests/lang
	$(on_cpu) --count 5
	$(on_cpu) --rows --count 5
	$(on_cpu) --products --count 5
	$(on_cpu) --strides --count 5
	$(call generate,kernels) --cpu --count 4

test-cpu-all:
	$(RUN_CASES) --only cpu $(CASES)
	GPUC_DEVICE=cpu $(MEASURE_MATH)

test-cpu-variants:
	sh tests/cpu/variants.sh $(RUN_CASES) --only cpu --one-in $(ONE_IN) $(CASES)
	GPUC_DEVICE=cpu sh tests/cpu/variants.sh $(MEASURE_MATH)

test-cpu-aarch64:
	+sh tests/cpu/aarch64.sh $(BUILD)/aarch64 --jobs $(JOBS) tests/lang/cpu tests/lang/math

fuzz-cpu:
	for kind in --tuned --grids --rows --products --chains --regions --strides; do \
	    $(on_cpu) $$kind --seed $(SEED) --count $(CPU_COUNT) || exit; \
	done
	$(call generate,derivatives) --only cpu --seed $(SEED) --count $(CPU_COUNT)
	$(call generate,kernels) --cpu --seed $(SEED) --count $(CPU_COUNT)

# Sanitizers

SANITIZER_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
                   -fsanitize=address,undefined,float-cast-overflow

# A share of the tests, since all of them would take longer than the rest of CI.
SANITIZED ?= unit test-session test-command test-lang test-generated test-chains test-data test-frames \
             test-launches test-export test-mistakes test-lsp test-kept-cases \
             test-model test-cpu ONE_IN=4 GENERATED_COUNT=15 CHAIN_COUNT=10

sanitize:
	$(MAKE) -j$(JOBS) --output-sync --no-print-directory \
	    BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZER_FLAGS)' $(SANITIZED)

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(GPUC) $(BUILD)/unit $(SESSION)/tests $(SESSION)/example: $(BUILD)/tests/sanitizers.o
endif

# libFuzzer. Each tests/libfuzzer/NAME.c is a target, with its kept cases in the folder NAME and,
# if it has one, its dictionary in NAME.dict.

FUZZ_TARGETS := $(filter-out replay,$(basename $(notdir $(wildcard tests/libfuzzer/*.c))))
FUZZ_BUILD := $(BUILD)/libfuzzer
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_FLAGS = $(SANITIZER_FLAGS) -fsanitize=fuzzer-no-link

# More folders to start from.
SEEDS_front_end := samples tests/lang
SEEDS_formatter := $(SEEDS_front_end)

.PHONY: $(FUZZ_TARGETS:%=replay-%) $(FUZZ_TARGETS:%=libfuzzer-%)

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

$(FUZZ_TARGETS:%=$(BUILD)/replay/%): $(BUILD)/replay/%: $(BUILD)/tests/libfuzzer/%.o \
                                     $(BUILD)/tests/libfuzzer/replay.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) $(COMPILER_LIBS)

$(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/tests/libfuzzer/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(COMPILER_LIBS)

# Clusters

on_cluster = $(PYTHON) tests/fuzz/fuzz.py $(GPUC) --cluster
HAS_MPI_OR_SKIPS = $(if $(HAS_MPI),,@echo "SKIP $@: MPI is not installed" ||)

test-cluster: $(MPI_LIBRARY) $(NAMING_LOADER)
	GPUC=$(GPUC) HAS_MPI=$(HAS_MPI) NAMING_LOADER=$(NAMING_LOADER) \
	    LOADER_PATH=$(shell $(CC) -print-file-name=libvulkan.so) \
	    $(PYTHON) -B tests/suite.py discover -s tests/cluster -p '*_test.py' $(CLUSTER_ARGS)
	$(HAS_MPI_OR_SKIPS) $(RUN_CASES) --only cluster --one-in 4 samples
	$(HAS_MPI_OR_SKIPS) $(on_cluster) --grids --count 5

test-cluster-all: $(MPI_LIBRARY)
	$(RUN_CASES) --only cluster $(CASES)
	for kind in --tuned --grids --rows --products --chains --regions --strides; do \
	    $(on_cluster) $$kind --count 100 || exit; \
	done

# The Python package, as a user has it: installed from its wheel, into an environment of its own that
# takes NumPy and IPython from the system.

ENVIRONMENT := $(BUILD)/environment

$(ENVIRONMENT)/installed: $(WHEELS)/built
	rm -rf $(ENVIRONMENT)
	$(WHEEL_PYTHON) -m venv --system-site-packages --without-pip $(ENVIRONMENT)
	$(ENVIRONMENT)/bin/python -m pip install --quiet --no-index --no-compile $(WHEELS)/*.whl
	@touch $@

test-python: $(ENVIRONMENT)/installed
	$(ENVIRONMENT)/bin/python -B tests/suite.py discover -s tests/python -p '*_test.py' $(PYTHON_ARGS)

# Lint

C_FILES := $(wildcard compiler/*/*.[ch] compiler/target/*/*.[ch] runtime/*/*.[ch] \
                      runtime/cluster/mpi/*.c runtime/python/native/*.[ch] tests/*.[ch] tests/*/*.[ch])
LINT_FLAGS = $(TEST_FLAGS) -isystem $(shell $(WHEEL_PYTHON) -c \
                 'import sysconfig; print(sysconfig.get_path("include"))') \
             $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpi 2>/dev/null))
# These include generated headers, so it is their tests that compile them, with warnings as errors.
HOST_FILES := $(wildcard samples/embedding/*.[ch] tests/export/programs/*.[ch]* \
                        $(EVERYDAY)/*.c)
LINTED ?= $(filter %.c,$(C_FILES))
# How far the analyser follows one function. At clang's own 225000, it alone takes half of CI's time.
ANALYZER_NODES ?= 10000

lint: $(LINTS)

format:
	@clang-format -i $(C_FILES) $(HOST_FILES)

format-programs: $(GPUC)
	@$(GPUC) fmt samples stdlib

lint-programs: $(GPUC)
	@$(GPUC) fmt --check samples stdlib || { echo "run make format-programs for these"; exit 1; }

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(HOST_FILES)

lint-includes:
	@$(PYTHON) tests/includes.py

lint-type-names:
	@$(PYTHON) tests/type_names.py

lint-warnings: $(BUILD)/generated/parser.c
	@echo $(LINTED) | xargs -n 8 -P $(JOBS) $(CC) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only

lint-tidy: $(BUILD)/generated/parser.c
	@printf '%s\n' $(LINTED) | xargs -P $(JOBS) -I FILE \
	    clang-tidy --quiet FILE -- $(LINT_FLAGS) $(WARNINGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

PYTHON_FILES = $(shell find * -name '*.py' -not -path 'build/*' -not -path '$(BUILD)/*')
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))

# .flake8 names the older scripts that are exempt.
lint-python:
	@flake8 $(PYTHON_FILES)
	@$(if $(TYPED_FILES),mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_FILES))

# The benchmark, which docs/internals/benchmark.md describes

BENCH := $(BUILD)/bench
BENCH_SOURCES := tests/bench/programs

bench: bench-build $(BENCH)/python/gpuc $(MPI_LIBRARY)
	@$(BENCH)/bench $(GPUC) $(BENCH_SOURCES) $(BENCH) $(BENCH_ARGS)
	@$(PYTHON) -B $(EVERYDAY)/race.py $(GPUC) $(BENCH)/peers $(BENCH_ARGS)
	@GPUC=$(GPUC) $(PYTHON) -B tests/lsp/latency.py $(BENCH_ARGS)
	@$(or $(NUMBA_PYTHON),$(WHEEL_PYTHON)) -B tests/bench/python/race.py $(BENCH)/python $(BENCH_ARGS)
	@$(PYTHON) -B tests/bench/cluster.py $(GPUC) $(BENCH_ARGS)

# Unpacked and not installed, so that it can join the Python that has the peers.
$(BENCH)/python/gpuc: $(WHEELS)/built
	rm -rf $(@D)
	$(WHEEL_PYTHON) -m zipfile -e $(WHEELS)/*.whl $(@D)

# What this builds can be carried to a machine that has no compilers.
bench-build: $(BENCH)/bench $(BENCH)/host_loop $(BENCH)/peers \
             $(patsubst $(BENCH_SOURCES)/%.comp,$(BENCH)/%.spv,$(wildcard $(BENCH_SOURCES)/*.comp))

$(BENCH)/bench: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/*.c)) \
                $(BENCH)/openmp.o $(BENCH)/asian.o $(ARCHIVES)
	$(LINK) $(shell gcc -print-file-name=libgomp.a) $(COMPILER_LIBS) -lvulkan

# The C that gpuc is measured against. Fast math lets gcc call the vector forms of `exp` and `log`.
$(BENCH)/openmp.o: BASELINE_MATH := -fno-math-errno
$(BENCH)/asian.o: BASELINE_MATH := -ffast-math
$(BENCH)/%.o: $(BENCH_SOURCES)/%.c $(BENCH_SOURCES)/%.h
	@mkdir -p $(@D)
	gcc -O3 -march=native -fopenmp $(BASELINE_MATH) $(WARNINGS) -c -o $@ $<

# These two join the race where they are installed.
ISPC ?= $(shell command -v ispc)
ISPC_TARGET ?= $(if $(shell grep -sw avx512bw /proc/cpuinfo),avx512skx-i32x16,host)
BLAS ?= $(shell pkg-config --cflags --libs openblas 2>/dev/null)

$(BENCH)/peers: $(EVERYDAY)/peers.c $(EVERYDAY)/peers.ispc
	@mkdir -p $(@D)
	$(if $(ISPC),$(ISPC) -O3 --pic --opt=fast-math --target=$(ISPC_TARGET) -o $@.o $(word 2,$^))
	gcc -O3 -march=native -ffast-math -fopenmp $(WARNINGS) -Werror -o $@ $< \
	    $(if $(ISPC),-DWITH_ISPC $@.o) $(if $(BLAS),-DWITH_BLAS $(BLAS)) -lm

$(BENCH)/host_loop: $(BENCH_SOURCES)/host_loop.c
	@mkdir -p $(@D)
	gcc -O2 -o $@ $<

$(BENCH)/%.spv: $(BENCH_SOURCES)/%.comp $(wildcard $(BENCH_SOURCES)/*.glsl)
	@mkdir -p $(@D)
	$(GLSLANG) -o $@ $<

# The pictures of docs/frames.md. Two are drawn large and scaled down, which smooths their edges.

gallery:
	$(GPUC) run samples/life.mi --frames 400 --image $(BUILD)/life.png
	$(GPUC) run samples/explorer.mi -D W=1920 -D H=1080 --input docs/gallery/explorer.csv \
	    --image $(BUILD)/explorer.png
	$(GPUC) run samples/raymarch.mi -D W=1920 -D H=1080 --image $(BUILD)/raymarch.png
	$(GPUC) run samples/fluid.mi --frames 200 --image $(BUILD)/fluid.png
	$(GPUC) run samples/rocket.mi --frames 115 --input docs/gallery/rocket.csv \
	    --image $(BUILD)/rocket.png
	convert $(BUILD)/life.png -scale 640x360 -strip +dither -colors 64 docs/gallery/life.png
	for name in explorer raymarch fluid rocket; do \
	    convert $(BUILD)/$$name.png -resize 640x360 -strip -sampling-factor 1x1 -quality 85 \
	        docs/gallery/$$name.jpg || exit; \
	done
