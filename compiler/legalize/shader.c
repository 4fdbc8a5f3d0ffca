// The state that the steps of shader.h share, and their common way of editing it.
#include "legalize/shader.h"

#include "analysis/array_uses.h"
static IrValue *add_header_field(Shader *s, const char *name, ScalarType type, size_t offset)
{
    IrValue *value = ir_add_parameter(s->module, s->func->body, type, NULL);
    value->name = name;
    vec_push(s->arena, &s->block, (BlockMember){value, (uint32_t)offset});
    return value;
}

static void add_header(Shader *s)
{
    static const char *const FIRST[] = {"first_x", "first_y", "first_z"};
    static const char *const COUNT[] = {"count_x", "count_y", "count_z"};
    for (size_t k = 0; k < MAX_FORALL_AXES; k++) {
        size_t offset = offsetof(gpuc_parameter_header, first) + k * sizeof(int32_t);
        s->header.first[k] = add_header_field(s, FIRST[k], SCALAR_I32, offset);
    }
    for (size_t k = 0; k < MAX_FORALL_AXES; k++) {
        size_t offset = offsetof(gpuc_parameter_header, count) + k * sizeof(uint32_t);
        s->header.count[k] = add_header_field(s, COUNT[k], SCALAR_U32, offset);
    }
    s->header.two = add_header_field(s, "two", SCALAR_U32, offsetof(gpuc_parameter_header, two));
    s->header.run = add_header_field(s, "run", SCALAR_U32, offsetof(gpuc_parameter_header, run));
}

Shader shader_create(Arena *arena, const IrModule *module, const Sources *sources,
                     const IrKernel *kernel, gpuc_kernel_desc interface,
                     const ShaderOptions *options)
{
    Shader s = {arena, module->arena, sources, options, interface, .written_axis = {0, 1, 2}};
    s.module = ir_isolate_kernel(arena, module, kernel);
    s.kernel = s.module->kernels.items[0];
    s.func = s.kernel->func;
    add_header(&s);
    const ArrayUse *uses = array_uses_find(arena, s.func);
    const gpuc_parameter *next_scalar = s.desc.parameters;
    for (size_t k = kernel->axes; k < kernel->func->body->parameters.count; k++) {
        IrValue *value = s.func->body->parameters.items[k];
        if (!value->array) {
            vec_push(s.arena, &s.block, (BlockMember){value, next_scalar++->offset});
        } else if (value->array->space == SPACE_BUFFER) {
            vec_push(s.arena, &s.buffers, value);
            vec_push(s.arena, &s.lengths, uses[k].length);
        }
    }
    return s;
}

IrValue *shader_add_words(Shader *s, const char *name)
{
    const IrArrayType *words = ir_array_of(s->module, SPACE_BUFFER, SCALAR_U32, 0);
    IrValue *buffer = ir_add_parameter(s->module, s->func->body, SCALAR_U32, words);
    buffer->name = name;
    return buffer;
}

IrValue *shader_view_in_place_of(const Shader *s, const IrValue *buffer)
{
    for (size_t k = 0; k < s->views.count && s->options->lacks_aliases; k++) {
        if (s->views.items[k].buffer == buffer)
            return s->views.items[k].handle;
    }
    return NULL;
}

IrValue *shader_iteration(const Shader *s, IrBuilder *b, uint32_t written_axis)
{
    if (s->kernel->axes == 0)
        return ir_thread(b, THREAD_GLOBAL_IDX, written_axis);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        if (s->written_axis[k] == written_axis)
            return s->func->body->parameters.items[k];
    }
    return ir_i32(b, 0);
}

IrValue *shader_hidden_zero(const Shader *s, IrBuilder *b)
{
    if (shader_is_native(s))
        return ir_integer_like(b, s->header.two, 0);
    return ir_binary_int(b, IR_SHR, s->header.two, 31);
}

IrValue *shader_add_site(Shader *s, gpuc_site site, Span span)
{
    if (!s->fault_record)
        s->fault_record = shader_add_words(s, "fault_record");
    Position position = sources_position(s->sources, span.start);
    site.file = position.file ? position.file->path : "";
    site.line = position.line;
    site.column = position.column;
    vec_push(s->kept, &s->sites, site);
    vec_push(s->kept, &s->site_spans, span);
    s->desc.sites = s->sites.items;
    s->desc.site_count = (uint32_t)s->sites.count;
    return ir_integer(s->module, SCALAR_U32, (int64_t)s->sites.count);
}

IrValue *shader_claim_fault(const Shader *s, IrBuilder *b, int64_t word, IrValue *site)
{
    IrValue *none = ir_integer_like(b, site, 0);
    IrValue *held = ir_flat_compare_exchange(b, s->fault_record, ir_i32(b, word), 0, none, site);
    return ir_binary(b, IR_EQ, held, none);
}

void shader_rewrite(Shader *s, ShaderRewrite *rewrite)
{
    for (IrInst *inst = s->func->body->first, *next; inst; inst = next) {
        next = ir_next(s->func->body, inst);
        ir_resolve_operands(inst);
        IrBuilder b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        rewrite(s, &b, inst);
    }
}

void shader_replace(IrInst *inst, IrValue *value)
{
    ir_result(inst)->successor = value;
    ir_remove(inst);
}

IrBuilder shader_start(const Shader *s)
{
    return ir_builder_before(s->module, s->func->body->first, SIDE_DEVICE);
}

IrBuilder shader_end(const Shader *s)
{
    return ir_builder_before(s->module, s->func->body->last, SIDE_DEVICE);
}

void shader_replace_variable(const Shader *s, uint32_t axis, IrValue *value, IrInst *first,
                             const IrInst *end)
{
    const IrRegion *body = s->func->body;
    for (IrInst *inst = first; inst != end; inst = ir_next(body, inst)) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_operand(inst, k) == body->parameters.items[axis])
                inst->operands.items[k] = value;
        }
    }
}
