# Parameters and data files, against NumPy and ImageMagick; docs/testing.md describes the tests.

# Debian's NumPy serves the system's Python, which need not be the first on the path.
NUMPY_PYTHON ?= $(shell $(PYTHON) -c 'import numpy' 2>/dev/null && echo $(PYTHON) || \
                        echo /usr/bin/python3)

.PHONY: test-data

test: test-data

test-data: $(BUILD)/gpuc
	GPUC=$< $(NUMPY_PYTHON) -B -m unittest discover -s tests/data -p '*_test.py' $(DATA_ARGS)
