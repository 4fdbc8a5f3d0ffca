// A survey of the function finds its constants and where each value is last used. One walk then
// writes the code.
//
// A region's registers are reused after its end. To save the moves at a yield, a value is computed
// straight into the register that it is yielded to, if what that register held is dead by then.
#include "vm/bytecode.h"

#include "target/emit.h"

// A register that a value is yielded to, and the last position at which its old value is needed.
typedef struct {
    uint32_t reg; // 0 for none
    uint32_t needed_until;
} Destination;

// Positions count instructions in program order.
struct ValueNotes {
    const Code *user; // of a constant: the latest function to give it a register
    uint32_t reg;
    uint32_t written_at; // no earlier position runs after its register has been written
    uint32_t last_use;
    uint32_t use_count;
    Destination destination;
    bool modified; // of a handle
};

typedef struct {
    uint32_t to;
    uint32_t from;
} RegisterMove;

typedef struct {
    const Bytecode *bytecode;
    Arena *arena;
    ValueNotes *values;
    Code *code;
    uint32_t position;
    uint32_t next_register;
    bool pauses;             // see Bytecode.pauses_open_loops
    uint32_t meetings;       // barriers and warp operations so far
    VEC(RegisterMove) moves; // that are to happen all at once
    VEC(bool) overwritten;   // by register: whether one of `moves` goes there
} Assembler;

// The first two constants of every function.
enum {
    ZERO_REGISTER,
    NO_LIMIT_REGISTER
};

static ValueNotes *notes(const Assembler *a, const IrValue *value)
{
    return &a->values[value->id];
}

static uint32_t operand_register(const Assembler *a, const IrInst *inst, size_t position)
{
    return notes(a, ir_operand(inst, position))->reg;
}

// ---- Survey ------------------------------------------------------------------------------------

static uint32_t add_constant(Assembler *a, Scalar value)
{
    vec_push(a->arena, &a->code->constants, (Register){.scalar = value});
    return (uint32_t)a->code->constants.count - 1;
}

static void survey_use(Assembler *a, const IrValue *value)
{
    ValueNotes *used = notes(a, value);
    used->last_use = a->position;
    used->use_count++;
    if (value->is_constant && used->user != a->code) {
        used->user = a->code;
        used->reg = add_constant(a, value->constant);
    }
}

static void survey_storage(Assembler *a, const IrValue *handle)
{
    uint32_t reg = notes(a, handle)->reg = add_constant(a, (Scalar){0});
    // A shader's accesses do not know their arrays' lengths, so the next register has this one's.
    if (a->bytecode->is_legalised)
        add_constant(a, (Scalar){.u = storage_length(handle->array)});
    vec_push(a->arena, &a->code->storage,
             (Storage){handle, reg, emit_element(a->arena, handle->array)});
}

static void survey_region(Assembler *a, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        uint32_t written_at = ++a->position;
        for (size_t k = 0; k < inst->operands.count; k++)
            survey_use(a, ir_operand(inst, k));
        for (size_t k = 0; k < inst->region_count; k++)
            survey_region(a, inst->regions[k]);

        if (inst->op == IR_STORAGE)
            survey_storage(a, ir_result(inst));
        if (inst->op == IR_STORE || inst->op == IR_ATOMIC || inst->op == IR_COPY)
            notes(a, ir_operand(inst, 0))->modified = true;
        // An arm sets the results as it ends. A load reads its index again for each field.
        if (inst->op == IR_IF)
            written_at = a->position;
        else if (inst->op == IR_LOAD && inst->results.count > 1)
            written_at--;
        for (size_t k = 0; k < inst->results.count; k++)
            notes(a, inst->results.items[k])->written_at = written_at;
    }
}

// ---- Registers and moves -----------------------------------------------------------------------

static uint32_t new_register(Assembler *a)
{
    if (a->next_register == a->code->register_count)
        a->code->register_count++;
    return a->next_register++;
}

// Gives a result its register. Afterwards its `destination` describes that register.
static uint32_t define(Assembler *a, const IrValue *value)
{
    ValueNotes *defined = notes(a, value);
    if (!defined->destination.reg || defined->destination.needed_until > defined->written_at)
        defined->destination = (Destination){.reg = new_register(a)};
    return defined->reg = defined->destination.reg;
}

static void suggest(Assembler *a, const IrRegion *region, size_t position, Destination destination)
{
    const IrValue *value = ir_yielded(region, position);
    if (value->inst && value->inst->parent == region)
        notes(a, value)->destination = destination;
}

static size_t here(const Assembler *a)
{
    return a->code->instructions.count;
}

static size_t emit(Assembler *a, const IrInst *source, VmInst instruction)
{
    instruction.source = source;
    vec_push(a->arena, &a->code->instructions, instruction);
    return here(a) - 1;
}

static void add_move(Assembler *a, uint32_t to, uint32_t from)
{
    if (to != from)
        vec_push(a->arena, &a->moves, (RegisterMove){to, from});
}

// Moves the operands of `inst`, from `first` on, to the results of `owner`, and makes any moves
// that were added before.
static void emit_moves(Assembler *a, const IrInst *inst, size_t first, const IrInst *owner)
{
    for (size_t k = 0; k < owner->results.count; k++)
        add_move(a, notes(a, owner->results.items[k])->reg, operand_register(a, inst, first + k));
    while (a->overwritten.count < a->code->register_count)
        vec_push(a->arena, &a->overwritten, false);

    RegisterMove *moves = a->moves.items;
    for (size_t k = 0; k < a->moves.count; k++)
        a->overwritten.items[moves[k].to] = true;
    for (size_t k = 0; k < a->moves.count; k++) {
        if (!a->overwritten.items[moves[k].from])
            continue;
        uint32_t saved = new_register(a);
        emit(a, inst, (VmInst){.opcode = BC_MOVE, .a = saved, .b = moves[k].from});
        moves[k].from = saved;
    }
    for (size_t k = 0; k < a->moves.count; k++) {
        emit(a, inst, (VmInst){.opcode = BC_MOVE, .a = moves[k].to, .b = moves[k].from});
        a->overwritten.items[moves[k].to] = false;
    }
    a->moves.count = 0;
}

// ---- Opcodes -----------------------------------------------------------------------------------

static bool is_among(ScalarType type, unsigned types)
{
    return (types >> type) & 1;
}

// A divisor without a check is either known not to be zero, or meant to give zero if it is.
static bool checks_divisor(const IrInst *inst)
{
    if (inst->op != IR_DIV && inst->op != IR_REM)
        return false;
    const IrValue *divisor = ir_operand(inst, 1);
    return !scalar_is_float(divisor->type) &&
           (inst->checks || (divisor->is_constant && !ir_is_integer(divisor, 0)));
}

static Opcode arith_opcode(const IrInst *inst)
{
    ScalarType type = ir_operand(inst, 0)->type;
#define X(name, operation, types, ...)                       \
    if (inst->op == IR_##operation && is_among(type, types)) \
        return BC_##name;
    if (checks_divisor(inst)) {
        DIVISION_OPCODES(X)
        return BC_DIVIDE;
    }
    ARITH_OPCODES(X)
    COMPARISON_OPCODES(X)
#undef X
    return BC_ARITH;
}

static Opcode cast_opcode(ScalarType to, ScalarType from)
{
#define X(name, to_types, from_types, ...)                    \
    if (is_among(to, to_types) && is_among(from, from_types)) \
        return BC_##name;
    CAST_OPCODES(X)
#undef X
    return BC_CAST;
}

static Opcode access_opcode(IrOp op, ScalarType type)
{
#define X(name, types, ...)    \
    if (is_among(type, types)) \
        return op == IR_LOAD ? BC_LOAD_##name : BC_STORE_##name;
    ACCESS_OPCODES(X)
#undef X
    return BC_DELEGATE;
}

// BC_BRANCH if `opcode` is no comparison.
static Opcode branch_opcode(Opcode opcode)
{
#define X(name, ...)         \
    if (opcode == BC_##name) \
        return BC_BRANCH_##name;
    COMPARISON_OPCODES(X)
#undef X
    return BC_BRANCH;
}

// ---- Plain instructions ------------------------------------------------------------------------

static void emit_computation(Assembler *a, const IrInst *inst, Opcode opcode)
{
    uint32_t operands[3] = {0};
    for (size_t k = 0; k < inst->operands.count; k++)
        operands[k] = operand_register(a, inst, k);
    emit(a, inst,
         (VmInst){.opcode = opcode,
                  .a = define(a, ir_result(inst)),
                  .b = operands[0],
                  .c = operands[1],
                  .d = operands[2]});
}

static void emit_delegate(Assembler *a, const IrInst *inst, uint32_t flat_index)
{
    size_t operands = inst->operands.count;
    uint32_t *registers = arena_array(a->arena, uint32_t, operands + inst->results.count);
    for (size_t k = 0; k < operands; k++)
        registers[k] = operand_register(a, inst, k);
    for (size_t k = 0; k < inst->results.count; k++)
        registers[operands + k] = define(a, inst->results.items[k]);
    emit(a, inst, (VmInst){.opcode = BC_DELEGATE, .c = flat_index, .registers = registers});

    a->code->has_barriers |= inst->op == IR_BARRIER;
    a->code->has_warp_operations |= inst->op == IR_WARP;
    a->meetings += inst->op == IR_BARRIER || inst->op == IR_WARP;
}

static uint32_t emit_flat_index(Assembler *a, const IrInst *access)
{
    uint32_t flat = new_register(a);
    for (uint32_t axis = 0; axis < access->access.axes; axis++) {
        emit(a, access,
             (VmInst){.opcode = BC_AXIS,
                      .a = flat,
                      .b = axis == 0 ? ZERO_REGISTER : flat,
                      .c = notes(a, ir_access_index(access, axis))->reg,
                      .d = notes(a, ir_access_size(access, axis))->reg,
                      .axis = axis});
    }
    return flat;
}

// The reference device watches all memory in which threads could race.
static bool is_delegated_access(const Assembler *a, const IrInst *access)
{
    const IrValue *handle = ir_access_array(access);
    const IrArrayType *type = handle->array;
    if (access->op == IR_ATOMIC || access->op == IR_ACCUMULATE || type->space == SPACE_SHARED ||
        (type->space == SPACE_BUFFER && (notes(a, handle)->modified || a->bytecode->is_legalised)))
        return true;
    for (size_t k = 0; k < type->field_count; k++) {
        if (access_opcode(access->op, type->fields[k].type) == BC_DELEGATE)
            return true;
    }
    return false;
}

static void emit_access(Assembler *a, const IrInst *access)
{
    bool is_legalised = a->bytecode->is_legalised;
    if (is_delegated_access(a, access)) {
        emit_delegate(a, access,
                      is_legalised ? notes(a, ir_access_index(access, 0))->reg
                                   : emit_flat_index(a, access));
        return;
    }
    const IrArrayType *type = ir_access_array(access)->array;
    bool is_flat = access->access.axes == 1;
    VmInst move = {
        .b = operand_register(a, access, 0),
        .c = is_flat ? notes(a, ir_access_index(access, 0))->reg : emit_flat_index(a, access),
        .d = is_flat ? notes(a, ir_access_size(access, 0))->reg : NO_LIMIT_REGISTER,
        .field.stride = type->stride,
    };
    move.d = is_legalised ? move.b + 1 : move.d;
    bool loads = access->op == IR_LOAD;
    size_t values = ir_access_values(access);
    for (size_t k = 0; k < ir_access_field_count(access); k++) {
        IrField field = type->fields[access->access.first_field + k];
        move.opcode = access_opcode(access->op, field.type);
        move.field.offset = field.offset;
        move.a =
            loads ? define(a, access->results.items[k]) : operand_register(a, access, values + k);
        emit(a, access, move);
    }
}

// ---- Control flow ------------------------------------------------------------------------------

static void emit_instructions(Assembler *a, const IrRegion *region);

static void aim(Assembler *a, size_t jump, size_t target)
{
    a->code->instructions.items[jump].jump.distance = (int32_t)target - (int32_t)jump;
}

// A jump that is taken if the first operand of `inst`, found in `reg`, is false. It takes the place
// of a comparison that was made just now and for nothing else.
static size_t emit_branch_unless(Assembler *a, const IrInst *inst, uint32_t reg)
{
    const IrValue *condition = ir_operand(inst, 0);
    if (here(a) > 0 && condition->inst == inst->previous && notes(a, condition)->use_count == 1) {
        VmInst *last = &vec_last(&a->code->instructions);
        if (last->source == condition->inst && branch_opcode(last->opcode) != BC_BRANCH) {
            last->opcode = branch_opcode(last->opcode);
            return here(a) - 1;
        }
    }
    return emit(a, inst, (VmInst){.opcode = BC_BRANCH, .b = reg});
}

static void emit_stop(Assembler *a, const IrRegion *region)
{
    if (a->bytecode->stops_after_regions)
        emit(a, region->last, (VmInst){.opcode = BC_DELEGATE});
}

static void emit_arm(Assembler *a, const IrInst *branch, const IrRegion *arm)
{
    uint32_t first_register = a->next_register;
    for (size_t k = 0; k < branch->results.count; k++)
        suggest(a, arm, k, notes(a, branch->results.items[k])->destination);
    emit_instructions(a, arm);
    if (arm->first != arm->last)
        emit_stop(a, arm);
    emit_moves(a, arm->last, 0, branch);
    a->next_register = first_register;
}

static void emit_if(Assembler *a, const IrInst *branch)
{
    size_t to_else = emit_branch_unless(a, branch, operand_register(a, branch, 0));
    for (size_t k = 0; k < branch->results.count; k++)
        define(a, branch->results.items[k]);
    emit_arm(a, branch, branch->regions[IR_THEN]);
    size_t to_end = emit(a, branch, (VmInst){.opcode = BC_JUMP});
    emit_arm(a, branch, branch->regions[IR_ELSE]);

    bool else_is_empty = here(a) == to_end + 1;
    aim(a, to_end, here(a));
    aim(a, to_else, else_is_empty ? to_end : to_end + 1);
    a->code->instructions.count -= else_is_empty;
}

// Carries the values on. Gives the jump out of the loop, or 0 if the body always repeats.
static size_t emit_body_yield(Assembler *a, const IrInst *loop)
{
    const IrInst *yield = loop->regions[IR_BODY]->last;
    const IrValue *again = ir_operand(yield, 0);
    uint32_t reg = notes(a, again)->reg;
    if (again->region == loop->regions[IR_HEADER]) {
        reg = new_register(a);
        add_move(a, reg, notes(a, again)->reg);
    }
    emit_moves(a, yield, 1, loop);
    return ir_is_integer(again, true) ? 0 : emit_branch_unless(a, yield, reg);
}

// A header that is one branch is repeated here, which saves a jump in each iteration.
static void emit_back_edge(Assembler *a, const IrInst *loop, size_t top, size_t header_exit)
{
    if (header_exit > top) {
        aim(a, emit(a, loop, (VmInst){.opcode = BC_JUMP}), top);
        return;
    }
    VmInst test = a->code->instructions.items[top];
    test.jump.when = true;
    aim(a, emit(a, loop, test), top + 1);
}

// A carried value has one register, both as the header's parameter and as the loop's result.
static void emit_loop(Assembler *a, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    for (size_t k = 0; k < loop->results.count; k++) {
        ValueNotes *carried = notes(a, header->parameters.items[k]);
        carried->reg = define(a, loop->results.items[k]);
        suggest(a, body, 1 + k, (Destination){carried->reg, carried->last_use});
    }
    uint32_t first_register = a->next_register;
    uint32_t meetings_before = a->meetings;
    emit_moves(a, loop, 0, loop);

    size_t top = here(a);
    emit_instructions(a, header);
    size_t header_exit = emit_branch_unless(a, header->last, operand_register(a, header->last, 0));
    emit_instructions(a, body);
    emit_stop(a, body);
    size_t body_exit = emit_body_yield(a, loop);
    // Threads wait for each other here, so that those in different iterations never meet.
    bool meets = a->meetings > meetings_before && !a->bytecode->stops_after_regions;
    if (meets || (a->pauses && (loop->facts & FACT_MAY_NOT_END)))
        emit(a, loop, (VmInst){.opcode = BC_DELEGATE});
    emit_back_edge(a, loop, top, header_exit);

    aim(a, header_exit, here(a));
    if (body_exit)
        aim(a, body_exit, here(a));
    a->next_register = first_register;
}

static void emit_instruction(Assembler *a, const IrInst *inst)
{
    if (inst->op == IR_IF)
        emit_if(a, inst);
    else if (inst->op == IR_LOOP)
        emit_loop(a, inst);
    else if (ir_is_access(inst->op))
        emit_access(a, inst);
    else if (ir_is_arith(inst->op) && ir_operand(inst, 0)->type != SCALAR_STRING)
        emit_computation(a, inst, arith_opcode(inst));
    else if (inst->op == IR_MUL_ADD)
        emit_computation(a, inst,
                         ir_result(inst)->type == SCALAR_F32 ? BC_MUL_ADD_F32 : BC_MUL_ADD_F64);
    else if (inst->op == IR_FMA)
        emit_computation(a, inst, ir_result(inst)->type == SCALAR_F32 ? BC_FMA_F32 : BC_FMA_F64);
    else if (inst->op == IR_LOW_WORD || inst->op == IR_HIGH_WORD)
        emit_computation(a, inst, inst->op == IR_LOW_WORD ? BC_LOW_WORD : BC_HIGH_WORD);
    else if (inst->op == IR_FROM_WORDS)
        emit_computation(a, inst, BC_FROM_WORDS);
    else if (inst->op == IR_CAST)
        emit_computation(a, inst, cast_opcode(ir_result(inst)->type, ir_operand(inst, 0)->type));
    else if (inst->op == IR_BITCAST)
        emit_computation(a, inst, BC_BITCAST);
    else if (inst->op == IR_SELECT)
        emit_computation(a, inst, BC_SELECT);
    else if (inst->op != IR_STORAGE)
        emit_delegate(a, inst, ZERO_REGISTER);
}

// All but the yield.
static void emit_instructions(Assembler *a, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next)
        emit_instruction(a, inst);
}

static Code *assemble(const Bytecode *bytecode, const IrFunc *func)
{
    const IrRegion *body = func->body;
    Code *code = arena_new(bytecode->arena, Code);
    Assembler a = {bytecode, bytecode->arena, bytecode->values, .code = code};
    a.pauses = bytecode->pauses_open_loops && func->side == SIDE_HOST;
    add_constant(&a, (Scalar){.u = 0});
    add_constant(&a, (Scalar){.u = UINT64_MAX});
    survey_region(&a, body);

    a.next_register = code->register_count = (uint32_t)code->constants.count;
    for (size_t k = 0; k < body->parameters.count; k++)
        notes(&a, body->parameters.items[k])->reg = new_register(&a);
    emit_instructions(&a, body);
    emit_delegate(&a, body->last, ZERO_REGISTER);
    return code;
}

Bytecode bytecode_create(const IrModule *module)
{
    return (Bytecode){
        .arena = module->arena,
        .values = arena_array(module->arena, ValueNotes, module->value_count),
        .code = arena_array(module->arena, Code *, module->func_count),
    };
}

const Code *bytecode_of(const Bytecode *bytecode, const IrFunc *func)
{
    if (!bytecode->code[func->id])
        bytecode->code[func->id] = assemble(bytecode, func);
    return bytecode->code[func->id];
}

const Code *code_split_mul_adds(Arena *arena, const Code *code)
{
    Code *copy = arena_copy(arena, code, sizeof *code);
    size_t count = code->instructions.count;
    copy->instructions.items = arena_copy(arena, code->instructions.items, count * sizeof(VmInst));
    for (size_t k = 0; k < count; k++) {
        Opcode *opcode = &copy->instructions.items[k].opcode;
        if (*opcode == BC_MUL_ADD_F32)
            *opcode = BC_SPLIT_MUL_ADD_F32;
        else if (*opcode == BC_MUL_ADD_F64)
            *opcode = BC_SPLIT_MUL_ADD_F64;
    }
    return copy;
}
