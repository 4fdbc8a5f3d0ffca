# Parameters and data files, against NumPy and ImageMagick; docs/testing.md describes the tests.

# Debian's NumPy serves the system's Python, which need not be the first on the path.
NUMPY_PYTHON ?= $(shell $(PYTHON) -c 'import numpy' 2>/dev/null && echo $(PYTHON) || \
                        echo /usr/bin/python3)

.PHONY: test-data test-addresses

test: test-data

test-data: $(BUILD)/gpuc
	GPUC=$< $(NUMPY_PYTHON) -B -m unittest discover -s tests/data -p '*_test.py' $(DATA_ARGS)

# Any kernel may meet a buffer that it must reach by address.
test-addresses: $(BUILD)/gpuc
	GPUC_FORCE_ADDRESSES=1 $(PYTHON) tests/lang/run.py $< --jobs $(JOBS) --only vulkan $(CASES)
