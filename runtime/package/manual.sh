#!/bin/sh
# Writes the man page, taking the commands and options from `gpuc --help`.
# Usage: manual.sh GPUC DOCDIR
set -eu

version=$("$1" --version)
help=$("$1" --help)

cat <<END
.TH GPUC 1 "" "$version" "User Commands"
.nh
.ad l
.SH NAME
gpuc \\- check, run and compile GPU programs
.SH SYNOPSIS
.B gpuc
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
.B gpuc
compiles a small language for GPU computing, in files that end in
.BR .mi .
It proves that the iterations of each parallel loop are independent, runs programs on Vulkan,
and writes them for other hosts as SPIR\\-V, C, WGSL, GLSL, HLSL, MSL or a web page.
.B \\-
as FILE is standard input.
.PP
Each NAME=VALUE gives a parameter of the program's
.BR main ,
with a file for an array.
.B gpuc run
.I FILE
.B \\-\\-help
lists them.
END

printf '%s\n' "$help" | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
    /^Commands:/ { print ".SH COMMANDS"; next }
    /^[A-Z][a-z ]*:$/ { if (!options++) print ".SH OPTIONS"; print ".SS " substr($0, 1, length - 1); next }
    /^  / {
        line = substr($0, 3)
        gap = index(line, "  ")
        text = substr(line, gap)
        sub(/^ +/, "", text)
        gsub(/`/, "\\(aq", text)
        print ".TP\n.B " substr(line, 1, gap - 1) "\n\\&" text "."
    }'

cat <<END
.SH EXIT STATUS
.TP
.B 0
Success, with or without warnings.
.TP
.B 1
The program is at fault: a compile error, a run\\-time fault, a failed test, a race, or a difference under
.BR \\-\\-verify .
.TP
.B 2
Wrong usage, no test to run, or a file that cannot be read, understood or written.
.TP
.B 3
The machine: no Vulkan, no such device, a missing feature, a limit, no memory or a lost device.
.TP
.B 4
A bug in gpuc.
.SH ENVIRONMENT
.TP
.B GPUC_DEVICE
The default for
.BR \\-\\-device .
.TP
.B GPUC_MAX_DISPATCH_MS
The default for
.BR \\-\\-max\\-dispatch\\-ms .
.TP
.B GPUC_PATH
Folders to look for modules in, after those of \\-I, separated by colons.
.TP
.B GPUC_PIPELINE_CACHE
The folder for compiled kernels, or
.BR off .
The default is gpuc/pipelines in the user's folder for caches.
.TP
.B GPUC_SCHEDULE_CACHE
The folder for the schedules that
.B gpuc tune
keeps and
.B gpuc run
uses, or
.BR off .
The default is gpuc/schedules in the user's folder for caches.
.TP
.B NO_COLOR
Turns off the colours of diagnostics.
.SH EXAMPLES
.EX
gpuc run $2/samples/mandelbrot.mi
gpuc run $2/samples/sharpen.mi photo=in.jpg result=out.png
gpuc run $2/samples/life.mi \\-\\-window
gpuc test tests/ \\-\\-device reference
gpuc tune $2/samples/matmul.mi
gpuc emit program.mi \\-\\-to c \\-o out
cc out/program.c \$(pkg\\-config \\-\\-cflags \\-\\-libs gpuc) \\-lm
.EE
.SH SEE ALSO
The manual, which starts at
.IR $2/README.md .
END
