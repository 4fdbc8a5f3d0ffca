// What WebGPU can do, and the diagnostics of `--target webgpu`.
// What no browser can do is an error. What passes WebGPU's default limits is a warning, since the
// page asks for all that its adapter has.
#include <inttypes.h>

#include "prove/prove.h"
#include "target/wgsl/wgsl.h"

enum {
    // WGSL allows 127 levels of statements. A branch or a loop takes two, and the function and the
    // writer's own exits and retries take the rest.
    MAX_NESTING = 60,
    MAX_PARAMETER_BYTES = 65536,
    MAX_ARRAY_ELEMENTS = 65535,
    // What WGSL guarantees:
    PRIVATE_BYTES = 8192,
    TABLE_ELEMENTS = 2047, // in the constructor of an array
};

const gpuc_profile WEBGPU_PROFILE = {
    .max_group_invocations = 256,
    .max_group_size = {256, 256, 64},
    .max_group_count = {65535, 65535, 65535},
    .max_shared_bytes = 16384,
    .max_buffers = 8,
    .max_buffer_bytes = 1 << 27,
};

gpuc_element webgpu_element(const gpuc_element *element, gpuc_field *fields)
{
    // An f16 is widened as a 16-bit integer would be.
    uint32_t count = element->field_count;
    for (uint32_t k = 0; k < count; k++) {
        fields[k] = element->fields[k];
        fields[k].type = fields[k].type == GPUC_F16 ? GPUC_U16 : fields[k].type;
    }
    gpuc_element layout =
        gpuc_element_on_device(&(gpuc_element){fields, count, element->stride}, 0, fields);
    for (uint32_t k = 0; k < count; k++)
        fields[k].type = element->fields[k].type == GPUC_F16 ? GPUC_F32 : fields[k].type;
    return layout;
}

gpuc_element webgpu_element_of(Arena *arena, const IrArrayType *type)
{
    gpuc_element element = emit_element(arena, type);
    return webgpu_element(&element, arena_array(arena, gpuc_field, element.field_count));
}

// ---- Types -------------------------------------------------------------------------------------

void webgpu_check_types(Diagnostics *diags, const IrKernel *kernel)
{
    TypeSearch search = {.wanted = 1U << SCALAR_I64 | 1U << SCALAR_U64 | 1U << SCALAR_F64};
    IR_FOR_EACH (inst, kernel->func->body) {
        Span span = inst->span.start ? inst->span : kernel->span;
        features_search(&search, &inst->operands, span);
        features_search(&search, &inst->results, span);
    }
    if (!search.found)
        features_search(&search, &kernel->func->body->parameters, kernel->span);
    if (!search.found)
        return;
    Diagnostic *error = diag_report(diags, DIAG_NOT_IN_FORMAT, search.first_span,
                                    "device code uses %s, and WebGPU has no 64-bit types",
                                    scalar_name(search.first));
    diag_fix(diags, error,
             "use i32, u32 or f32 here; host code and a reduction's target may stay 64-bit");
}

// ---- Limits ------------------------------------------------------------------------------------

// `subject` needs `wanted` of `unit`.
static void check_limit(Diagnostics *diags, Span span, const char *subject, uint64_t wanted,
                        const char *unit, uint64_t limit)
{
    if (wanted > limit)
        diag_report(diags, DIAG_BEYOND_WEBGPU_DEFAULTS, span,
                    "%s needs %" PRIu64 " %s, and WebGPU guarantees only %" PRIu64, subject, wanted,
                    unit, limit);
}

const IrInst *webgpu_find_too_deep(const IrRegion *region, size_t levels)
{
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        for (size_t k = 0; k < inst->region_count; k++) {
            const IrInst *found =
                levels == 0 ? inst : webgpu_find_too_deep(inst->regions[k], levels - 1);
            if (found)
                return found;
        }
    }
    return NULL;
}

static void check_nesting(Diagnostics *diags, const Shader *s)
{
    const IrInst *inst = webgpu_find_too_deep(s->func->body, MAX_NESTING);
    if (inst)
        diag_report(diags, DIAG_NOT_IN_FORMAT, inst->span.start ? inst->span : s->kernel->span,
                    "branches and loops are nested more than the %d deep that WGSL allows",
                    MAX_NESTING)
            ->fix =
            "each `else if`, and what follows each early exit, is a level; use fewer in a row";
}

// Gives their bytes in all. `*largest` stays null if there are none.
static uint64_t measure_private_arrays(const Shader *s, const IrInst **largest)
{
    uint64_t total = 0;
    IR_FOR_EACH (inst, s->func->body) {
        const IrArrayType *array = inst->op == IR_STORAGE ? ir_result(inst)->array : NULL;
        if (!array || array->space != SPACE_PRIVATE || array->contents)
            continue;
        total += (uint64_t)array->capacity * array->field_count * sizeof(uint32_t);
        if (!*largest || array->capacity > ir_result(*largest)->array->capacity)
            *largest = inst;
    }
    return total;
}

bool webgpu_has_room(const Shader *s)
{
    return s->desc.shared_bytes <= WEBGPU_PROFILE.max_shared_bytes &&
           measure_private_arrays(s, &(const IrInst *){NULL}) <= PRIVATE_BYTES &&
           !webgpu_find_too_deep(s->func->body, MAX_NESTING);
}

static void check_private_arrays(Diagnostics *diags, const Shader *s, const char *subject)
{
    const IrInst *largest = NULL;
    uint64_t total = measure_private_arrays(s, &largest);
    if (!largest)
        return;
    Span span = largest->span.start ? largest->span : s->kernel->span;
    if (ir_result(largest)->array->capacity > MAX_ARRAY_ELEMENTS)
        diag_report(diags, DIAG_NOT_IN_FORMAT, span,
                    "a local array in WGSL has at most %d elements", MAX_ARRAY_ELEMENTS);
    else
        check_limit(diags, span, subject, total, "bytes of local arrays", PRIVATE_BYTES);
}

static void check_tables(Diagnostics *diags, const Shader *s, const char *subject)
{
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_STORAGE && ir_result(inst)->array->contents)
            check_limit(diags, inst->span.start ? inst->span : s->kernel->span, subject,
                        ir_result(inst)->array->capacity, "elements in a constant array",
                        TABLE_ELEMENTS);
    }
}

static void check_warps(Diagnostics *diags, const IrKernel *kernel)
{
    IR_FOR_EACH (inst, kernel->func->body) {
        bool names_a_lane = inst->op == IR_THREAD && (inst->thread.value == THREAD_WARP_SIZE ||
                                                      inst->thread.value == THREAD_LANE_ID);
        if (inst->op == IR_WARP || names_a_lane) {
            diag_report(diags, DIAG_BEYOND_WEBGPU_DEFAULTS, inst->span,
                        "`kernel.warp` needs the feature `subgroups`, which WebGPU does not "
                        "guarantee");
            return;
        }
    }
}

void webgpu_check_shader(Diagnostics *diags, const Shader *s)
{
    const char *subject = arena_printf(diags->arena, "kernel `%s`", s->kernel->name);
    size_t buffers = s->buffers.count + (s->fault_record != NULL);
    // The kernel of which it is a copy has been told all the rest.
    if (s->kernel->is_marking) {
        if (buffers == WEBGPU_PROFILE.max_buffers + 1)
            check_limit(diags, s->kernel->span, subject, buffers,
                        "buffers, counting one that marks which `float` elements its region writes",
                        WEBGPU_PROFILE.max_buffers);
        return;
    }
    const char *unit = buffers == s->desc.buffer_count
                           ? "buffers"
                           : "buffers, counting those for its faults, reductions and traces";
    check_limit(diags, s->kernel->span, subject, buffers, unit, WEBGPU_PROFILE.max_buffers);
    Span shared = s->kernel->span;
    IR_FOR_EACH (inst, s->kernel->func->body) {
        if (inst->op == IR_STORAGE && ir_result(inst)->array->space == SPACE_SHARED)
            shared = inst->span;
    }
    check_limit(diags, shared, subject, s->desc.shared_bytes, "bytes of shared memory",
                WEBGPU_PROFILE.max_shared_bytes);
    check_private_arrays(diags, s, subject);
    check_tables(diags, s, subject);
    check_nesting(diags, s);
    if (s->desc.parameter_bytes > MAX_PARAMETER_BYTES)
        diag_report(diags, DIAG_NOT_IN_FORMAT, s->kernel->span,
                    "%s has %u bytes of parameters, and a uniform buffer holds only %d", subject,
                    s->desc.parameter_bytes, MAX_PARAMETER_BYTES);
    check_warps(diags, s->kernel);
}

// ---- Host code ---------------------------------------------------------------------------------

static uint64_t constant_or_one(const IrValue *value)
{
    return value->is_constant && value->constant.i > 0 && value->constant.i <= UINT32_MAX
               ? value->constant.u
               : 1;
}

static void check_block(Diagnostics *diags, const IrInst *launch)
{
    const char *subject = arena_printf(diags->arena, "this launch of `%s`", launch->kernel->name);
    uint64_t threads = 1;
    for (size_t k = 0; k < MAX_FORALL_AXES && threads <= UINT32_MAX; k++)
        threads *= constant_or_one(ir_operand(launch, MAX_FORALL_AXES + k));
    check_limit(diags, launch->span, subject, threads, "threads in a block",
                WEBGPU_PROFILE.max_group_invocations);
    check_limit(diags, launch->span, subject,
                constant_or_one(ir_operand(launch, 2 * MAX_FORALL_AXES - 1)),
                "threads in a block along z", WEBGPU_PROFILE.max_group_size[2]);
}

static void check_allocation(Diagnostics *diags, const IrInst *allocate)
{
    const IrValue *handle = ir_operand(allocate, 0);
    uint64_t bytes = constant_or_one(ir_operand(allocate, 1)) *
                     webgpu_element_of(diags->arena, handle->array).stride;
    check_limit(diags, allocate->span, "this array", bytes, "bytes in one buffer",
                WEBGPU_PROFILE.max_buffer_bytes);
}

void webgpu_check_host(Diagnostics *diags, const IrModule *module)
{
    for (size_t k = 0; k < module->host_funcs.count; k++) {
        IR_FOR_EACH (inst, module->host_funcs.items[k]->body) {
            if (inst->op == IR_LAUNCH && inst->kernel->axes == 0)
                check_block(diags, inst);
            else if (inst->op == IR_ALLOCATE && ir_operand(inst, 0)->array->space == SPACE_BUFFER)
                check_allocation(diags, inst);
        }
    }
}
