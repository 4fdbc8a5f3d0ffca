// `save`: an array that goes to its file at once, in a program or a library.
#include <string.h>

#include "data/formats.h"
#include "host/host.h"

void gpuc_save(gpuc_host *host, const gpuc_place *place, gpuc_string path, const gpuc_cell *cell,
               uint32_t axes, const int64_t *sizes, const char *field_names)
{
    // After a fault on the device, what the host has computed from its results may be wrong too.
    host_wait(host, place);
    const String *text = strings_get(&host->strings, path);
    char given[2 * PATH_MAX] = "";
    if (text->length == 0 || text->length >= sizeof given ||
        memchr(text->bytes, '\0', text->length))
        host_refuse(host, place, GPUC_BAD_REQUEST, "`save` was given a path that %s",
                    text->length == 0              ? "is empty"
                    : text->length >= sizeof given ? "is too long"
                                                   : "holds a zero byte");
    memcpy(given, text->bytes, text->length);

    FileName name = file_name_split(given);
    DataFile file = {
        .device = host->device,
        .path = name.path,
        .writing = true,
        .array = {*cell->element, axes, .data = cell->contents.items.data},
        .part = name.part,
        .field_names = field_names,
    };
    memcpy(file.array.sizes, sizes, axes * sizeof *sizes);
    host_accept(host, place, host_admit_array(host, name.path));
    host_accept(host, place, output_write_now(&file, host->files.commit_early));
}
