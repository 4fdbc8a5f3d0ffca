#!/bin/sh
# Usage: tests/drivers.sh COMMAND...
# Runs the command on each software Vulkan driver that is installed, and names the ones that are not.

failed=
tested=

on_driver() {
    name=$1 variable=$2 manifest=$3
    shift 3
    if [ ! -f "$manifest" ]; then
        echo "== $name: skipped; set $variable to its ICD file"
        return
    fi
    echo "== $name: $manifest"
    tested=yes
    VK_DRIVER_FILES=$manifest VK_ICD_FILENAMES=$manifest "$@" || failed="$failed, $name"
}

system_lavapipe=$(ls /usr/share/vulkan/icd.d/lvp_icd."$(uname -m)".json \
                     /usr/share/vulkan/icd.d/lvp_icd.json 2>/dev/null | head -n 1)

on_driver "system lavapipe" LAVAPIPE_ICD "${LAVAPIPE_ICD:-$system_lavapipe}" "$@"
on_driver "newer lavapipe" NEW_LAVAPIPE_ICD "$NEW_LAVAPIPE_ICD" "$@"
on_driver SwiftShader SWIFTSHADER_ICD \
    "${SWIFTSHADER_ICD:-/usr/lib/chromium/vk_swiftshader_icd.json}" "$@"

[ -n "$tested" ] || { echo "no driver is installed"; exit 1; }
[ -z "$failed" ] || { echo "failed on${failed#,}"; exit 1; }
