// Writes the host's functions. One that may wait for the device is `async`, and so is one that
// recurses: an `await` unwinds the browser's small stack, so calls nest as deep as in `gpuc run`.
#include "target/js/writer.h"
#include "target/wgsl/wgsl.h"

enum {
    MAX_NESTING = 500 // of branches and loops; browsers' parsers run out of stack not far beyond
};

static const char KEYWORDS[] =
    "arguments async await break case catch class const continue debugger default delete do else "
    "enum eval export extends false finally for function if implements import in instanceof "
    "interface let new null of package private protected public return static super switch this "
    "throw true try typeof undefined var void while with yield "
    "BigInt Boolean Infinity Math NaN Number rt";

#define X(name, text, operands, kind, parameters, c, spirv, wgsl, javascript, ...) " " javascript
const char JS_HELPERS[] =
    "DeviceArray HostArray bitsOfF32 bitsOfF64 characters checkIndex decimal divisor f16 f32 "
    "f32OfBits f64OfBits fault i8 i16 i32 i64 i64ToF64 low32 magnitude max min modulus mulHigh pad "
    "quotientOrZero remainderOrZero saturate u8 u16 u32 u64 wideToF32 "
    "fromWords highWord lowWord padWithZeros popcount reverseBits scientific trailingZeros "
    "firstMark restore track untrack" MATH_FUNCTIONS(X);
#undef X

static bool is_reserved(const char *name)
{
    return text_has_word(KEYWORDS, name) || text_has_word(JS_HELPERS, name);
}

static const char *declare(Listing *l, const IrValue *value, const char *name, bool is_variable)
{
    (void)value;
    return arena_printf(l->arena, "%s %s", is_variable ? "let" : "const", name);
}

static const Dialect JAVASCRIPT = {
    .declare = declare,
    .constant = js_constant,
    .instruction = js_instruction,
    .forever = "for (;;)",
};

// ---- The call graph ----------------------------------------------------------------------------

static bool waits(IrOp op)
{
    return op == IR_LAUNCH || op == IR_READBACK || op == IR_GPU_AVAILABLE || op == IR_FRAME_NEXT ||
           op == IR_FRAME_SHOW || op == IR_TRACK || op == IR_RESTORE || op == IR_SAVE;
}

// A call of a function that is being visited closes a cycle. Every function on it then becomes
// async as the visits return.
static void visit(JsWriter *w, const IrFunc *func)
{
    JsFunction *function = &w->functions[func->id];
    function->name = names_claim(&w->globals, func->name);
    function->is_visiting = true;
    IR_FOR_EACH (inst, func->body) {
        function->is_async |= waits(inst->op);
        if (inst->op != IR_CALL)
            continue;
        const JsFunction *callee = &w->functions[inst->callee->id];
        if (!callee->name)
            visit(w, inst->callee);
        if (callee->is_visiting)
            *map_slot(w->listing.arena, &w->recursive_calls, &inst, sizeof inst) = inst;
        function->is_async |= callee->is_visiting || callee->is_async;
    }
    function->is_visiting = false;
}

// ---- Functions ---------------------------------------------------------------------------------

static void write_function(JsWriter *w, const IrFunc *func)
{
    Listing *l = &w->listing;
    const JsFunction *function = &w->functions[func->id];
    const IrInst *too_deep = webgpu_find_too_deep(func->body, MAX_NESTING);
    if (too_deep)
        diag_report(w->diags, DIAG_NOT_IN_FORMAT, too_deep->span,
                    "branches and loops are nested more than the %d deep that browsers can read; "
                    "each `else if`, and what follows each early exit, is a level",
                    MAX_NESTING);
    listing_begin(l, func->body, &w->globals);
    listing_open(l, "%sfunction %s(%s)", function->is_async ? "async " : "", function->name,
                 listing_values(l, &func->body->parameters, 0, func->body->parameters.count));
    // A cell lasts as long as its function's call, wherever it is named.
    IR_FOR_EACH (inst, func->body) {
        if (inst->op == IR_STORAGE && inst->parent->owner)
            js_declare_storage(w, ir_result(inst));
    }
    listing_region(l, func->body);
    size_t results = func->body->last->operands.count;
    if (results > 0)
        listing_line(l, results > 1 ? "return [%s];" : "return %s;",
                     listing_arguments(l, func->body->last));
    listing_close(l, "");
    listing_blank(l);
}

Listing js_write_host(IrModule *module, Diagnostics *diags)
{
    JsWriter *w = &(JsWriter){
        .diags = diags,
        .signature = &module->signature,
        .globals = {module->arena, .is_reserved = is_reserved},
    };
    js_gather_library(w, module);
    w->listing = listing_create(module, &JAVASCRIPT);
    w->functions = arena_array(module->arena, JsFunction, module->func_count);
    Listing *l = &w->listing;
    visit(w, module->entry);
    listing_open(l, "function host(rt)");
    for (size_t k = 0; k < w->library_funcs.count; k++) {
        visit(w, w->library_funcs.items[k]);
        write_function(w, w->library_funcs.items[k]);
    }
    for (size_t k = 0; k < module->host_funcs.count; k++) {
        if (w->functions[module->host_funcs.items[k]->id].name)
            write_function(w, module->host_funcs.items[k]);
    }
    listing_line(l, "return %s;", w->functions[module->entry->id].name);
    listing_close(l, "");
    return (Listing){l->arena, .text = l->text};
}
