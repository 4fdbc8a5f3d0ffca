// Formats any bytes. They are either refused, or give a text that parses and stays as it is.
#include <stdlib.h>
#include <string.h>

#include "fmt/fmt.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Text once, twice;
    FmtStatus status = fmt_text(&arena, (const char *)data, size, &once);
    if (status == FMT_CHANGED_MEANING)
        abort();
    if (status == FMT_OK && (fmt_text(&arena, text_string(&once), once.count, &twice) != FMT_OK ||
                             twice.count != once.count ||
                             memcmp(text_string(&once), text_string(&twice), once.count) != 0))
        abort();
    arena_destroy(&arena);
    return 0;
}
