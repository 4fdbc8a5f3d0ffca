#!/bin/sh
# Usage: tests/cpu/variants.sh COMMAND...
# Runs the command with each C compiler, for each instruction set that the processor has.

failed=
tested=

has_flag() {
    grep -qw "$1" /proc/cpuinfo
}

sets=neon
if [ "$(uname -m)" = x86_64 ]; then
    sets=sse2
    if has_flag avx2; then sets="$sets avx2"; else echo "== avx2: skipped; the processor lacks it"; fi
    if has_flag avx512vl; then sets="$sets avx512"; else echo "== avx512: skipped; the processor lacks it"; fi
fi

for compiler in gcc clang; do
    if ! command -v $compiler >/dev/null; then
        echo "== $compiler: skipped; it is not installed"
        continue
    fi
    for set in $sets; do
        echo "== $compiler, $set"
        tested=yes
        GPUC_CC=$compiler GPUC_CPU=$set "$@" || failed="$failed; $compiler, $set"
    done
done

[ -n "$tested" ] || { echo "no compiler is installed"; exit 1; }
[ -z "$failed" ] || { echo "failed with${failed#;}"; exit 1; }
