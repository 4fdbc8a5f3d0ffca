// A descriptor ends in `reserved`, which later versions turn into fields. So a caller that has set
// any of it was built for a later libgpuc, and wants something that this one cannot do.
#ifndef CORE_RESERVED_H
#define CORE_RESERVED_H

#include "core/backend.h"

static inline bool reserved_words_are_clear(const uint64_t *words, size_t count)
{
    return count == 0 || (words[0] == 0 && reserved_words_are_clear(words + 1, count - 1));
}

#define reserved_is_clear(desc) \
    reserved_words_are_clear((desc)->reserved, sizeof(desc)->reserved / sizeof(uint64_t))

static inline gpuc_status reserved_fail(gpuc_device *device, const char *type)
{
    return device_fail(device, GPUC_WRONG_VERSION,
                       "this %s was not zeroed, or is for a later libgpuc than %s", type,
                       gpuc_version());
}

#endif
