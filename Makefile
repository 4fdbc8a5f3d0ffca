# `make` builds build/gpuc, and libgpuc in build/lib. runtime/package/package.mk installs them, and
# tests/tests.mk adds the checks and the benchmark.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

# With -Wswitch-enum, a `default` cannot hide a missing case. A switch that means to leave
# cases out, over another library's enum or in a test, casts to int.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
            -Wswitch-enum
# Contraction would fuse a * b + c, and float arithmetic keeps its written order.
LANGUAGE := -std=c11 -D_POSIX_C_SOURCE=200809L -ffp-contract=off
RUNTIME_FLAGS = $(LANGUAGE) -Iruntime/include -Iruntime -DGPUC_VERSION='"$(VERSION)"'
POSITION_INDEPENDENT := -fPIC -fno-semantic-interposition
COMPILER_FLAGS = $(RUNTIME_FLAGS) -Icompiler -I$(BUILD)/generated \
                 $(shell pkg-config --cflags jansson SPIRV-Tools 2>/dev/null)

RUNTIME_LIBS := -ldl -lm -lpthread
# SPIRV-Tools is C++. Loading libstdc++ would take longer than compiling a small program.
CXX_RUNTIME ?= $(if $(filter /%,$(shell $(CC) -print-file-name=libstdc++.a)),-l:libstdc++.a,-lstdc++)
COMPILER_LIBS = $(shell pkg-config --libs-only-L jansson SPIRV-Tools 2>/dev/null) \
                -ljansson -lSPIRV-Tools $(CXX_RUNTIME) $(RUNTIME_LIBS)

RUNTIME_SOURCES := $(wildcard runtime/*/*.c)
COMPILER_SOURCES := $(wildcard compiler/*/*.c compiler/target/*/*.c)
EMBEDDED := $(wildcard stdlib/*/*.mi docs/diagnostics.md runtime/web/* runtime/cpu/abi.h \
                       compiler/target/cpu/prelude/*.h)
GENERATED := $(addprefix $(BUILD)/generated/,lexer.c parser.c embedded.c)

RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%.c=$(BUILD)/%.o)
MAIN_OBJECT := $(BUILD)/compiler/cli/main.o
COMPILER_OBJECTS := $(filter-out $(MAIN_OBJECT),$(COMPILER_SOURCES:%.c=$(BUILD)/%.o)) \
                    $(GENERATED:.c=.o)

PACKAGES := build-essential pkg-config re2c bison libjansson-dev spirv-headers spirv-tools \
            libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers libcriterion-dev \
            libpng-dev libjpeg-dev liblcms2-dev libcsv-dev libzip-dev python3-pandas python3-scipy \
            libspirv-cross-c-shared-dev imagemagick python3-numpy \
            glslang-tools libsdl2-dev xvfb xdotool ffmpeg python3 clang-format clang-tidy flake8 mypy \
            cmake ninja-build locales neovim vim zsh fish \
            python3-dev python3-pip python3-venv python3-setuptools python3-wheel python3-ipython \
            libopenmpi-dev openmpi-bin

.PHONY: all setup demo clean
.DELETE_ON_ERROR:

all: $(BUILD)/gpuc $(BUILD)/libgpuc.a

# `make -j setup demo` must not build before the packages are there.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

setup:
	@command -v apt-get >/dev/null || \
	    { echo "make setup needs apt-get; README.md names the packages for other systems"; exit 1; }
	@if [ "$$(dpkg-query -W -f='$${db:Status-Status}\n' $(PACKAGES) 2>&1 | sort -u)" != installed ]; then \
	    sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	    $$sudo apt-get update && \
	    $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y $(PACKAGES); \
	fi

demo: $(BUILD)/gpuc
	$(BUILD)/gpuc run samples/mandelbrot.mi --device vulkan
	$(BUILD)/gpuc run samples/mandelbrot.mi --device cpu

clean:
	rm -rf $(BUILD)

$(BUILD)/gpuc: $(MAIN_OBJECT) $(BUILD)/libcompiler.a $(BUILD)/libgpuc.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS)

$(BUILD)/libcompiler.a: $(COMPILER_OBJECTS)
$(BUILD)/libgpuc.a: $(RUNTIME_OBJECTS)
$(BUILD)/libcompiler.a $(BUILD)/libgpuc.a:
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/runtime/%.o: runtime/%.c runtime/package/package.mk
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_FLAGS) $(POSITION_INDEPENDENT) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/compiler/%.o: compiler/%.c | $(BUILD)/generated/parser.c
	@mkdir -p $(@D)
	$(CC) $(COMPILER_FLAGS) $(POSITION_INDEPENDENT) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | $(BUILD)/generated/parser.c
	$(CC) $(COMPILER_FLAGS) $(POSITION_INDEPENDENT) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/lexer.c: grammar/lexer.re
	@mkdir -p $(@D)
	re2c -W --no-generation-date -o $@ $<

$(BUILD)/generated/parser.c: grammar/parser.y
	@mkdir -p $(@D)
	bison -Wall --defines=$(@:.c=.h) -o $@ $<

$(BUILD)/generated/embedded.c: compiler/base/embed.sh $(EMBEDDED)
	@mkdir -p $(@D)
	sh $^ > $@

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/compiler/target/*/*.d)
include runtime/cluster/cluster.mk runtime/package/package.mk runtime/python/python.mk tests/tests.mk
