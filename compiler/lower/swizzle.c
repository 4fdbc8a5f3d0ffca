// Lowers swizzles, and indices into vectors and matrices.
//
// The IR has only numbers, so each such place is a choice of leaves: one for a swizzle, and one for
// each value of an index. A choice is read or written under its own condition and leaf by leaf,
// since another iteration may own the rest of the element.
#include "lower/lowering.h"

// ---- Choosing ----------------------------------------------------------------------------------

// Of a value that is no place, a copy.
static Lvalue lower_whole(Lowerer *l, const Expr *expr)
{
    ExprKind base = under_fields(expr)->kind;
    Lvalue place = base == EXPR_VARIABLE || base == EXPR_ELEMENT
                       ? lower_place(l, expr)
                       : (Lvalue){.first = slots_add(l, lower_expr(l, expr))};
    size_t *leaves = arena_array(l->arena, size_t, expr->type->leaves.count);
    for (size_t i = 0; i < expr->type->leaves.count; i++)
        leaves[i] = i;
    vec_push(l->arena, &place.choices, (LeafChoice){ir_bool(l->module, true), leaves});
    return place;
}

static const size_t *pick_leaves(Lowerer *l, const size_t *leaves, const Expr *swizzle)
{
    size_t *picked = arena_array(l->arena, size_t, swizzle->type->leaves.count);
    for (size_t i = 0; i < swizzle->type->leaves.count; i++)
        picked[i] = leaves[swizzle->picks[i]];
    return picked;
}

// On the device only an access can fault with an index, so one stands in that nothing uses.
static void check_index(Lowerer *l, const Expr *compound, IrValue *index)
{
    IrBuilder *b = &l->b;
    uint32_t count = (uint32_t)compound->type->fields.count;
    const char *name = compound->kind == EXPR_VARIABLE && compound->variable->name
                           ? compound->variable->name
                           : compound->type->name;
    if (b->side == SIDE_HOST) {
        IrValue *number = ir_as_unsigned(b, index);
        ir_fault_if(
            b, ir_binary(b, IR_LE, ir_integer_like(b, number, count), number),
            DIAG_INDEX_OUT_OF_RANGE,
            arena_printf(l->arena, "index {} is out of range for `%s` of length %u", name, count),
            &index);
        return;
    }
    IrValue *array = ir_storage(b, ir_array_of(l->module, SPACE_PRIVATE, SCALAR_U32, count), name);
    ir_emit(b, IR_CLEAR, array);
    IrValue *length = int_constant(l, count);
    ir_add_result(l->module, ir_access(b, IR_LOAD, array, 1, &index, &length), SCALAR_U32, NULL);
}

static void choose_by_index(Lowerer *l, const Expr *expr, Lvalue *place)
{
    const Expr *compound = expr_operand(expr, 0);
    IrValue *index = array_index(l, lower_scalar(l, expr_operand(expr, 1)));
    lower_at(l, expr->span);
    check_index(l, compound, index);

    const LeafChoice *earlier = place->choices.items;
    size_t count = place->choices.count;
    place->choices = (LeafChoices){0};
    for (size_t k = 0; k < compound->type->fields.count; k++) {
        IrValue *is_this = ir_binary_int(&l->b, IR_EQ, index, (int64_t)k);
        for (size_t i = 0; i < count; i++)
            vec_push(l->arena, &place->choices,
                     (LeafChoice){ir_binary(&l->b, IR_AND, earlier[i].condition, is_this),
                                  earlier[i].leaves + compound->type->fields.items[k].first_leaf});
    }
}

Lvalue lower_picked(Lowerer *l, const Expr *expr)
{
    const Expr *inner = expr_operand(expr, 0);
    Lvalue place =
        expr_is_part(under_fields(inner)) ? lower_picked(l, inner) : lower_whole(l, inner);
    place.type = expr->type;
    if (expr->kind == EXPR_COMPONENT) {
        choose_by_index(l, expr, &place);
        return place;
    }
    for (size_t i = 0; i < place.choices.count; i++) {
        LeafChoice *choice = &place.choices.items[i];
        choice->leaves = expr->kind == EXPR_FIELD ? choice->leaves + expr->field->first_leaf
                                                  : pick_leaves(l, choice->leaves, expr);
    }
    return place;
}

// ---- Reading and writing -----------------------------------------------------------------------

// Moves the chosen leaves to the slots from `first` on, or with `stores` the other way.
static void move_leaves(Lowerer *l, const Lvalue *place, const size_t *leaves, size_t first,
                        bool stores)
{
    for (size_t i = 0; i < place->type->leaves.count; i++) {
        Lvalue chosen = *place, slot = {.type = type_component(place->type), .first = first + i};
        chosen.type = slot.type;
        chosen.first += leaves[i];
        chosen.choices = (LeafChoices){0};
        place_store(l, stores ? &chosen : &slot, place_load(l, stores ? &slot : &chosen));
    }
}

static void move_each_choice(Lowerer *l, const Lvalue *place, size_t first, bool stores)
{
    for (size_t i = 0; i < place->choices.count; i++) {
        LeafChoice choice = place->choices.items[i];
        if (choice.condition->is_constant) {
            if (choice.condition->constant.u)
                move_leaves(l, place, choice.leaves, first, stores);
            continue;
        }
        Branch branch = branch_begin(l, choice.condition);
        move_leaves(l, place, choice.leaves, first, stores);
        branch_else(l, &branch);
        branch_end(l, &branch);
    }
}

Value picked_load(Lowerer *l, const Lvalue *place)
{
    size_t first = slots_add(l, value_blank(l, place->type, SPACE_PRIVATE));
    move_each_choice(l, place, first, false);
    return slots_read(l, first, place->type);
}

void picked_store(Lowerer *l, const Lvalue *place, Value value)
{
    move_each_choice(l, place, slots_add(l, value), true);
}
