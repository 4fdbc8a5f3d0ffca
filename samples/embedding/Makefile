# Builds the four hosts of vectors.mi against an installed gpuc. `make run` runs them.

GPUC ?= gpuc
CFLAGS ?= -O2 -Wall -Wextra
LIBGPUC = $(shell pkg-config --cflags --libs gpuc) -lm
VULKAN = $(shell pkg-config --cflags --libs vulkan)
HOSTS := out/load_folder out/call_functions out/own_engine out/plain_vulkan

.PHONY: all run

all: $(HOSTS) out/kernels/manifest.json

run: all
	out/load_folder out/kernels
	out/call_functions
	out/own_engine
	out/plain_vulkan out/kernels

out/kernels/manifest.json: vectors.mi
	$(GPUC) emit $< -o out/kernels --depfile out/kernels.d

out/vectors.c: vectors.mi
	$(GPUC) emit $< --to c -o out --depfile out/vectors.d

out/load_folder: load_folder.c | out/kernels/manifest.json
	$(CC) $(CFLAGS) -o $@ $^ $(LIBGPUC)

out/call_functions: call_functions.c out/vectors.c
	$(CC) $(CFLAGS) -Iout -o $@ $^ $(LIBGPUC)

out/own_engine: own_engine.c engine.c out/vectors.c
	$(CC) $(CFLAGS) -Iout -o $@ $^ $(LIBGPUC) $(VULKAN)

out/plain_vulkan: plain_vulkan.c engine.c | out/kernels/manifest.json
	$(CC) $(CFLAGS) -o $@ $^ $(shell pkg-config --cflags --libs jansson) $(VULKAN)

-include out/*.d
