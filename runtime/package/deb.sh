#!/bin/sh
# Makes a Debian package of what has been installed in WORK/root. Usage: deb.sh VERSION WORK OUT
set -eu
umask 022

version=$1
architecture=$(dpkg --print-architecture)
package=$(cd "$3" && pwd)/gpuc_${version}_$architecture.deb
cd "$2"

strip --strip-unneeded root/usr/bin/gpuc root/usr/lib/*/libgpuc.so."$version"
strip --strip-debug root/usr/lib/*/libgpuc.a
gzip -9n root/usr/share/man/man1/gpuc.1

size=$(du -sk root | cut -f 1)
# dpkg-shlibdeps insists on both folders.
mkdir debian root/DEBIAN
touch debian/control
linked=$(dpkg-shlibdeps -O root/usr/bin/gpuc root/usr/lib/*/libgpuc.so."$version")

# What is loaded on first use is recommended, and gpuc says so when it needs one that is missing.
echo 'activate-noawait ldconfig' > root/DEBIAN/triggers
cat > root/DEBIAN/control <<END
Package: gpuc
Version: $version
Architecture: $architecture
Section: devel
Priority: optional
Maintainer: The gpuc project
Installed-Size: $size
Depends: ${linked#shlibs:Depends=}, libvulkan1
Recommends: mesa-vulkan-drivers | vulkan-icd, gcc | clang, libpng16-16, libjpeg62-turbo | libjpeg-turbo8,
 liblcms2-2, libzip5 | libzip4t64 | libzip4, libcsv3, libsdl2-2.0-0, libspirv-cross-c-shared0
Suggests: cmake, ffmpeg, libjansson-dev, libvulkan-dev, openmpi-bin, pkg-config
Description: compiler for a small GPU language that proves loops race-free
 gpuc checks programs with no hardware, runs them on Vulkan, and writes their
 kernels for other hosts. The package also holds libgpuc and its headers.
END
dpkg-deb --root-owner-group --build root "$package"
