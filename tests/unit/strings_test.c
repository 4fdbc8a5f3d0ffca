// The reclaiming of a running program's strings.
#include <criterion/criterion.h>

#include "host/host.h"

Test(strings, keep_what_is_marked_in_bounded_memory)
{
    Strings strings = {0};
    uint64_t kept, garbage;
    cr_assert(strings_add(&strings, "kept", 4, &kept));
    for (int k = 0; k < 500000; k++) {
        if (strings_want_sweep(&strings)) {
            strings_mark(&strings, kept);
            strings_mark(&strings, 0);
            strings_mark(&strings, UINT64_MAX);
            strings_sweep(&strings);
        }
        strings_add(&strings, "garbage", 7, &garbage);
    }
    cr_assert_lt(strings.slots.count, 50000);
    cr_assert_eq(strings_get(&strings, kept)->length, 4);
    cr_assert_arr_eq(strings_get(&strings, kept)->bytes, "kept", 4);
    strings_destroy(&strings);
}

Test(strings, compare_by_text)
{
    Strings strings = {0};
    uint64_t first, second, longer, empty;
    cr_assert(strings_add(&strings, "a\0b", 3, &first));
    cr_assert(strings_add(&strings, "a\0b", 3, &second));
    cr_assert(strings_add(&strings, "a\0bc", 4, &longer));
    cr_assert(strings_add(&strings, "", 0, &empty));
    cr_assert(strings_equal(&strings, first, second));
    cr_assert_not(strings_equal(&strings, first, longer));
    cr_assert(strings_equal(&strings, empty, 0));
    strings_destroy(&strings);
}
