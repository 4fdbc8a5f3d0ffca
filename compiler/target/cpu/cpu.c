// Puts a kernel's C file together: the preludes, the gang's function and what the runtime is told.
#include <inttypes.h>
#include <string.h>

#include "base/embedded.h"
#include "cpu/abi.h"
#include "target/cpu/writer.h"

#define PRELUDE "compiler/target/cpu/prelude/"

void gang_line(GangWriter *w, const char *format, ...)
{
    enum {
        MAX_INDENT = 16
    };
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(w->arena, format, arguments);
    va_end(arguments);
    w->depth -= line[0] == '}';
    int indent = 2 * (w->depth < MAX_INDENT ? (int)w->depth : MAX_INDENT);
    text_printf(w->arena, &w->code, "%*s%s\n", indent, "", line);
    w->depth += line[strlen(line) - 1] == '{';
}

// Each size is a multiple of its own alignment.
uint64_t gang_reserve(uint64_t *used, uint64_t bytes)
{
    uint64_t alignment = bytes < CPU_ALIGNMENT ? bytes & -bytes : CPU_ALIGNMENT;
    uint64_t offset = alignment > 0 ? (*used + alignment - 1) / alignment * alignment : *used;
    *used = offset + bytes;
    return offset;
}

// ---- Arguments ---------------------------------------------------------------------------------

static const char *read_member(GangWriter *w, const BlockMember *member)
{
    size_t word = member->offset / sizeof(uint32_t);
    if (member->offset < offsetof(gpuc_parameter_header, count))
        return gang_text(w, "call->first[%zu]", word);
    if (member->offset < offsetof(gpuc_parameter_header, two))
        return gang_text(w, "call->count[%zu]", word - MAX_FORALL_AXES);
    // Nothing need be hidden from a C compiler, and a block's run is its whole box.
    if (member->offset < sizeof(gpuc_parameter_header))
        return member->offset == offsetof(gpuc_parameter_header, two) ? "2" : "0";
    ScalarType type = member->value->type;
    return gang_text(w, "%s*(const %s *)(call->parameters + %" PRIu32 ")",
                     type == SCALAR_BOOL ? "-" : "", gang_type(w, type, false), member->offset);
}

static void declare_arguments(GangWriter *w)
{
    const Shader *s = w->shader;
    for (const BlockMember *m = s->block.items; m < s->block.items + s->block.count; m++) {
        const char *value = read_member(w, m);
        if (m->value->type == SCALAR_F16)
            value = gang_narrow(w, SCALAR_F16, false, value);
        text_printf(w->arena, &w->declarations, "  const %s %s = %s;\n",
                    gang_type(w, m->value->type, false), gang_name(w, m->value), value);
    }
    for (uint32_t k = 0; k < s->buffers.count; k++) {
        bool holds_traces = k == s->desc.buffer_count && s->desc.trace_count > 0;
        gang_declare_buffer(w, s->buffers.items[k],
                            k < s->desc.buffer_count ? gang_text(w, "call->buffers[%" PRIu32 "]", k)
                            : holds_traces           ? "call->traces"
                                                     : "call->records");
    }
    if (s->fault_record)
        gang_declare_buffer(w, s->fault_record, "call->fault");
}

// ---- The file ----------------------------------------------------------------------------------

static void write_preludes(GangWriter *w, Text *file)
{
    const Shader *s = w->shader;
    Text lanes = {0};
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        text_add_item(w->arena, &lanes, "%" PRIu32, lane);
    text_printf(w->arena, file,
                "#define LANES %" PRIu32 "\n#define LANE_LIST %s\n#define VECTOR_BYTES %" PRIu32
                "\n#define IS_FORALL %d\n#define HAS_BARRIERS %d\n#define BLOCK_BYTES %" PRIu64
                "ull\n#define FRAME_BYTES %" PRIu64 "ull\n%s%s",
                w->lanes, text_string(&lanes), s->options->profile.vector_bytes,
                s->kernel->axes > 0, w->has_barriers, gang_reserve(&w->block_bytes, CPU_ALIGNMENT),
                gang_reserve(&w->frame_bytes, CPU_ALIGNMENT), embedded_text("runtime/cpu/abi.h"),
                embedded_text(PRELUDE "scalars.h"));
    if (w->lanes > 1)
        text_printf(w->arena, file, "%s%s%s", embedded_text(PRELUDE "masks.h"),
                    embedded_text(PRELUDE "vectors.h"), embedded_text(PRELUDE "memory.h"));
}

static void write_function(GangWriter *w, Text *file)
{
    text_printf(
        w->arena, file,
        "\nINLINE int run_gang(const CpuCall *call, i32 warp, char *frame, int resume)\n{\n%s",
        text_string(&w->declarations));
    if (w->barriers > 0) {
        text_printf(w->arena, file, "  switch (resume) {\n");
        for (uint32_t k = 1; k <= w->barriers; k++)
            text_printf(w->arena, file, "  case %" PRIu32 ": goto barrier_%" PRIu32 ";\n", k, k);
        text_printf(w->arena, file, "  }\n");
    }
    text_printf(w->arena, file, "%s  return GANG_ENDED;\n}\n", text_string(&w->code));
}

static void write_export(GangWriter *w, const Gang *gang, Text *file)
{
    const uint32_t *written = w->shader->written_axis;
    uint32_t granule[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        granule[written[k]] = gang->granule[k];
    text_printf(
        w->arena, file,
        "\nconst CpuKernel gpuc_cpu_kernel = {run_block, BLOCK_BYTES, FRAME_BYTES, %s, %" PRIu32
        ", {%" PRIu32 ", %" PRIu32 ", %" PRIu32 "}, {%" PRIu32 ", %" PRIu32 ", %" PRIu32 "}};\n",
        w->has_barriers ? "CPU_MAX_THREADS / LANES" : "1", gang->block_iterations, granule[0],
        granule[1], granule[2], written[gang->order[0]], written[gang->order[1]],
        written[gang->order[2]]);
}

const char *cpu_write(Shader *s, const Schedule *schedule)
{
    const IrRegion *body = s->func->body;
    uint32_t lanes = schedule->gang.lanes;
    GangWriter w = {s,
                    s->arena,
                    lanes,
                    lane_forms_find(s->arena, s->module, body, lanes),
                    schedule->gang.lies_along_loops,
                    .depth = 1,
                    .is_loaded = arena_array(s->arena, bool, s->module->value_count)};
    gang_find_last_uses(&w);
    declare_arguments(&w);
    if (schedule->gang.may_stream) {
        w.streamed_uses = array_uses_find(s->arena, s->func);
        gang_line(&w, "const int streams = call->streams;");
    }
    gang_write_region(&w, body);
    if (schedule->gang.may_stream)
        gang_line(&w, "end_streams(streams);");

    Text file = {0};
    write_preludes(&w, &file);
    write_function(&w, &file);
    write_export(&w, &schedule->gang, &file);
    s->desc.code_words = file.count / sizeof(uint32_t) + 1;
    s->desc.code =
        memcpy(arena_array(s->kept, uint32_t, s->desc.code_words), file.items, file.count);
    return NULL;
}
