// Turns checks and assertions into ordinary operations.
//
// A thread never leaves early, which would break barriers. It notes its first fault in private
// storage, which drivers keep in registers, and writes it out once at the end. Meanwhile a bad read
// takes element 0, which even an empty buffer has, and a bad write is skipped.
#include "legalize/faults.h"

// The start of gpuc_fault_record, as one thread keeps it.
enum {
    NOTED_WORDS = FAULT_WORD(iteration)
};

typedef struct {
    Shader *shader;
    IrValue *noted; // null until the first check
    // Whether any checked index is not an i32. If none is, its high word need not be noted.
    bool notes_high_word;
    size_t recorded_sites; // those before the last place where the note is written out
} Faults;

static unsigned live_checks(const Shader *s, const IrInst *inst)
{
    return s->options->unchecked ? 0 : ir_live_checks(inst);
}

// ---- Beforehand --------------------------------------------------------------------------------

bool faults_are_possible(const Shader *s, const IrInst *inst)
{
    if (inst->facts & FACT_CHECKS_OVERFLOW)
        return !s->options->unchecked;
    return inst->op == IR_ASSERT || live_checks(s, inst);
}

FaultCost faults_cost(const Shader *s, const IrInst *inst)
{
    enum {
        SIZE_OF_AXIS = 1, // the sum in a flat index; its product tends to be shared
        SIZE_OF_INDEX_CHECK = 15,
        SIZE_OF_CHECK = 8,
    };
    if (inst->facts & FACT_STOPS_AT_FAULT)
        return (FaultCost){.size = 3};
    if (!ir_is_access(inst->op))
        return (FaultCost){.size = faults_are_possible(s, inst) ? SIZE_OF_CHECK : 0};
    uint64_t checks = (uint64_t)__builtin_popcount(live_checks(s, inst));
    return (FaultCost){(uint64_t)(inst->access.axes - 1) * SIZE_OF_AXIS +
                           checks * SIZE_OF_INDEX_CHECK,
                       checks > 0 && inst->op != IR_LOAD};
}

// What a bad read gives could keep a loop going for ever. One with a barrier cannot be left by a
// single thread.
void faults_mark_loops(Shader *s)
{
    const IrRegion *body = s->func->body;
    IrInst *first = body->first;
    while (first && !faults_are_possible(s, first))
        first = ir_next(body, first);
    for (IrInst *around = first; around; around = around->parent->owner)
        first = around->op == IR_LOOP ? around : first;
    for (IrInst *inst = first; inst; inst = ir_next(body, inst)) {
        if (inst->op == IR_LOOP && inst->max_trips == 0 &&
            !ir_contains(inst->regions[IR_HEADER], IR_BARRIER) &&
            !ir_contains(inst->regions[IR_BODY], IR_BARRIER))
            inst->facts |= FACT_STOPS_AT_FAULT;
    }
}

// ---- Noting a fault ----------------------------------------------------------------------------

static IrValue *noted_word(Faults *f, IrBuilder *b, int64_t word)
{
    if (!f->noted) {
        IrBuilder start = shader_start(f->shader);
        const IrArrayType *type = ir_array_of(b->module, SPACE_PRIVATE, SCALAR_U32, NOTED_WORDS);
        f->noted = ir_storage(&start, type, "first_fault");
        ir_emit(&start, IR_CLEAR, f->noted);
    }
    return ir_flat_load(b, f->noted, ir_i32(b, word), 0);
}

static IrValue *has_no_fault(Faults *f, IrBuilder *b)
{
    return ir_binary_int(b, IR_EQ, noted_word(f, b, FAULT_WORD(site)), 0);
}

static void note_word(Faults *f, IrBuilder *b, IrValue *is_first, int64_t word, IrValue *value)
{
    IrValue *bits = ir_cast(b, SCALAR_U32, value);
    IrValue *kept = ir_select(b, is_first, bits, noted_word(f, b, word));
    ir_flat_store(b, f->noted, ir_i32(b, word), 0, kept);
}

// Notes the instruction's check unless `passes`, and gives whether that is the thread's first
// fault.
static IrValue *note_site(Faults *f, IrBuilder *b, IrValue *passes, const IrInst *inst,
                          uint32_t axis)
{
    IrValue *fails = ir_unary(b, IR_NOT, passes);
    IrValue *is_first = ir_binary(b, IR_AND, fails, has_no_fault(f, b));
    note_word(f, b, is_first, FAULT_WORD(site),
              shader_add_site(f->shader, ir_check_site(inst, axis), inst->span));
    return is_first;
}

// Bits 32 to 63 of an index that is extended by its own sign.
static IrValue *high_word(IrBuilder *b, IrValue *index)
{
    if (index->type == SCALAR_U32)
        return ir_i32(b, 0);
    return ir_binary_int(b, IR_SHR, index, index->type == SCALAR_I32 ? 31 : 32);
}

static IrValue *test_axis(IrBuilder *b, const IrInst *access, uint32_t axis)
{
    IrValue *magnitude = ir_as_unsigned(b, ir_access_index(access, axis));
    return ir_binary(b, IR_LT, magnitude,
                     ir_cast(b, magnitude->type, ir_access_size(access, axis)));
}

// Gives whether the index is in range.
static IrValue *check_axis(Faults *f, IrBuilder *b, const IrInst *access, uint32_t axis)
{
    IrValue *index = ir_access_index(access, axis), *size = ir_access_size(access, axis);
    IrValue *inside = test_axis(b, access, axis);
    IrValue *is_first = note_site(f, b, inside, access, axis);
    note_word(f, b, is_first, FAULT_WORD(index_low), index);
    if (f->notes_high_word)
        note_word(f, b, is_first, FAULT_WORD(index_high), high_word(b, index));
    note_word(f, b, is_first, FAULT_WORD(length), size);
    return inside;
}

static IrValue *flat_index(IrBuilder *b, const IrInst *access)
{
    IrValue *flat = ir_cast(b, SCALAR_I32, ir_access_index(access, 0));
    for (uint32_t k = 1; k < access->access.axes; k++) {
        IrValue *row = ir_binary(b, IR_MUL, flat, ir_access_size(access, k));
        flat = ir_binary(b, IR_ADD, row, ir_cast(b, SCALAR_I32, ir_access_index(access, k)));
    }
    return flat;
}

// The same access, at a flat index and unchecked. It has results of its own.
static IrInst *repeat_access(IrBuilder *b, const IrInst *access, IrValue *index)
{
    IrInst *copy = ir_flat_access(b, access->op, ir_access_array(access), index);
    copy->access = access->access;
    copy->access.axes = 1;
    for (size_t k = ir_access_values(access); k < access->operands.count; k++)
        ir_add_operand(b->module, copy, ir_operand(access, k));
    for (size_t k = 0; k < access->results.count; k++) {
        IrValue *result = access->results.items[k];
        result->successor = ir_add_result(b->module, copy, result->type, NULL);
        result->successor->name = result->name;
    }
    return copy;
}

static void write_if(IrBuilder *b, IrValue *inside, const IrInst *access, IrValue *index)
{
    IrInst *branch = ir_emit(b, IR_IF, inside);
    ir_enter(b, branch->regions[IR_THEN]);
    IrInst *write = repeat_access(b, access, index);
    ir_emit_list(b, IR_YIELD, write->results.items, write->results.count);
    ir_enter(b, branch->regions[IR_ELSE]);
    IrInst *skipped = ir_emit_list(b, IR_YIELD, NULL, 0);
    for (size_t k = 0; k < access->results.count; k++) {
        IrValue *result = access->results.items[k];
        ir_add_operand(b->module, skipped, ir_integer(b->module, result->type, 0));
        result->successor = ir_add_result(b->module, branch, result->type, NULL);
    }
}

static void lower_access(Faults *f, IrBuilder *b, IrInst *access)
{
    unsigned checks = live_checks(f->shader, access);
    IrValue *inside = ir_bool(b->module, true);
    for (uint32_t k = 0; k < access->access.axes; k++) {
        if (checks >> k & 1)
            inside = ir_binary(b, IR_AND, inside, check_axis(f, b, access, k));
        else if (access->facts & FACT_IS_SPECULATED)
            inside = ir_binary(b, IR_AND, inside, test_axis(b, access, k));
    }
    IrValue *index = flat_index(b, access);
    if (access->op == IR_LOAD)
        repeat_access(b, access, ir_select(b, inside, index, ir_i32(b, 0)));
    else if (checks == 0)
        repeat_access(b, access, index);
    else
        write_if(b, inside, access, index);
    ir_remove(access);
}

static void lower_assertion(Faults *f, IrBuilder *b, IrInst *assertion)
{
    if (faults_are_possible(f->shader, assertion))
        note_site(f, b, ir_operand(assertion, 0), assertion, 0);
    ir_remove(assertion);
}

// What follows a fault is not worth printing.
static void silence_after_fault(Faults *f, IrBuilder *b, IrInst *trace)
{
    ir_continue_after(b, trace);
    IrInst *sound = ir_begin_if(b, has_no_fault(f, b));
    ir_move(b, trace);
    ir_end_if(b, sound);
}

static void stop_at_fault(Faults *f, const IrInst *loop)
{
    IrInst *yield = loop->regions[IR_HEADER]->last;
    IrBuilder b = ir_builder_before(f->shader->module, yield, SIDE_DEVICE);
    yield->operands.items[0] = ir_binary(&b, IR_AND, ir_operand(yield, 0), has_no_fault(f, &b));
}

static void record_first_fault(Faults *f, IrBuilder b);

static void lower_region(Faults *f, IrRegion *region)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        for (size_t k = 0; k < inst->region_count; k++)
            lower_region(f, inst->regions[k]);

        IrBuilder b = ir_builder_before(f->shader->module, inst, SIDE_DEVICE);
        if (ir_is_access(inst->op))
            lower_access(f, &b, inst);
        else if (inst->op == IR_ASSERT)
            lower_assertion(f, &b, inst);
        else if (inst->op == IR_TRACE)
            silence_after_fault(f, &b, inst);
        else if (live_checks(f->shader, inst))
            note_site(f, &b, ir_binary_int(&b, IR_NE, ir_operand(inst, 1), 0), inst, 0);
        else if (inst->facts & FACT_STOPS_AT_FAULT)
            stop_at_fault(f, inst);
        // What a bad read gave is about to reach the rest of a team, and may cause faults there.
        else if (inst->op == IR_BARRIER && f->shader->kernel->axes > 0 &&
                 f->shader->sites.count > f->recorded_sites)
            record_first_fault(f, b);
    }
}

static bool checks_other_than_i32(const Shader *s)
{
    IR_FOR_EACH (inst, s->func->body) {
        for (uint32_t k = 0; ir_is_access(inst->op) && k < inst->access.axes; k++) {
            if ((live_checks(s, inst) >> k & 1) && ir_access_index(inst, k)->type != SCALAR_I32)
                return true;
        }
    }
    return false;
}

// ---- Reporting it ------------------------------------------------------------------------------

static void record_word(IrBuilder *b, IrValue *record, int64_t word, IrValue *value)
{
    ir_flat_store(b, record, ir_i32(b, word), 0, ir_cast(b, SCALAR_U32, value));
}

static void record_details(Faults *f, IrBuilder *b, IrValue *record)
{
    IrValue *low = noted_word(f, b, FAULT_WORD(index_low));
    IrValue *high = f->notes_high_word ? noted_word(f, b, FAULT_WORD(index_high))
                                       : high_word(b, ir_cast(b, SCALAR_I32, low));
    record_word(b, record, FAULT_WORD(index_low), low);
    record_word(b, record, FAULT_WORD(index_high), high);
    record_word(b, record, FAULT_WORD(length), noted_word(f, b, FAULT_WORD(length)));
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        record_word(b, record, FAULT_WORD(iteration) + k, shader_iteration(f->shader, b, k));
}

static void record_first_fault(Faults *f, IrBuilder b)
{
    f->recorded_sites = f->shader->sites.count;
    IrValue *site = noted_word(f, &b, FAULT_WORD(site));
    IrInst *faulted = ir_begin_if(&b, ir_binary_int(&b, IR_NE, site, 0));
    IrInst *claimed = ir_begin_if(&b, shader_claim_fault(f->shader, &b, FAULT_WORD(site), site));
    record_details(f, &b, f->shader->fault_record);
    ir_end_if(&b, claimed);
    ir_end_if(&b, faulted);
}

static void leave_fault_to_thread(Faults *f)
{
    Shader *s = f->shader;
    IrBuilder b = shader_start(s);
    const IrArrayType *type =
        ir_array_of(s->module, SPACE_PRIVATE, SCALAR_U32, FAULT_WORD(cut_loop));
    s->thread_fault = ir_storage(&b, type, "thread_fault");

    b = shader_end(s);
    IrValue *site = noted_word(f, &b, FAULT_WORD(site));
    IrInst *faulted = ir_begin_if(&b, ir_binary_int(&b, IR_NE, site, 0));
    record_word(&b, s->thread_fault, FAULT_WORD(site), site);
    record_details(f, &b, s->thread_fault);
    ir_end_if(&b, faulted);
}

void legalize_faults(Shader *s, bool by_thread)
{
    Faults f = {.shader = s, .notes_high_word = checks_other_than_i32(s)};
    lower_region(&f, s->func->body);
    if (s->fault_record && by_thread)
        leave_fault_to_thread(&f);
    else if (s->fault_record)
        record_first_fault(&f, shader_end(s));
}

void legalize_fault_report(Shader *s)
{
    if (!s->thread_fault)
        return;
    IrBuilder b = shader_start(s);
    ir_continue_after(&b, s->thread_fault->inst);
    ir_emit(&b, IR_CLEAR, s->thread_fault);

    b = shader_end(s);
    IrValue *site = ir_flat_load(&b, s->thread_fault, ir_i32(&b, FAULT_WORD(site)), 0);
    IrInst *faulted = ir_begin_if(&b, ir_binary_int(&b, IR_NE, site, 0));
    IrInst *claimed = ir_begin_if(&b, shader_claim_fault(s, &b, FAULT_WORD(site), site));
    for (int64_t word = FAULT_WORD(site) + 1; word < FAULT_WORD(cut_loop); word++)
        record_word(&b, s->fault_record, word,
                    ir_flat_load(&b, s->thread_fault, ir_i32(&b, word), 0));
    ir_end_if(&b, claimed);
    ir_end_if(&b, faulted);
}

// ---- Leaving at once ---------------------------------------------------------------------------

// `index` and `length` are null unless it checks an axis.
static void exit_unless(Shader *s, IrBuilder *b, IrValue *passes, IrValue *site, IrValue *index,
                        IrValue *length)
{
    IrValue *operands[EXIT_OPERAND_COUNT] = {passes, site, index ? index : ir_i32(b, 0),
                                             length ? length : ir_i32(b, 0)};
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        operands[EXIT_ITERATION + k] = shader_iteration(s, b, k);
    ir_emit_list(b, IR_ASSERT, operands, EXIT_OPERAND_COUNT);
}

static IrValue *site_of(Shader *s, const IrInst *inst, uint32_t axis)
{
    return shader_add_site(s, ir_check_site(inst, axis), inst->span);
}

// An index is checked even under --unchecked, since a stray one would reach the whole process.
static void lower_to_exits(Shader *s, IrBuilder *b, IrInst *inst)
{
    if (ir_is_access(inst->op)) {
        for (uint32_t k = 0; k < inst->access.axes; k++) {
            IrValue *index = ir_access_index(inst, k), *size = ir_access_size(inst, k);
            if (ir_live_checks(inst) >> k & 1)
                exit_unless(s, b, test_axis(b, inst, k), site_of(s, inst, k), index, size);
        }
        repeat_access(b, inst, flat_index(b, inst));
        ir_remove(inst);
    } else if (inst->op == IR_ASSERT) {
        if (faults_are_possible(s, inst))
            exit_unless(s, b, ir_operand(inst, 0), site_of(s, inst, 0), NULL, NULL);
        ir_remove(inst);
    } else if (live_checks(s, inst)) {
        IrValue *passes = ir_binary_int(b, IR_NE, ir_operand(inst, 1), 0);
        exit_unless(s, b, passes, site_of(s, inst, 0), NULL, NULL);
        inst->waived = inst->checks;
    }
}

void legalize_fault_exits(Shader *s)
{
    shader_rewrite(s, lower_to_exits);
}
