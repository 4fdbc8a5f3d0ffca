# Parameters and data files, against NumPy and ImageMagick; docs/internals/testing.md describes the tests.

# Debian's NumPy serves the system's Python, which need not be the first on the path.
NUMPY_PYTHON ?= $(shell $(PYTHON) -c 'import numpy' 2>/dev/null && echo $(PYTHON) || \
                        echo /usr/bin/python3)

.PHONY: test-data test-addresses test-some-addresses

test: test-data test-some-addresses

test-data: $(BUILD)/gpuc
	GPUC=$< $(NUMPY_PYTHON) -B -m unittest discover -s tests/data -p '*_test.py' $(DATA_ARGS)

# Any kernel may meet a buffer that it must reach by address.
BY_ADDRESS = GPUC_FORCE_ADDRESSES=1 $(PYTHON) tests/lang/run.py $< --jobs $(JOBS) --only vulkan

test-addresses: $(BUILD)/gpuc
	$(BY_ADDRESS) $(CASES)

test-some-addresses: $(BUILD)/gpuc
	$(BY_ADDRESS) samples/matmul.mi samples/histogram.mi tests/lang/structs/in_buffers.mi
