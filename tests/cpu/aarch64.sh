#!/bin/sh
# Usage: tests/cpu/aarch64.sh BUILD ARGUMENTS...
# Builds gpuc for 64-bit ARM in BUILD, and under QEMU runs language tests on its CPU device.

compiler=aarch64-linux-gnu-gcc
for tool in $compiler qemu-aarch64; do
    if ! command -v $tool >/dev/null; then
        echo "aarch64: skipped; $tool is not installed"
        exit 0
    fi
done
build=$1
shift

# The CPU device calls nothing of Jansson, SPIRV-Tools or SDL, so this machine's headers will do for
# them, and `abort` for their functions.
headers="-idirafter /usr/include -idirafter /usr/include/$(cc -dumpmachine)"
cross_make() {
    make -s BUILD="$build" CC=$compiler AR=aarch64-linux-gnu-ar \
        CFLAGS="-O0 -w $headers -DSDL_DISABLE_IMMINTRIN_H" "$@" || exit
}
cross_make "$build/libcompiler.a"
aarch64-linux-gnu-nm -u "$build/libcompiler.a" | grep -oE '\b(json_|spv)\w+$' | sort -u |
    sed 's/.*/__attribute__((weak)) void &(void) { __builtin_abort(); }/' >"$build/absent.c"
cross_make COMPILER_LIBS="$build/absent.c -ldl -lm -lpthread" "$build/gpuc"

cat >"$build/emulated" <<END
#!/bin/sh
GPUC_CC=$compiler exec qemu-aarch64 -L /usr/aarch64-linux-gnu "\$(dirname "\$0")/gpuc" "\$@"
END
chmod +x "$build/emulated"
exec python3 tests/lang/run.py "$build/emulated" --only cpu "$@"
