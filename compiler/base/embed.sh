#!/bin/sh
# Writes the table that base/embedded.h declares, holding the files named as arguments.
set -eu

echo '#include "base/embedded.h"'
echo 'const EmbeddedFile EMBEDDED_FILES[] = {'
for path in "$@"; do
    echo "    {\"$path\", \"\""
    od -An -v -to1 "$path" | sed 's/ *$//; s/  */\\/g; s/.*/     "&"/'
    echo '    },'
done
echo '    {0, 0},'
echo '};'
