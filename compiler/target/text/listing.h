// Prints IR as source text for a language with braces. It knows lines, the names of values, nested
// expressions, `if` and loops; a Dialect spells the rest.
#ifndef TARGET_TEXT_LISTING_H
#define TARGET_TEXT_LISTING_H

#include "base/text.h"
#include "ir/ir.h"

typedef struct Listing Listing;

// ---- names.c -----------------------------------------------------------------------------------

// One scope. It is ready for use once `arena` and `is_reserved` are set.
typedef struct Names {
    Arena *arena;
    bool (*is_reserved)(const char *name); // by the language, or by the code around the user's
    const struct Names *outer;             // whose names this scope must not hide; may be null
    Map taken;
} Names;

// `wanted` in ASCII letters and digits, with a letter first and single underscores between words.
// `p.x` gives `p_x`, and null gives `t`.
const char *names_plain(Arena *arena, const char *wanted);

// names_plain, changed further if that is reserved or has been given out.
const char *names_claim(Names *names, const char *wanted);

// ---- nesting.c ---------------------------------------------------------------------------------

typedef struct {
    uint32_t uses;
    bool is_nested;
    uint32_t operations; // in its expression
    bool reads_memory;   // its expression does
    uint32_t writes;     // in its region, before it
} ValueUse;

// Fills in Listing.uses for the values of one function.
void nesting_find(Listing *l, const IrRegion *body);

// Whether the expression for `value` holds `part`, or is it.
bool nesting_mentions(const ValueUse *uses, const IrValue *value, const IrValue *part);

// ---- listing.c ---------------------------------------------------------------------------------

typedef struct {
    const char *text;
    bool is_compound; // it needs parentheses beside an operator
} Phrase;

#define WRITTEN ((Phrase){0})

// The labels of the operations that a dialect for host code is never given.
// clang-format off
#define NOT_SPELT_ON_HOST \
    case IR_IF: case IR_LOOP: case IR_YIELD: case IR_FORALL: case IR_TAKES_FORM: \
    case IR_FRAME_SWAPS: IR_DEVICE_OPS(IR_CASE)
// clang-format on

typedef struct {
    // What stands before ` = ` or `;`, such as `const int64_t x`. A variable may be assigned later.
    const char *(*declare)(Listing *l, const IrValue *value, const char *name, bool is_variable);
    Phrase (*constant)(Listing *l, ScalarType type, Scalar value); // of any type but bool
    // Spells any instruction but IF, LOOP and YIELD. It gives the expression for the one result, or
    // if there is none, a statement without its semicolon. Or it writes lines, and gives WRITTEN.
    Phrase (*instruction)(Listing *l, const IrInst *inst);
    // Optional: refuses instructions that nesting_find would nest.
    bool (*may_nest)(const IrInst *inst);
    // Optional: a place for the value that needs no declaration, or null.
    const char *(*home)(Listing *l, const IrValue *value);
    const char *forever;    // the head of a loop with no condition
    bool assumes_loops_end; // as C may, of any loop with a condition
} Dialect;

// A writer puts this first in a struct of its own, to which its callbacks cast it back.
struct Listing {
    Arena *arena;
    const Dialect *dialect;
    Text text;
    size_t depth;
    Names names;        // of the current function
    ValueUse *uses;     // by IrValue.id
    const char **spelt; // likewise: the name of each value that has been given one
};

// The module must gain no values afterwards.
Listing listing_create(const IrModule *module, const Dialect *dialect);

void listing_line(Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_blank(Listing *l);

// The line, followed by ` {`; and later the matching `}`, followed by `ending`.
void listing_open(Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_close(Listing *l, const char *ending);

// Comes once for each function, before any of its values is spelt. `globals` is its outer scope.
void listing_begin(Listing *l, const IrRegion *body, const Names *globals);

// All but the region's yield.
void listing_region(Listing *l, const IrRegion *region);

// The value's name, which is claimed at the first call.
const char *listing_name(Listing *l, const IrValue *value);

// A constant, a name or a nested expression: bare, or safe beside any operator.
const char *listing_value(Listing *l, const IrValue *value);
const char *listing_operand(Listing *l, const IrValue *value);

// The same for an instruction's operand.
#define listing_value_at(l, inst, position) listing_value(l, ir_operand(inst, position))
#define listing_operand_at(l, inst, position) listing_operand(l, ir_operand(inst, position))

// The values from `first` up to `end`, or all of an instruction's operands, with commas between.
const char *listing_values(Listing *l, const IrValues *values, size_t first, size_t end);
const char *listing_arguments(Listing *l, const IrInst *inst);

// Writes the line that gives a result its value for good.
void listing_define(Listing *l, const IrValue *value, const char *expression);

// Gives a new name, near to `wanted`, for what `text`, of the type of `like`, is worth now.
const char *listing_keep(Listing *l, const IrValue *like, const char *wanted, const char *text);

// Declares a variable for the value. `first` may be null.
void listing_declare(Listing *l, const IrValue *value, const char *first);

// One field of a LOAD or a STORE, by its position among those that the access covers: the value
// that is loaded if `stored` is null, and otherwise the statement that stores that.
typedef const char *FieldSpelling(Listing *l, const IrInst *access, const char *index,
                                  size_t position, const char *stored);

// Dialect.instruction for a LOAD or a STORE. `index` appears once for each field.
Phrase listing_access(Listing *l, const IrInst *access, const char *index, FieldSpelling *field);

// ---- phrases.c ---------------------------------------------------------------------------------

// Formatted text that needs no parentheses, and text that does.
#define phrase_simple(l, ...) ((Phrase){arena_printf((l)->arena, __VA_ARGS__), false})
#define phrase_compound(l, ...) ((Phrase){arena_printf((l)->arena, __VA_ARGS__), true})

// A number, which needs them if it is negative.
Phrase phrase_number(const char *text);

// The operator for operands of the type, as in C; null if the operation has none.
const char *phrase_operator(IrOp op, ScalarType type);

// The instruction's operands: after or around a symbol, as a function's arguments, and as a choice
// between the last two.
Phrase phrase_applied(Listing *l, const IrInst *inst, const char *symbol);
Phrase phrase_call(Listing *l, const IrInst *inst, const char *function);
Phrase phrase_choice(Listing *l, const IrInst *select);

// Enumerators of libgpuc, in small letters and without their prefix.
extern const char *const PHRASE_COUNTERS[];
extern const char *const PHRASE_FRAME_FIELDS[];
extern const char *const PHRASE_ARGUMENT_KINDS[];

static inline const char *phrase_bool(bool value)
{
    return value ? "true" : "false";
}

// A short decimal that reads back as this finite float, directly or by way of an f64.
const char *phrase_decimal(Arena *arena, ScalarType type, double value);

#endif
