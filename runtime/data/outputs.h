// What runtime/data needs of outputs.c beyond gpuc_data.h.
#ifndef DATA_OUTPUTS_H
#define DATA_OUTPUTS_H

#include "data/formats.h"

// Finds what can be known against writing `file` before its data exists. `*target` receives the
// path without links, from malloc.
gpuc_status output_check(DataFile *file, char **target);

#endif
