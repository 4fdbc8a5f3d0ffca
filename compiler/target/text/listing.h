// Prints IR as source text for a language with braces. It knows lines, the names of values, nested
// expressions, `if` and loops; a Dialect spells the rest.
#ifndef TARGET_TEXT_LISTING_H
#define TARGET_TEXT_LISTING_H

#include "base/text.h"
#include "target/text/names.h"
#include "target/text/nesting.h"

typedef struct Listing Listing;

typedef struct {
    const char *text;
    bool is_compound; // it needs parentheses beside an operator
} Phrase;

typedef struct {
    // What stands before ` = ` or `;`, such as `const int64_t x`. A variable may be assigned later.
    const char *(*declare)(Listing *l, const IrValue *value, const char *name, bool is_variable);
    Phrase (*constant)(Listing *l, const IrValue *constant);
    // Whether `expression` can spell the instruction, should nesting.h allow it.
    bool (*may_nest)(const IrInst *inst);
    Phrase (*expression)(Listing *l, const IrInst *inst);
    // Writes any instruction that is not nested, except IF, LOOP and YIELD.
    void (*statement)(Listing *l, const IrInst *inst);
    // Optional: a place for the value that needs no declaration, or null.
    const char *(*home)(Listing *l, const IrValue *value);
    const char *forever; // the head of a loop with no condition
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

// ---- Lines -------------------------------------------------------------------------------------

void listing_line(Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_blank(Listing *l);

// The line, followed by ` {`; and later the matching `}`, followed by `ending`.
void listing_open(Listing *l, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_close(Listing *l, const char *ending);

// ---- Functions ---------------------------------------------------------------------------------

// Comes once for each function, before any of its values is spelt. `globals` is its outer scope.
void listing_begin(Listing *l, const IrRegion *body, const Names *globals);

// All but the region's yield.
void listing_region(Listing *l, const IrRegion *region);

// The value's name, which is claimed at the first call.
const char *listing_name(Listing *l, const IrValue *value);

// A constant, a name or a nested expression: bare, or safe beside any operator.
const char *listing_value(Listing *l, const IrValue *value);
const char *listing_operand(Listing *l, const IrValue *value);

// Writes the line that gives a result its value for good.
void listing_define(Listing *l, const IrValue *value, const char *expression);

// Declares a variable for the value. `first` may be null.
void listing_declare(Listing *l, const IrValue *value, const char *first);

#endif
