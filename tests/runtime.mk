# The GLSL kernels of the runtime's unit tests, which thereby do not depend on the compiler.

TEST_KERNELS := $(patsubst tests/unit/kernels/%.comp,$(BUILD)/generated/%_kernel.h, \
                           $(wildcard tests/unit/kernels/*.comp))

$(BUILD)/generated/%_kernel.h: tests/unit/kernels/%.comp tests/unit/kernels/abi.glsl
	@mkdir -p $(@D)
	glslangValidator --quiet --target-env vulkan1.1 --vn $*_code -o $@ $<

$(BUILD)/tests/unit/rig.o lint-warnings lint-tidy: $(TEST_KERNELS)
