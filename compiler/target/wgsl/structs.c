// Declares structs. WGSL promises only 1,023 members in one, so a longer one is made of *parts*:
// structs that each hold a run of the members, and lie end to end.
#include "target/wgsl/writer.h"

enum {
    MAX_MEMBERS = 1023,
    PART_MEMBERS = 512, // in a uniform buffer, a part must be a multiple of 16 bytes
};

// Sets the path of each member, which begins with `prefix`.
static void declare_flat(WgslWriter *w, const char *type, const WgslMember *members, size_t count,
                         const char *prefix, const char **paths)
{
    Listing *l = &w->listing;
    // A member hides nothing, so it may have the name of one of WGSL's functions.
    Names scope = {l->arena, wgsl_is_keyword, NULL, {0}};
    listing_open(l, "struct %s", type);
    for (size_t k = 0; k < count; k++) {
        const char *name = names_claim(&scope, members[k].name);
        const char *size = members[k].padded_size
                               ? arena_printf(l->arena, "@size(%u) ", members[k].padded_size)
                               : "";
        listing_line(l, "%s%s: %s,", size, name, members[k].type);
        paths[k] = arena_printf(l->arena, "%s%s", prefix, name);
    }
    listing_close(l, "");
}

static size_t part_length(size_t count, size_t first)
{
    return count - first < PART_MEMBERS ? count - first : PART_MEMBERS;
}

WgslStruct wgsl_declare_struct(WgslWriter *w, const char *type, const WgslMember *members,
                               size_t count)
{
    Arena *arena = w->listing.arena;
    WgslStruct declared = {type, count, .paths = arena_array(arena, const char *, count)};
    if (count <= MAX_MEMBERS) {
        declare_flat(w, type, members, count, "", declared.paths);
        return declared;
    }
    VEC(WgslMember) parts = {0};
    for (size_t first = 0; first < count; first += PART_MEMBERS) {
        const char *name = arena_printf(arena, "part%zu", parts.count);
        const char *part = names_claim(&w->globals, arena_printf(arena, "%s_%s", type, name));
        declare_flat(w, part, members + first, part_length(count, first),
                     arena_printf(arena, "%s.", name), declared.paths + first);
        vec_push(arena, &parts, (WgslMember){.name = name, .type = part});
        vec_push(arena, &declared.part_types, part);
    }
    declare_flat(w, type, parts.items, parts.count, "",
                 arena_array(arena, const char *, parts.count));
    return declared;
}

static const char *call_of(Arena *arena, const char *type, const char *const *values, size_t count)
{
    Text list = {0};
    for (size_t k = 0; k < count; k++)
        text_add_item(arena, &list, "%s", values[k]);
    return arena_printf(arena, "%s(%s)", type, text_string(&list));
}

const char *wgsl_construct(Arena *arena, const WgslStruct *declared, const char *const *values)
{
    size_t part_count = declared->part_types.count;
    if (part_count == 0)
        return call_of(arena, declared->type, values, declared->count);
    const char **parts = arena_array(arena, const char *, part_count);
    for (size_t k = 0, first = 0; k < part_count; k++, first += PART_MEMBERS)
        parts[k] = call_of(arena, declared->part_types.items[k], values + first,
                           part_length(declared->count, first));
    return call_of(arena, declared->type, parts, part_count);
}
