#include "diag/explain.h"

#include <assert.h>
#include <strings.h>

#include "base/embedded.h"
#include "base/text.h"
#include "diag/diag.h"

bool explain_find_code(const char *spelling, DiagCode *code)
{
    static const char PREFIX[] = "MER_";
    for (*code = 0; *code < DIAG_CODE_COUNT; (*code)++) {
        const char *text = diag_code_text(*code);
        bool has_prefix = strncmp(text, PREFIX, strlen(PREFIX)) == 0;
        if (strcasecmp(spelling, text) == 0 ||
            (has_prefix && strcasecmp(spelling, text + strlen(PREFIX)) == 0))
            return true;
    }
    return false;
}

// The manual from just below the code's heading.
static const char *find_section(Arena *arena, DiagCode code)
{
    const char *heading = arena_printf(arena, "\n## %s\n\n", diag_code_text(code));
    const char *section = strstr(embedded_text("docs/diagnostics.md"), heading);
    assert(section);
    return section + strlen(heading);
}

const char *explain_code(Arena *arena, DiagCode code)
{
    const char *section = find_section(arena, code);
    const char *next = strstr(section, "\n## ");
    int length = (int)(next ? (size_t)(next - section) : strlen(section));
    return arena_printf(arena, "%s\n\n%.*s", diag_code_text(code), length, section);
}

const char *explain_all_codes(Arena *arena)
{
    Text list = {0};
    for (DiagCode code = 0; code < DIAG_CODE_COUNT; code++) {
        const char *section = find_section(arena, code);
        text_printf(arena, &list, "%-12s %.*s\n", diag_code_text(code), (int)strcspn(section, "\n"),
                    section);
    }
    return text_string(&list);
}
