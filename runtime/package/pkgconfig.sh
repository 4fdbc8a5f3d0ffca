#!/bin/sh
# Writes gpuc.pc. Usage: pkgconfig.sh VERSION INCLUDEDIR LIBDIR
set -eu

escaped() {
    printf '%s' "$1" | sed 's/[ \\#]/\\&/g'
}

# Elsewhere, the loader may not find the shared library by itself.
case $3 in
/usr/lib | /usr/lib/* | /usr/lib64) search= ;;
*) search=' -Wl,-rpath,${libdir}' ;;
esac

cat <<END
includedir=$(escaped "$2")
libdir=$(escaped "$3")

Name: gpuc
Description: Runs the kernels and programs of the gpuc compiler on Vulkan
Version: $1
Cflags: -I\${includedir}
Libs: -L\${libdir}$search -lgpuc
Libs.private: -ljansson -ldl -lm -lpthread
END
