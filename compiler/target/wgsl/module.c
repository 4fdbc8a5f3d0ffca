// Writes one kernel as a WGSL module: its declarations, its entry point, and what that calls.
#include <string.h>

#include "base/embedded.h"
#include "target/wgsl/wgsl.h"
#include "target/wgsl/writer.h"

static const char KEYWORDS[] =
    "alias break case const const_assert continue continuing default diagnostic discard else "
    "enable false fn for if let loop override requires return struct switch true var while "
    "NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await "
    "become binding_array cast catch class co_await co_return co_yield coherent column_major "
    "common compile compile_fragment concept const_cast consteval constexpr constinit crate "
    "debugger decltype delete demote demote_to_helper do dynamic_cast enum explicit export extends "
    "extern external fallthrough filter final finally friend from fxgroup get goto groupshared "
    "highp impl implements import inline instanceof interface layout lowp macro macro_rules match "
    "mediump meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation "
    "non_coherent noncoherent noperspective null nullptr of operator package packoffset partition "
    "pass patch pixelfragment precise precision premerge priv protected pub public readonly ref "
    "regardless register reinterpret_cast require resource restrict self set shared sizeof smooth "
    "snorm static static_assert static_cast std subroutine super target template this "
    "thread_local throw trait try type typedef typeid typename typeof union unless unorm unsafe "
    "unsized use using varying virtual volatile wgsl where with writeonly yield";

// Earlier drafts of WGSL reserved these, and some compilers still do.
static const char FORMER_KEYWORDS[] = "f16 f64 handle i64 inout ptr sampler sampler_comparison "
                                      "signed unsigned vec2 vec3 vec4";

// What a declaration would hide: WGSL's own names that the writer uses, and the writer's.
#define X(name, text, operands, kind, parameters, c, spirv, wgsl, ...) wgsl " "
static const char NAMES_IN_USE[] = MATH_FUNCTIONS(
    X) "array atomic bool f32 i32 u32 vec3u function private storage uniform workgroup read "
       "read_write abs bitcast extractBits fma max min select "
       "countLeadingZeros countOneBits countTrailingZeros reverseBits "
       "atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange "
       "atomicLoad atomicMax atomicMin atomicOr atomicStore atomicSub atomicXor storageBarrier "
       "workgroupBarrier workgroupUniformLoad subgroupAdd subgroupAll subgroupAny subgroupBallot "
       "subgroupMax subgroupMin subgroupShuffle "
       "main Parameters parameters block_dim_x block_dim_y block_dim_z thread_idx block_idx "
       "grid_dim warp_size lane_id thread_index late_i32 late_u32 late_f32 from_bits is_nan "
       "as_written to_f16 mul_high agreement agreed present_lane";
#undef X

static const struct {
    const char *builtin, *name, *type;
} INPUTS[INPUT_COUNT] = {
    [INPUT_THREAD_IDX] = {"local_invocation_id", "thread_idx", "vec3u"},
    [INPUT_BLOCK_IDX] = {"workgroup_id", "block_idx", "vec3u"},
    [INPUT_GRID_DIM] = {"num_workgroups", "grid_dim", "vec3u"},
    [INPUT_WARP_SIZE] = {"subgroup_size", "warp_size", "u32"},
    [INPUT_LANE_ID] = {"subgroup_invocation_id", "lane_id", "u32"},
    [INPUT_THREAD_INDEX] = {"local_invocation_index", "thread_index", "u32"},
};

bool wgsl_is_keyword(const char *name)
{
    return text_has_word(KEYWORDS, name) || text_has_word(FORMER_KEYWORDS, name);
}

static bool is_reserved(const char *name)
{
    bool names_a_matrix =
        strncmp(name, "mat", 3) == 0 && strlen(name) == strlen("mat2x2") && name[4] == 'x';
    return wgsl_is_keyword(name) || names_a_matrix ||
           strncmp(name, "texture_", strlen("texture_")) == 0 || text_has_word(NAMES_IN_USE, name);
}

const char *wgsl_library(WgslWriter *w, const char *function)
{
    *map_slot_string(w->listing.arena, &w->calls, function) = w;
    return function;
}

const char *wgsl_input(WgslWriter *w, WgslInput input)
{
    w->inputs[input] = true;
    w->subgroups |= input == INPUT_WARP_SIZE || input == INPUT_LANE_ID;
    return INPUTS[input].name;
}

// ---- Statements --------------------------------------------------------------------------------

static const char *declare(Listing *l, const IrValue *value, const char *name, bool is_variable)
{
    return is_variable ? arena_printf(l->arena, "var %s: %s", name, wgsl_type(value->type))
                       : arena_printf(l->arena, "let %s", name);
}

static const Dialect WGSL = {
    .declare = declare,
    .constant = wgsl_constant,
    .instruction = wgsl_instruction,
    .forever = "loop",
};

// ---- The parameter block -----------------------------------------------------------------------

// Gives the path of each member. With no 64-bit type, each is one word and there are no gaps.
static const char **declare_parameters(WgslWriter *w, uint32_t binding)
{
    Listing *l = &w->listing;
    const Shader *s = w->shader;
    WgslMember *members = arena_array(l->arena, WgslMember, s->block.count);
    for (size_t k = 0; k < s->block.count; k++) {
        const IrValue *value = s->block.items[k].value;
        members[k].name = value->name;
        members[k].type = value->type == SCALAR_BOOL ? "u32" : wgsl_type(value->type);
    }
    WgslStruct block = wgsl_declare_struct(w, "Parameters", members, s->block.count);
    listing_line(l, "@group(0) @binding(%u) var<uniform> parameters: Parameters;", binding);
    return block.paths;
}

static void load_parameters(WgslWriter *w, const char *const *members)
{
    Listing *l = &w->listing;
    for (size_t k = 0; k < w->shader->block.count; k++) {
        const IrValue *value = w->shader->block.items[k].value;
        if (l->uses[value->id].uses == 0)
            continue;
        const char *text = arena_printf(l->arena, "parameters.%s", members[k]);
        if (value->type == SCALAR_BOOL)
            text = arena_printf(l->arena, "%s != 0u", text);
        else if (value->type == SCALAR_F16)
            text = arena_printf(l->arena, "%s(%s)", wgsl_library(w, "to_f16"), text);
        listing_define(l, value, text);
    }
}

// ---- The module --------------------------------------------------------------------------------

// Gives the text so far, and starts anew.
static const char *take_text(Listing *l)
{
    const char *text = text_string(&l->text);
    l->text = (Text){0};
    return text;
}

static void write_group_size(WgslWriter *w)
{
    Listing *l = &w->listing;
    const uint32_t *size = w->shader->desc.group_size;
    const char *by = w->shader->flat_groups ? " *" : ",";
    if (size[0] != 0) {
        listing_line(l, "@compute @workgroup_size(%u%s %u%s %u)", size[0], by, size[1], by,
                     size[2]);
    } else {
        for (int k = 0; k < MAX_FORALL_AXES; k++)
            listing_line(l, "@id(%d) override block_dim_%c: u32 = 1;", k, "xyz"[k]);
        listing_blank(l);
        listing_line(l, "@compute @workgroup_size(block_dim_x%s block_dim_y%s block_dim_z)", by,
                     by);
    }
}

static void write_entry_point(WgslWriter *w, const char *body)
{
    Listing *l = &w->listing;
    write_group_size(w);
    listing_line(l, "fn main(");
    for (size_t k = 0; k < INPUT_COUNT; k++) {
        if (w->inputs[k])
            listing_line(l, "    @builtin(%s) %s: %s,", INPUTS[k].builtin, INPUTS[k].name,
                         INPUTS[k].type);
    }
    listing_line(l, ") {\n%s}", body);
}

static void write_library(WgslWriter *w)
{
    Listing *l = &w->listing;
    const char *paragraph = strstr(embedded_text("runtime/web/library.wgsl"), "\n\n");
    for (const char *end; paragraph; paragraph = end) {
        end = strstr(paragraph + 1, "\n\n");
        const char *name = strstr(paragraph, "\nfn ") + strlen("\nfn ");
        if (map_get_string(&w->calls, arena_copy(l->arena, name, strcspn(name, "("))))
            text_append(l->arena, &l->text, paragraph + 1,
                        end ? (size_t)(end - paragraph) : strlen(paragraph + 1));
    }
    if (map_get_string(&w->calls, "agreed"))
        wgsl_count_shared(w, sizeof(uint32_t));
}

const char *wgsl_write(Shader *shader, const IrInst **untranslated)
{
    WgslWriter *w = &(WgslWriter){
        .listing = listing_create(shader->module, &WGSL),
        .shader = shader,
        .globals = {shader->arena, is_reserved, NULL, {0}},
        .arrays = arena_array(shader->arena, WgslArray, shader->module->value_count),
    };
    Listing *l = &w->listing;
    const char **members = declare_parameters(w, wgsl_declare_arrays(w));
    const char *declarations = take_text(l);

    l->depth++;
    listing_begin(l, shader->func->body, &w->globals);
    load_parameters(w, members);
    wgsl_declare_private_arrays(w);
    listing_region(l, shader->func->body);
    l->depth--;
    const char *body = take_text(l);

    listing_line(l, "// Kernel %s, generated by gpuc " GPUC_VERSION ".",
                 names_plain(l->arena, shader->desc.name));
    if (w->subgroups) {
        // The language defines warp operations for whichever lanes reach them together.
        listing_line(l, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);");
        shader->desc.features |= WGSL_SUBGROUPS;
    }
    listing_line(l, "\n%s", declarations);
    write_entry_point(w, body);
    write_library(w);
    *untranslated = w->untranslated;
    return arena_copy(shader->kept, l->text.items, l->text.count);
}
