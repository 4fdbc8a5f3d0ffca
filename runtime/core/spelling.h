// How a manifest spells the enumerations of gpuc.h. Each function gives null past the last value.
#ifndef CORE_SPELLING_H
#define CORE_SPELLING_H

#include "gpuc.h"

enum {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITTEN = 1 << 1,
};

static inline const char *abi_access_name(uint32_t access)
{
    static const char *const NAMES[] = {"none", "read", "write", "read_write"};
    return access <= (ACCESS_READ | ACCESS_WRITTEN) ? NAMES[access] : NULL;
}

static inline const char *abi_reduce_op_name(uint32_t op)
{
    static const char *const NAMES[] = {
        [GPUC_REDUCE_ADD] = "add", [GPUC_REDUCE_MUL] = "mul", [GPUC_REDUCE_MIN] = "min",
        [GPUC_REDUCE_MAX] = "max", [GPUC_REDUCE_AND] = "and", [GPUC_REDUCE_OR] = "or",
        [GPUC_REDUCE_XOR] = "xor",
    };
    return op < sizeof NAMES / sizeof *NAMES ? NAMES[op] : NULL;
}

static inline const char *abi_site_kind_name(uint32_t kind)
{
    static const char *const NAMES[] = {
        [GPUC_SITE_INDEX] = "index",         [GPUC_SITE_DIVISION] = "division",
        [GPUC_SITE_REMAINDER] = "remainder", [GPUC_SITE_ASSERT] = "assert",
        [GPUC_SITE_LOOP] = "loop",           [GPUC_SITE_OVERFLOW] = "overflow",
    };
    return kind < sizeof NAMES / sizeof *NAMES ? NAMES[kind] : NULL;
}

// Null for most kinds.
static inline const char *abi_site_fix(gpuc_site_kind kind)
{
    return kind == GPUC_SITE_OVERFLOW
               ? "compute in i64 to keep the value, or in i32 or u32 to let it wrap"
               : NULL;
}

#endif
