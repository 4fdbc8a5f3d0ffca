# Fusion, the time budget, profiles and failures of Vulkan; docs/internals/testing.md describes them.

CHAIN_COUNT ?= 30
FAILING_LOADER := $(BUILD)/failing_loader/libvulkan.so.1
LAUNCH_TESTS = GPUC=$(BUILD)/gpuc FAILING_LOADER=$(FAILING_LOADER) PYTHONPATH=tests/launches \
               LOADER_PATH=$(shell $(CC) -print-file-name=libvulkan.so) $(PYTHON) -B -m unittest

.PHONY: test-launches test-chains test-every-failure fuzz-chains

test: test-launches test-chains

$(FAILING_LOADER): tests/launches/failing_loader.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $< -ldl

test-launches: $(BUILD)/gpuc $(FAILING_LOADER)
	$(LAUNCH_TESTS) fusion watching failures

test-every-failure: $(BUILD)/gpuc $(FAILING_LOADER)
	EVERY_CALL=1 $(LAUNCH_TESTS) failures

test-chains: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --chains --jobs $(JOBS) --count $(CHAIN_COUNT)

fuzz-chains: $(BUILD)/gpuc
	$(PYTHON) tests/fuzz/fuzz.py $< --chains --jobs $(JOBS) --seed $(SEED) --count $(COUNT)
