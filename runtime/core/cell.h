// The array variables of host code, for the VM and for exported C alike.
#ifndef CORE_CELL_H
#define CORE_CELL_H

#include "core/strings.h"
#include "gpuc_host.h"

// Afterwards the cell holds `count` zeros.
gpuc_status cell_allocate(gpuc_device *device, gpuc_cell *cell, size_t count);
gpuc_status cell_resize(gpuc_device *device, gpuc_cell *cell, size_t count);

// These give `to` the length that it needs.
gpuc_status cell_copy(gpuc_device *device, gpuc_cell *to, gpuc_cell *from);
gpuc_status cell_upload(gpuc_device *device, gpuc_cell *to, const gpuc_cell *from);
gpuc_status cell_read_back(gpuc_device *device, gpuc_cell *to, gpuc_cell *from, size_t first,
                           size_t count);

// Gives an empty cell a buffer of no elements.
gpuc_status cell_require_buffer(gpuc_device *device, gpuc_cell *cell);

// Takes over an array that has been loaded.
void cell_adopt(gpuc_cell *cell, const gpuc_array *array);

void cell_mark_strings(const gpuc_cell *cell, Strings *strings);

#endif
