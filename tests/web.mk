# WGSL and web pages, in headless Chromium. Without one, what needs it is reported as skipped.

WEB_COUNT ?= 100
# The folders that are left out have millions of elements, which the software adapter is slow at.
WEB_SAMPLED := $(filter-out $(addprefix tests/lang/,arrays/ foreign/ random/ tuning/), \
                            $(wildcard tests/lang/*/))

.PHONY: test-web test-web-all fuzz-web

test: test-web

test-web: $(BUILD)/gpuc
	$(PYTHON) tests/web/pages.py $<
	$(PYTHON) tests/lang/run.py $< --via web tests/lang/foreign
	$(PYTHON) tests/lang/run.py $< --via web --one-in 8 $(WEB_SAMPLED)

test-web-all: $(BUILD)/gpuc
	$(PYTHON) tests/lang/run.py $< --via web $(CASES)

fuzz-web: $(BUILD)/gpuc
	rm -rf $(BUILD)/fuzz-web
	$(PYTHON) tests/web/generated.py $(BUILD)/fuzz-web --seed $(SEED) --count $(WEB_COUNT)
	$(PYTHON) tests/lang/run.py $< --via web $(BUILD)/fuzz-web
