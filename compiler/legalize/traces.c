// Turns each TRACE into an append to the trace buffer, which gpuc_trace_header describes.
//
// An iteration counts all its lines, but records only those that could be printed: no more than the
// limit of a whole launch, and none past the host's cut-off.
#include "ir/shorthand.h"
#include "legalize/shader.h"

#define HEADER_WORD(field) ((int64_t)(offsetof(gpuc_trace_header, field) / sizeof(uint32_t)))

enum {
    HEADER_WORDS = sizeof(gpuc_trace_header) / sizeof(uint32_t)
};

typedef struct {
    Shader *shader;
    IrValue *buffer;
    IrValue *iteration[MAX_FORALL_AXES];
    IrValue *lines;      // private: how many this iteration has traced
    IrValue *recordable; // how many of them to record
    uint32_t record_words;
} Tracer;

static gpuc_trace describe(Arena *arena, const IrInst *trace)
{
    const IrFormat *format = trace->format;
    gpuc_trace_piece *pieces = arena_array(arena, gpuc_trace_piece, format->count);
    size_t holes = 0;
    for (size_t k = 0; k < format->count; k++) {
        const IrFormatPiece *piece = &format->items[k];
        pieces[k] = (gpuc_trace_piece){piece->text, piece->length, piece->has_hole, {0}};
        if (piece->has_hole)
            pieces[k].format =
                format_pack((gpuc_type)ir_operand(trace, holes++)->type, piece->spec);
    }
    return (gpuc_trace){pieces, (uint32_t)format->count};
}

static IrValue *header_word(const Tracer *t, IrBuilder *b, int64_t word)
{
    return ir_flat_load(b, t->buffer, ir_i32(b, word), 0);
}

static IrValue *update_header(const Tracer *t, IrBuilder *b, int64_t word, AtomicOp op,
                              IrValue *value)
{
    return ir_flat_atomic(b, op, t->buffer, ir_i32(b, word), value);
}

// Compares the iteration with the cut-off from the last axis up, so that the first one decides.
static IrValue *count_recordable(const Tracer *t, IrBuilder *b)
{
    IrValue *last = header_word(t, b, HEADER_WORD(cutoff.sequence));
    last = ir_binary_int(b, IR_MIN, last, GPUC_TRACE_LINE_LIMIT - 1);
    IrValue *count = ir_binary_int(b, IR_ADD, last, 1);
    for (int k = MAX_FORALL_AXES - 1; k >= 0; k--) {
        IrValue *cutoff = header_word(t, b, HEADER_WORD(cutoff.iteration) + k);
        cutoff = ir_cast(b, SCALAR_I32, cutoff);
        IrValue *is_earlier = ir_binary(b, IR_LT, t->iteration[k], cutoff);
        IrValue *is_later = ir_binary(b, IR_LT, cutoff, t->iteration[k]);
        count = ir_select(b, is_earlier, ir_u32(b, GPUC_TRACE_LINE_LIMIT), count);
        count = ir_select(b, is_later, ir_u32(b, 0), count);
    }
    return count;
}

static void start_iteration(Tracer *t)
{
    Shader *s = t->shader;
    IrBuilder b = shader_start(s);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        t->iteration[k] = shader_iteration(s, &b, k);
    t->lines = ir_storage(&b, ir_array_of(s->module, SPACE_PRIVATE, SCALAR_U32, 1), "traced_lines");
    ir_emit(&b, IR_CLEAR, t->lines);
    t->recordable = count_recordable(t, &b);
}

// Stores `value` from word `at`, and gives the word after it.
static IrValue *append(const Tracer *t, IrBuilder *b, IrValue *at, IrValue *value)
{
    IrWords words = ir_split_words(b, value);
    for (uint32_t k = 0; k < words.count; k++) {
        ir_flat_store(b, t->buffer, at, 0, words.at[k]);
        at = ir_binary_int(b, IR_ADD, at, 1);
    }
    return at;
}

static void write_record(const Tracer *t, IrBuilder *b, IrValue *slot, IrValue *sequence,
                         const IrInst *trace, uint32_t number)
{
    IrValue *at = ir_binary_int(b, IR_MUL, slot, t->record_words);
    at = ir_binary_int(b, IR_ADD, at, HEADER_WORDS);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        at = append(t, b, at, t->iteration[k]);
    at = append(t, b, at, sequence);
    at = append(t, b, at, ir_u32(b, number));
    for (size_t k = 0; k < trace->operands.count; k++)
        at = append(t, b, at, ir_operand(trace, k));
}

static void lower_trace(const Tracer *t, IrInst *trace, uint32_t number)
{
    IrBuilder builder = ir_builder_before(t->shader->module, trace, SIDE_DEVICE);
    IrBuilder *b = &builder;
    IrValue *sequence = ir_flat_load(b, t->lines, ir_i32(b, 0), 0);
    ir_flat_store(b, t->lines, ir_i32(b, 0), 0, ir_binary_int(b, IR_ADD, sequence, 1));

    IrInst *recorded = ir_begin_if(b, ir_binary(b, IR_LT, sequence, t->recordable));
    IrValue *capacity = header_word(t, b, HEADER_WORD(capacity));
    IrValue *slot = update_header(t, b, HEADER_WORD(claimed), ATOMIC_ADD, ir_u32(b, 1));
    IrInst *fits = ir_begin_if(b, ir_binary(b, IR_LT, slot, capacity));
    write_record(t, b, slot, sequence, trace, number);
    ir_end_if(b, fits);
    // Billions of claims must not wrap the count round to a slot that is taken.
    IrInst *far_over = ir_begin_if(b, ir_binary_int(b, IR_LE, ir_cast(b, SCALAR_I32, slot), -1));
    update_header(t, b, HEADER_WORD(claimed), ATOMIC_MIN, ir_binary_int(b, IR_ADD, capacity, 1));
    ir_end_if(b, far_over);
    ir_end_if(b, recorded);
    ir_remove(trace);
}

static void add_to_total(const Tracer *t)
{
    IrBuilder b = shader_end(t->shader);
    IrValue *lines = ir_flat_load(&b, t->lines, ir_i32(&b, 0), 0);
    IrInst *traced = ir_begin_if(&b, ir_binary_int(&b, IR_NE, lines, 0));
    IrValue *before = update_header(t, &b, HEADER_WORD(total_low), ATOMIC_ADD, lines);
    IrInst *carried =
        ir_begin_if(&b, ir_binary(&b, IR_LT, ir_binary(&b, IR_ADD, before, lines), lines));
    update_header(t, &b, HEADER_WORD(total_high), ATOMIC_ADD, ir_u32(&b, 1));
    ir_end_if(&b, carried);
    ir_end_if(&b, traced);
}

void legalize_traces(Shader *s)
{
    IrInsts insts = {0};
    VEC(gpuc_trace) traces = {0};
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_TRACE) {
            vec_push(s->arena, &insts, inst);
            vec_push(s->kept, &traces, describe(s->kept, inst));
        }
    }
    if (traces.count == 0)
        return;
    s->desc.traces = traces.items;
    s->desc.trace_count = (uint32_t)traces.count;

    Tracer t = {
        .shader = s,
        .buffer = shader_add_words(s, "trace_buffer"),
        .record_words = gpuc_trace_record_words(s->desc.traces, s->desc.trace_count),
    };
    vec_push(s->arena, &s->buffers, t.buffer);
    start_iteration(&t);
    for (uint32_t k = 0; k < insts.count; k++)
        lower_trace(&t, insts.items[k], k);
    add_to_total(&t);
}
