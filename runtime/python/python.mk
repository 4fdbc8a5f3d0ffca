# `make wheel`: the Python package, with the compiler inside.

WHEEL_PYTHON ?= $(if $(wildcard /usr/bin/python3),/usr/bin/python3,python3)
WHEELS := $(BUILD)/wheel

.PHONY: wheel python-link-flags

wheel: $(WHEELS)/built

$(WHEELS)/built: $(SESSION_LIBRARY) $(wildcard runtime/python/*.* runtime/python/*/*.*)
	rm -rf $(WHEELS) $(BUILD)/python
	GPUC_BUILD=$(abspath $(BUILD)) MAKEFLAGS= $(WHEEL_PYTHON) -B -m pip wheel --quiet --no-deps \
	    --no-build-isolation --no-index --wheel-dir $(WHEELS) ./runtime/python
	@touch $@

# For setup.py. The extension exports nothing of its libraries.
python-link-flags:
	@echo -s -Wl,--exclude-libs,ALL $(COMPILER_LIBS)
