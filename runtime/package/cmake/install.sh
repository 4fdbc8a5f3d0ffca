#!/bin/sh
# Installs the CMake package. Usage: install.sh VERSION SONAME FOLDER BINDIR INCLUDEDIR LIBDIR
set -eu
umask 022

here=$(dirname "$0")
folder=$3

# A path from the package's folder, escaped for a string of CMake's and then for sed.
relative() {
    realpath -m --relative-to="$folder" "$1" | sed 's/[\\"$]/\\&/g; s/[\\&|]/\\&/g'
}

install -d "$folder"
install -m 644 "$here/gpucTargetSource.cmake" "$folder"
for file in gpucConfig.cmake gpucConfigVersion.cmake; do
    sed "s|@VERSION@|$1|; s|@SONAME@|$2|; s|@BINDIR@|$(relative "$4")|
         s|@INCLUDEDIR@|$(relative "$5")|; s|@LIBDIR@|$(relative "$6")|" "$here/$file.in" >"$folder/$file"
done
