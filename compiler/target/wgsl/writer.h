// What the parts of the WGSL writer share. It takes the legal IR of legalize/shader.h, with no
// 64-bit types. A narrow integer is held extended in 32 bits, and an f16 in an f32.
#ifndef TARGET_WGSL_WRITER_H
#define TARGET_WGSL_WRITER_H

#include "legalize/shader.h"
#include "target/text/listing.h"

typedef struct {
    const char *name; // as it is wanted
    const char *type;
    uint32_t padded_size; // 0 unless a gap follows it
} WgslMember;

typedef struct {
    const char *type;
    size_t count;
    const char **paths;           // for each member, what follows the dot that selects it
    VEC(const char *) part_types; // empty unless it is too long for one struct
} WgslStruct;

// How an array is declared.
typedef struct {
    bool is_atomic;   // its integers are, so even plain accesses are calls
    const char *type; // of a private or shared one
    const char *element_type;
    WgslStruct element; // if it is a struct
} WgslArray;

// The entry point's parameters.
typedef enum {
    INPUT_THREAD_IDX,
    INPUT_BLOCK_IDX,
    INPUT_GRID_DIM,
    INPUT_WARP_SIZE,
    INPUT_LANE_ID,
    INPUT_THREAD_INDEX,
    INPUT_COUNT
} WgslInput;

typedef struct {
    Listing listing;
    Shader *shader;
    Names globals;
    WgslArray *arrays; // by IrValue.id
    bool writes_buffers;
    // What the body has turned out to need:
    bool inputs[INPUT_COUNT];
    bool subgroups;
    Map calls; // the functions of runtime/web/library.wgsl
    const IrInst *untranslated;
} WgslWriter;

// ---- module.c ----------------------------------------------------------------------------------

// Gives the module's text, in Shader.kept, and completes the shader's descriptor. Sets
// `*untranslated` to null, or to an instruction that legal IR should not have.
const char *wgsl_write(Shader *shader, const IrInst **untranslated);

bool wgsl_is_keyword(const char *name);

// Each gives the name, and sees that it is declared.
const char *wgsl_library(WgslWriter *w, const char *function);
const char *wgsl_input(WgslWriter *w, WgslInput input);

// ---- expressions.c -----------------------------------------------------------------------------

const char *wgsl_type(ScalarType type);
Phrase wgsl_constant(Listing *l, ScalarType type, Scalar value);
Phrase wgsl_instruction(Listing *l, const IrInst *inst);

// The value, but never as a constant expression.
const char *wgsl_late(WgslWriter *w, const IrValue *value);

// ---- structs.c ---------------------------------------------------------------------------------

// Each member is one word.
WgslStruct wgsl_declare_struct(WgslWriter *w, const char *type, const WgslMember *members,
                               size_t count);
const char *wgsl_construct(Arena *arena, const WgslStruct *declared, const char *const *values);

// ---- memory.c ----------------------------------------------------------------------------------

// At the module's scope: the buffers, the shared arrays and the elements of all arrays. Gives the
// number of bindings.
uint32_t wgsl_declare_arrays(WgslWriter *w);
void wgsl_declare_private_arrays(WgslWriter *w);

// Adds one variable to the descriptor's shared_bytes.
void wgsl_count_shared(WgslWriter *w, uint64_t bytes);

// A LOAD, a STORE or an ATOMIC.
Phrase wgsl_access(WgslWriter *w, const IrInst *access);

// ---- uniformity.c ------------------------------------------------------------------------------

// Puts a cast from bool to bool on each condition that guards a barrier and that WGSL would not
// find uniform. The writer spells it as a vote of the group.
void wgsl_mark_agreements(Shader *s);

#endif
