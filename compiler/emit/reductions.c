// Spreads a `forall` with reductions over threads, and turns each ACCUMULATE into private
// arithmetic.
//
// A dispatch numbers its iterations with the first axis fastest, and each thread folds `run` of
// them into private partial results. On a GPU, neighbouring threads take neighbouring iterations,
// and the group combines their results into one record. A software driver is faster with contiguous
// runs and no barriers, so there each thread writes a record. Every order is fixed.
#include "emit/partial.h"
#include "emit/shader.h"

enum {
    GROUP_THREADS = 64,
    MAX_RUN = 4000, // not a power of two, so that contiguous runs fall into different cache sets
    // A group combines this many elements at a time. Shared memory has a row for each of their
    // words, one longer than the group so that a column is spread over its banks.
    TILE_ELEMENTS = 16,
    TILE_ROW_WORDS = GROUP_THREADS + 1,
    TILE_WORDS = 2 * TILE_ELEMENTS * TILE_ROW_WORDS,
};

typedef struct {
    gpuc_reduction *reduction;
    uint32_t words;        // of one element
    uint32_t record_start; // in words
    IrValue *partials;     // private
} Target;

typedef struct {
    Shader *shader;
    IrBuilder *b;
    VEC(Target) targets;
    Target **target_of; // by the position of the function's parameter
    uint32_t record_words;
    IrValue *records;
    IrValue *group;  // u32, like every index here
    IrValue *lane;   // the thread's place in its group
    IrValue *thread; // and in the dispatch
} Reducer;

// ---- Partial results in memory -----------------------------------------------------------------

// The words of one partial result, `step` apart.
typedef struct {
    IrValue *array;
    IrValue *first;
    uint32_t count;
    uint32_t step;
} Slot;

static IrValue *scale_add(IrBuilder *b, IrValue *index, uint32_t scale, IrValue *start)
{
    return ir_binary(b, IR_ADD, plain_with_integer(b, IR_MUL, index, scale), start);
}

static PlainWords load_slot(IrBuilder *b, Slot slot)
{
    PlainWords words = {.count = slot.count};
    for (int64_t k = 0; k < slot.count; k++)
        words.at[k] =
            plain_load(b, slot.array, plain_with_integer(b, IR_ADD, slot.first, k * slot.step), 0);
    return words;
}

static void store_slot(IrBuilder *b, Slot slot, PlainWords words)
{
    for (int64_t k = 0; k < slot.count; k++)
        plain_store(b, slot.array, plain_with_integer(b, IR_ADD, slot.first, k * slot.step), 0,
                    words.at[k]);
}

static Slot private_slot(IrBuilder *b, const Target *target, IrValue *element)
{
    IrValue *first = plain_with_integer(b, IR_MUL, element, target->words);
    return (Slot){target->partials, first, target->words, 1};
}

static Slot record_slot(const Reducer *r, const Target *target, IrValue *record, IrValue *element)
{
    IrValue *start =
        scale_add(r->b, record, r->record_words, plain_word(r->b, target->record_start));
    return (Slot){r->records, scale_add(r->b, element, target->words, start), target->words, 1};
}

static Slot tile_slot(IrBuilder *b, const Target *target, IrValue *tile, IrValue *element,
                      IrValue *lane)
{
    IrValue *first = scale_add(b, element, target->words * TILE_ROW_WORDS, lane);
    return (Slot){tile, first, target->words, TILE_ROW_WORDS};
}

// A count from zero, or no loop at all for a single round.
static IrInst *begin_rounds(IrBuilder *b, uint32_t rounds, IrValue **counter)
{
    *counter = plain_word(b, 0);
    if (rounds == 1)
        return NULL;
    IrInst *loop = ir_begin_count(b, *counter, plain_word(b, rounds), counter);
    loop->max_trips = rounds > 0 ? rounds : 1;
    return loop;
}

static void end_rounds(IrBuilder *b, IrInst *loop)
{
    if (loop)
        ir_end_count(b, loop, plain_word(b, 1));
}

// ---- Targets -----------------------------------------------------------------------------------

// Until a term says that it needs an f64.
static gpuc_type first_partial_type(gpuc_type target)
{
    ScalarType type = (ScalarType)target;
    if (scalar_is_float(type))
        return GPUC_F32;
    return (gpuc_type)scalar_integer(scalar_size(type) == 8 ? 64 : 32, scalar_is_signed(type));
}

static Target *target_of(const Reducer *r, const IrInst *accumulate)
{
    return r->target_of[ir_access_array(accumulate)->position];
}

static void find_targets(Reducer *r)
{
    Shader *s = r->shader;
    const IrValues *parameters = &s->func->body->parameters;
    gpuc_reduction *reductions =
        arena_copy(s->arena, s->desc.reductions, s->desc.reduction_count * sizeof *reductions);
    s->desc.reductions = reductions;
    r->target_of = arena_array(s->arena, Target *, parameters->count);
    vec_reserve(s->arena, &r->targets, s->desc.reduction_count);
    for (size_t k = 0; k < parameters->count; k++) {
        const IrArrayType *array = parameters->items[k]->array;
        if (!array || array->space != SPACE_HOST)
            continue;
        gpuc_reduction *reduction = &reductions[r->targets.count];
        reduction->partial_type = first_partial_type(reduction->type);
        vec_push(s->arena, &r->targets, (Target){.reduction = reduction});
        r->target_of[k] = &vec_last(&r->targets);
    }
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ACCUMULATE && vec_last(&inst->operands)->type == SCALAR_F64)
            target_of(r, inst)->reduction->partial_type = GPUC_F64;
    }
}

static void start_target(Reducer *r, Target *target)
{
    IrBuilder *b = r->b;
    const gpuc_reduction *reduction = target->reduction;
    target->words = gpuc_partial_words(reduction);
    target->record_start = r->record_words;
    uint32_t words = reduction->count * target->words;
    r->record_words += words;
    target->partials =
        ir_storage(b, ir_array_of(b->module, SPACE_PRIVATE, SCALAR_U32, words), reduction->name);

    IrValue *element;
    IrInst *loop = begin_rounds(b, reduction->count, &element);
    PlainWords identity = partial_identity(b, reduction);
    store_slot(b, private_slot(b, target, element), identity);
    end_rounds(b, loop);
}

static void lower_accumulate(const Reducer *r, IrInst *accumulate)
{
    IrBuilder b = ir_builder_before(r->shader->module, accumulate, SIDE_DEVICE);
    const Target *target = target_of(r, accumulate);
    PlainWords term = partial_of_term(&b, target->reduction, vec_last(&accumulate->operands),
                                      accumulate->access.reduction == ARITH_SUB);
    Slot slot = private_slot(&b, target, ir_access_index(accumulate, 0));
    store_slot(&b, slot, partial_combine(&b, target->reduction, load_slot(&b, slot), term));
    ir_remove(accumulate);
}

// ---- The run -----------------------------------------------------------------------------------

// Writes an iteration's number as its offset along each axis.
static void split_number(const Reducer *r, IrValue *number, IrValue **offsets)
{
    const Shader *s = r->shader;
    uint32_t last = s->kernel->axes - 1;
    for (uint32_t k = 0; k < last; k++) {
        offsets[k] = ir_binary(r->b, IR_REM, number, s->header.count[k]);
        number = ir_binary(r->b, IR_DIV, number, s->header.count[k]);
    }
    offsets[last] = number;
}

// Adds as on paper, which is far cheaper than dividing in every round.
static void advance_offsets(const Reducer *r, IrValue **offsets, IrValue *const *steps)
{
    IrBuilder *b = r->b;
    const Shader *s = r->shader;
    IrValue *carry = plain_word(b, 0);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *sum = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, offsets[k], steps[k]), carry);
        offsets[k] = sum;
        if (k + 1 == s->kernel->axes)
            break;
        IrValue *fits = ir_binary(b, IR_LT, sum, s->header.count[k]);
        offsets[k] = ir_select(b, fits, sum, ir_binary(b, IR_SUB, sum, s->header.count[k]));
        carry = ir_select(b, fits, plain_word(b, 0), plain_word(b, 1));
    }
}

// Puts the instructions from `first` on, which are one iteration, into the thread's loop.
static void build_run(const Reducer *r, IrInst *first)
{
    IrBuilder *b = r->b;
    Shader *s = r->shader;
    bool contiguous = s->options->profile.software;
    uint32_t step = contiguous ? 1 : GROUP_THREADS;
    IrValue *span = plain_with_integer(b, IR_MUL, s->header.run, step);
    IrValue *start = ir_binary(b, IR_MUL, contiguous ? r->thread : r->group, span);
    if (!contiguous)
        start = ir_binary(b, IR_ADD, start, r->lane);
    IrValue *end = plain_word(b, 1);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        end = ir_binary(b, IR_MUL, end, s->header.count[k]);
    end = ir_binary(b, IR_MIN, end, ir_binary(b, IR_ADD, start, span));

    IrValue *carried[1 + MAX_FORALL_AXES] = {start};
    IrValue **number = &carried[0], **offsets = &carried[1];
    IrValue *steps[MAX_FORALL_AXES] = {0};
    split_number(r, start, offsets);
    split_number(r, plain_word(b, step), steps);

    s->run_loop = plain_begin_loop(b, carried, 1 + s->kernel->axes);
    s->run_loop->max_trips = s->desc.max_run = MAX_RUN;
    plain_loop_while(b, s->run_loop, ir_binary(b, IR_LT, *number, end));
    shader_move_iteration(s, b, first, offsets);
    *number = plain_with_integer(b, IR_ADD, *number, step);
    advance_offsets(r, offsets, steps);
    plain_end_loop(b, s->run_loop, ir_bool(b->module, true), carried);
}

// ---- Records -----------------------------------------------------------------------------------

static void write_thread_record(const Reducer *r, const Target *target)
{
    IrValue *element;
    IrInst *loop = begin_rounds(r->b, target->reduction->count, &element);
    PlainWords partial = load_slot(r->b, private_slot(r->b, target, element));
    store_slot(r->b, record_slot(r, target, r->thread, element), partial);
    end_rounds(r->b, loop);
}

// Combines what every thread has put into the tile for the element that this one looks after.
static PlainWords combine_column(const Reducer *r, const Target *target, IrValue *tile)
{
    IrBuilder *b = r->b;
    PlainWords total = partial_identity(b, target->reduction);
    IrValue *carried[] = {plain_word(b, 0), total.at[0], total.at[1]};
    IrInst *loop = plain_begin_loop(b, carried, 1 + total.count);
    loop->max_trips = GROUP_THREADS;
    plain_loop_while(b, loop, plain_with_integer(b, IR_LT, carried[0], GROUP_THREADS));
    PlainWords next = load_slot(b, tile_slot(b, target, tile, r->lane, carried[0]));
    total = (PlainWords){total.count, {carried[1], carried[2]}};
    total = partial_combine(b, target->reduction, total, next);
    carried[0] = plain_with_integer(b, IR_ADD, carried[0], 1);
    carried[1] = total.at[0];
    carried[2] = total.at[1];
    plain_end_loop(b, loop, ir_bool(b->module, true), carried);
    return (PlainWords){total.count, {carried[1], carried[2]}};
}

static void write_group_record(const Reducer *r, const Target *target, IrValue *tile)
{
    IrBuilder *b = r->b;
    uint32_t count = target->reduction->count;
    uint32_t width = count < TILE_ELEMENTS ? count : TILE_ELEMENTS;
    IrValue *round, *column;
    IrInst *rounds = begin_rounds(b, (count + TILE_ELEMENTS - 1) / TILE_ELEMENTS, &round);

    IrInst *columns = begin_rounds(b, width, &column);
    IrValue *element = plain_with_integer(b, IR_MIN, scale_add(b, round, width, column), count - 1);
    PlainWords partial = load_slot(b, private_slot(b, target, element));
    store_slot(b, tile_slot(b, target, tile, column, r->lane), partial);
    end_rounds(b, columns);
    ir_emit_list(b, IR_BARRIER, NULL, 0);

    element = scale_add(b, round, width, r->lane);
    IrValue *in_tile = plain_with_integer(b, IR_LT, r->lane, width);
    IrValue *in_target = plain_with_integer(b, IR_LT, element, count);
    IrInst *has_column = ir_begin_if(b, ir_binary(b, IR_AND, in_tile, in_target));
    partial = combine_column(r, target, tile);
    store_slot(b, record_slot(r, target, r->group, element), partial);
    ir_end_if(b, has_column);
    ir_emit_list(b, IR_BARRIER, NULL, 0);
    end_rounds(b, rounds);
}

static void write_records(const Reducer *r)
{
    Shader *s = r->shader;
    IrValue *tile = NULL;
    if (!s->options->profile.software)
        tile =
            ir_storage(r->b, ir_array_of(s->module, SPACE_SHARED, SCALAR_U32, TILE_WORDS), "tile");
    s->desc.records_per_group = tile ? 1 : GROUP_THREADS;
    for (size_t k = 0; k < r->targets.count; k++) {
        if (tile)
            write_group_record(r, &r->targets.items[k], tile);
        else
            write_thread_record(r, &r->targets.items[k]);
    }
}

void shader_lower_reductions(Shader *s)
{
    for (size_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_size[k] = k == 0 ? GROUP_THREADS : 1;
    IrInst *iteration = s->func->body->first;
    IrBuilder b = shader_start(s);
    b.span = s->kernel->span;
    Reducer r = {.shader = s, .b = &b, .records = shader_add_words(s, "partial_records")};
    vec_push(s->arena, &s->buffers, r.records);
    r.group = plain_unsigned(&b, ir_thread(&b, THREAD_BLOCK_IDX, 0));
    r.lane = plain_unsigned(&b, ir_thread(&b, THREAD_THREAD_IDX, 0));
    r.thread = scale_add(&b, r.group, GROUP_THREADS, r.lane);

    find_targets(&r);
    for (size_t k = 0; k < r.targets.count; k++)
        start_target(&r, &r.targets.items[k]);
    build_run(&r, iteration);
    write_records(&r);
    for (IrInst *inst = s->func->body->first, *next; inst; inst = next) {
        next = ir_next(s->func->body, inst);
        ir_resolve_operands(inst);
        if (inst->op == IR_ACCUMULATE)
            lower_accumulate(&r, inst);
    }
}
