// A carried value is one variable, both as the header's parameter and as the loop's result.
#include "target/text/listing.h"

#include <string.h>

enum {
    INDENT_COLUMNS = 4,
    MAX_INDENT = 40, // levels; deeper code stays there, so the text grows no faster than the IR
    NO_COUNTER = -1,
};

Listing listing_create(const IrModule *module, const Dialect *dialect)
{
    return (Listing){
        .arena = module->arena,
        .dialect = dialect,
        .uses = arena_array(module->arena, ValueUse, module->value_count),
        .spelt = arena_array(module->arena, const char *, module->value_count),
    };
}

// ---- Lines -------------------------------------------------------------------------------------

static void write_line(Listing *l, const char *line, const char *ending)
{
    int levels = l->depth < MAX_INDENT ? (int)l->depth : MAX_INDENT;
    text_printf(l->arena, &l->text, "%*s%s%s\n", levels * INDENT_COLUMNS, "", line, ending);
}

void listing_line(Listing *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(l, arena_vprintf(l->arena, format, arguments), "");
    va_end(arguments);
}

void listing_blank(Listing *l)
{
    text_append(l->arena, &l->text, "\n", 1);
}

void listing_open(Listing *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *head = arena_vprintf(l->arena, format, arguments);
    va_end(arguments);
    write_line(l, head, *head ? " {" : "{");
    l->depth++;
}

void listing_close(Listing *l, const char *ending)
{
    l->depth--;
    write_line(l, "}", ending);
}

// ---- Values ------------------------------------------------------------------------------------

void listing_begin(Listing *l, const IrRegion *body, const Names *globals)
{
    l->names = (Names){l->arena, globals->is_reserved, .outer = globals};
    nesting_find(l, body);
}

const char *listing_name(Listing *l, const IrValue *value)
{
    if (!l->spelt[value->id])
        l->spelt[value->id] = names_claim(&l->names, value->name);
    return l->spelt[value->id];
}

static Phrase phrase_of(Listing *l, const IrValue *value)
{
    if (value->is_constant && value->type == SCALAR_BOOL)
        return (Phrase){phrase_bool(value->constant.u), false};
    if (value->is_constant)
        return l->dialect->constant(l, value->type, value->constant);
    if (l->uses[value->id].is_nested)
        return l->dialect->instruction(l, value->inst);
    return (Phrase){listing_name(l, value), false};
}

const char *listing_value(Listing *l, const IrValue *value)
{
    return phrase_of(l, value).text;
}

const char *listing_operand(Listing *l, const IrValue *value)
{
    Phrase phrase = phrase_of(l, value);
    return phrase.is_compound ? arena_printf(l->arena, "(%s)", phrase.text) : phrase.text;
}

const char *listing_values(Listing *l, const IrValues *values, size_t first, size_t end)
{
    Text list = {0};
    for (size_t k = first; k < end; k++)
        text_add_item(l->arena, &list, "%s", listing_value(l, values->items[k]));
    return text_string(&list);
}

const char *listing_arguments(Listing *l, const IrInst *inst)
{
    return listing_values(l, &inst->operands, 0, inst->operands.count);
}

static bool finds_home(Listing *l, const IrValue *value)
{
    const char *home = l->dialect->home ? l->dialect->home(l, value) : NULL;
    if (home)
        l->spelt[value->id] = home;
    return home;
}

static const char *declaration(Listing *l, const IrValue *value, bool is_variable)
{
    return finds_home(l, value)
               ? listing_name(l, value)
               : l->dialect->declare(l, value, listing_name(l, value), is_variable);
}

void listing_define(Listing *l, const IrValue *value, const char *expression)
{
    listing_line(l, "%s = %s;", declaration(l, value, false), expression);
}

const char *listing_keep(Listing *l, const IrValue *like, const char *wanted, const char *text)
{
    const char *name = names_claim(&l->names, wanted);
    listing_line(l, "%s = %s;", l->dialect->declare(l, like, name, false), text);
    return name;
}

void listing_declare(Listing *l, const IrValue *value, const char *first)
{
    if (first)
        listing_line(l, "%s = %s;", declaration(l, value, true), first);
    else if (!finds_home(l, value))
        listing_line(l, "%s;", l->dialect->declare(l, value, listing_name(l, value), true));
}

Phrase listing_access(Listing *l, const IrInst *access, const char *index, FieldSpelling *field)
{
    if (access->results.count == 1)
        return (Phrase){field(l, access, index, 0, NULL), false};
    for (size_t k = 0; k < access->results.count; k++)
        listing_define(l, access->results.items[k], field(l, access, index, k, NULL));
    for (size_t first = ir_access_values(access), k = first; k < access->operands.count; k++)
        listing_line(l, "%s;", field(l, access, index, k - first, listing_value_at(l, access, k)));
    return WRITTEN;
}

// ---- Branches ----------------------------------------------------------------------------------

static void write_arm(Listing *l, const IrInst *branch, const IrRegion *arm)
{
    listing_region(l, arm);
    for (size_t k = 0; k < branch->results.count; k++)
        listing_line(l, "%s = %s;", listing_name(l, branch->results.items[k]),
                     listing_value(l, ir_yielded(arm, k)));
}

static bool does_nothing(const IrInst *branch, size_t arm)
{
    return branch->results.count == 0 && branch->regions[arm]->first->op == IR_YIELD;
}

static void write_if(Listing *l, const IrInst *branch)
{
    const IrValue *condition = ir_operand(branch, 0);
    for (size_t k = 0; k < branch->results.count; k++)
        listing_declare(l, branch->results.items[k], NULL);
    if (does_nothing(branch, IR_THEN)) {
        listing_open(l, "if (!%s)", listing_operand(l, condition));
    } else {
        listing_open(l, "if (%s)", listing_value(l, condition));
        write_arm(l, branch, branch->regions[IR_THEN]);
        if (!does_nothing(branch, IR_ELSE)) {
            listing_close(l, " else {");
            l->depth++;
        }
    }
    write_arm(l, branch, branch->regions[IR_ELSE]);
    listing_close(l, "");
}

// ---- Loops -------------------------------------------------------------------------------------

static const IrValue *carried(const IrInst *loop, size_t position)
{
    return loop->regions[IR_HEADER]->parameters.items[position];
}

static const IrValue *next_value(const IrInst *loop, size_t position)
{
    return ir_yielded(loop->regions[IR_BODY], 1 + position);
}

static bool is_one_expression(const Listing *l, const IrRegion *header)
{
    for (const IrInst *inst = header->first; inst != header->last; inst = inst->next) {
        if (inst->results.count != 1 || !l->uses[ir_result(inst)->id].is_nested)
            return false;
    }
    return true;
}

static bool has_condition_in_head(const Listing *l, const IrInst *loop)
{
    return is_one_expression(l, loop->regions[IR_HEADER]) &&
           !(l->dialect->assumes_loops_end && (loop->facts & FACT_MAY_NOT_END));
}

// The carried value that a `for` can step: it goes up by a constant, and ends with the loop.
static ptrdiff_t find_counter(const Listing *l, const IrInst *loop)
{
    if (!has_condition_in_head(l, loop))
        return NO_COUNTER;
    for (size_t k = 0; k < loop->results.count; k++) {
        const IrInst *step = ir_defined_by(next_value(loop, k), IR_ADD);
        if (step && l->uses[ir_result(step)->id].is_nested &&
            ir_operand(step, 0) == carried(loop, k) && ir_operand(step, 1)->is_constant &&
            l->uses[loop->results.items[k]->id].uses == 0)
            return (ptrdiff_t)k;
    }
    return NO_COUNTER;
}

static bool is_assigned(const IrInst *loop, size_t position, ptrdiff_t counter)
{
    return (ptrdiff_t)position != counter && next_value(loop, position) != carried(loop, position);
}

// The text for `value`, saved first if assigning the first `count` carried values would change it.
static const char *kept_from(Listing *l, const IrInst *loop, const IrValue *value, size_t count,
                             ptrdiff_t counter)
{
    const char *text = listing_value(l, value);
    for (size_t k = 0; k < count; k++) {
        if (is_assigned(loop, k, counter) && nesting_mentions(l->uses, value, carried(loop, k)))
            return listing_keep(l, value, "next", text);
    }
    return text;
}

static void write_carry(Listing *l, const IrInst *loop, ptrdiff_t counter)
{
    size_t count = loop->results.count;
    const IrValue *again = ir_yielded(loop->regions[IR_BODY], 0);
    const char *goes_on = kept_from(l, loop, again, count, counter);
    const char **texts = arena_array(l->arena, const char *, count);
    for (size_t k = 0; k < count; k++) {
        if (is_assigned(loop, k, counter))
            texts[k] = kept_from(l, loop, next_value(loop, k), k, counter);
    }
    for (size_t k = 0; k < count; k++) {
        if (texts[k])
            listing_line(l, "%s = %s;", listing_name(l, carried(loop, k)), texts[k]);
    }
    if (!ir_is_integer(again, true))
        listing_line(l, strchr(goes_on, ' ') ? "if (!(%s)) { break; }" : "if (!%s) { break; }",
                     goes_on);
}

static void open_counted(Listing *l, const IrInst *loop, size_t counter)
{
    const char *start = listing_value(l, ir_operand(loop, counter));
    const char *declared = declaration(l, carried(loop, counter), true);
    const char *name = listing_name(l, carried(loop, counter));
    const char *next = listing_value(l, next_value(loop, counter));
    bool adds_one = strcmp(next, arena_printf(l->arena, "%s + 1", name)) == 0;
    listing_open(l, "for (%s = %s; %s; %s%s%s)", declared, start,
                 listing_value(l, ir_yielded(loop->regions[IR_HEADER], 0)), name,
                 adds_one ? "++" : " = ", adds_one ? "" : next);
}

static void open_loop(Listing *l, const IrInst *loop, ptrdiff_t counter)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrValue *condition = ir_yielded(header, 0);
    if (counter != NO_COUNTER) {
        open_counted(l, loop, (size_t)counter);
    } else if (has_condition_in_head(l, loop) && !condition->is_constant) {
        listing_open(l, "while (%s)", listing_value(l, condition));
    } else {
        listing_open(l, "%s", l->dialect->forever);
        listing_region(l, header);
        if (!ir_is_integer(condition, true))
            listing_line(l, "if (!%s) { break; }", listing_operand(l, condition));
    }
}

static void write_loop(Listing *l, const IrInst *loop)
{
    ptrdiff_t counter = find_counter(l, loop);
    for (size_t k = 0; k < loop->results.count; k++) {
        const IrValue *variable = carried(loop, k), *result = loop->results.items[k];
        l->uses[variable->id].uses += l->uses[result->id].uses;
        if ((ptrdiff_t)k != counter)
            listing_declare(l, variable, listing_value(l, ir_operand(loop, k)));
        l->spelt[result->id] = listing_name(l, variable);
    }
    open_loop(l, loop, counter);
    listing_region(l, loop->regions[IR_BODY]);
    write_carry(l, loop, counter);
    listing_close(l, "");
}

// ---- Regions -----------------------------------------------------------------------------------

static void write_statement(Listing *l, const IrInst *inst)
{
    const char *text = l->dialect->instruction(l, inst).text;
    // Only a call can stand as a statement with its result dropped.
    bool is_call = inst->op == IR_CALL || inst->op == IR_ATOMIC;
    if (text && inst->results.count == 1 && (!is_call || l->uses[ir_result(inst)->id].uses > 0))
        listing_define(l, ir_result(inst), text);
    else if (text)
        listing_line(l, "%s;", text);
}

void listing_region(Listing *l, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        if (inst->op == IR_IF)
            write_if(l, inst);
        else if (inst->op == IR_LOOP)
            write_loop(l, inst);
        else if (inst->results.count != 1 || !l->uses[ir_result(inst)->id].is_nested)
            write_statement(l, inst);
    }
}
