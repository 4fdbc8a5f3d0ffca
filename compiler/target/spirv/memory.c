// Declares buffers, the parameter block and local arrays, and translates the accesses to them.
//
// An element with one field is that scalar, and any other is a vector or a struct. Only a buffer
// can hold integers of fewer than 32 bits, and no memory holds a bool as such.
#include "analysis/array_uses.h"
#include "target/emit.h"
#include "target/spirv/writer.h"

static bool is_narrow(ScalarType type)
{
    return scalar_is_integer(type) && scalar_bits(type) < 32;
}

static ScalarType at_least_a_word(ScalarType type)
{
    return type == SCALAR_BOOL || is_narrow(type) ? SCALAR_U32 : type;
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static SpvStorageClass storage_class(const SpirvWriter *w, const IrValue *handle)
{
    if (w->values[handle->id].address_type)
        return SpvStorageClassPhysicalStorageBuffer;
    if (handle->array->space == SPACE_BUFFER)
        return SpvStorageClassStorageBuffer;
    return handle->array->space == SPACE_SHARED ? SpvStorageClassWorkgroup
                                                : SpvStorageClassFunction;
}

static bool is_declared_signed(const SpirvWriter *w, const IrValue *handle, ScalarType type)
{
    return type == SCALAR_I32 && w->values[handle->id].keeps_signs;
}

static SpvId memory_type(SpirvWriter *w, const IrValue *handle, ScalarType type)
{
    bool is_signed = is_declared_signed(w, handle, type);
    if (is_narrow(type) || is_signed)
        return spirv_intern(&w->module, SpvOpTypeInt, 0, OPERANDS(scalar_bits(type), is_signed));
    return writer_type(w, type);
}

// Integers are unsigned everywhere else, since SPIR-V has the sign in the operation. But GLSL and
// HLSL take that of an atomic `min` or `max` from the type, and SPIRV-Cross leaves it to them.
static void find_signed_arrays(SpirvWriter *w)
{
    IR_FOR_EACH (inst, w->shader->func->body) {
        if (inst->op == IR_ATOMIC && ir_result(inst)->type == SCALAR_I32 &&
            (inst->access.atomic == ATOMIC_MIN || inst->access.atomic == ATOMIC_MAX))
            w->values[ir_access_array(inst)->id].keeps_signs = true;
    }
}

// ---- Declarations ------------------------------------------------------------------------------

// A struct is new each time, since it may get offsets.
static SpvId element_type(SpirvWriter *w, const IrValue *handle, const gpuc_field *fields,
                          uint32_t count)
{
    SpvId *members = arena_array(w->module.arena, SpvId, count);
    for (uint32_t k = 0; k < count; k++)
        members[k] = memory_type(w, handle, (ScalarType)fields[k].type);
    if (count == 1)
        return members[0];
    return spirv_define(&w->module, SECTION_GLOBALS, SpvOpTypeStruct, 0,
                        (Operands){members, count});
}

static SpvId vector_type(SpirvWriter *w, const IrArrayType *array)
{
    return writer_vector(w, array->fields[0].type, array->field_count);
}

static void bind_descriptor(SpirvWriter *w, SpvId variable, uint32_t binding)
{
    spirv_decorate(&w->module, variable, SpvDecorationDescriptorSet, 0);
    spirv_decorate(&w->module, variable, SpvDecorationBinding, binding);
}

static void require_buffer_access(SpirvWriter *w, ScalarType type)
{
    // Without these, SPIRV-Tools refuses to make a pointer to such numbers from an address.
    if (w->shader->desc.address_offset && is_narrow(type))
        spirv_capability(&w->module,
                         scalar_bits(type) == 8 ? SpvCapabilityInt8 : SpvCapabilityInt16);
    if (scalar_bits(type) == 8) {
        spirv_extension(&w->module, "SPV_KHR_8bit_storage");
        writer_require(w, SpvCapabilityStorageBuffer8BitAccess, GPUC_FEATURE_STORAGE8);
    } else if (scalar_bits(type) == 16) {
        writer_require(w, SpvCapabilityStorageBuffer16BitAccess,
                       type == SCALAR_F16 ? GPUC_FEATURE_FLOAT16 : GPUC_FEATURE_STORAGE16);
    }
}

// A block whose one member is a run-time array of `item`.
static SpvId block_of(SpirvModule *m, SpvId item, uint32_t stride)
{
    SpvId array = spirv_define(m, SECTION_GLOBALS, SpvOpTypeRuntimeArray, 0, OPERANDS(item));
    spirv_decorate(m, array, SpvDecorationArrayStride, stride);
    SpvId block = spirv_define(m, SECTION_GLOBALS, SpvOpTypeStruct, 0, OPERANDS(array));
    spirv_decorate(m, block, SpvDecorationBlock);
    spirv_decorate_member(m, block, 0, SpvDecorationOffset, 0);
    return block;
}

// The element with more fields in each gap that std430 would not leave between its scalars, such as
// the one after a three-vector. Sets `members` to the new places of the old fields.
static gpuc_element with_gaps_filled(Arena *arena, const gpuc_element *element, uint32_t *members)
{
    VEC(gpuc_field) filled = {0};
    uint32_t widest = 1;
    for (uint32_t k = 0; k < element->field_count; k++) {
        gpuc_field field = element->fields[k];
        uint32_t size = scalar_size((ScalarType)field.type);
        widest = size > widest ? size : widest;
        const gpuc_field *next = k + 1 < element->field_count ? &element->fields[k + 1] : NULL;
        uint32_t alignment = next ? scalar_size((ScalarType)next->type) : widest;
        members[k] = (uint32_t)filled.count;
        do {
            vec_push(arena, &filled, field);
            field.offset += size;
        } while (round_up(field.offset, alignment) < (next ? next->offset : element->stride));
    }
    return (gpuc_element){filled.items, (uint32_t)filled.count, element->stride};
}

static SpvId buffer_type(SpirvWriter *w, const IrValue *handle, gpuc_element element)
{
    SpirvModule *m = &w->module;
    const IrArrayType *array = handle->array;
    uint32_t *members = arena_array(m->arena, uint32_t, element.field_count);
    for (uint32_t k = 0; k < element.field_count; k++)
        members[k] = k;
    if (w->shader->options->lacks_offsets)
        element = with_gaps_filled(m->arena, &element, members);
    w->values[handle->id].members = members;

    SpvId item = element_type(w, handle, element.fields, element.field_count);
    for (uint32_t k = 0; k < element.field_count; k++) {
        require_buffer_access(w, (ScalarType)element.fields[k].type);
        if (element.field_count > 1)
            spirv_decorate_member(m, item, k, SpvDecorationOffset, element.fields[k].offset);
    }
    for (uint32_t k = 0; k < array->field_count && array->field_names && element.field_count > 1;
         k++)
        spirv_name_member(m, item, members[k], array->field_names[k]);
    return block_of(m, item, element.stride);
}

// How many of Shader.buffers, from the first, are reached by address.
static uint32_t address_count(const SpirvWriter *w)
{
    return w->shader->desc.address_offset ? w->shader->desc.buffer_count : 0;
}

// Gives the type of its block.
static SpvId declare_buffer(SpirvWriter *w, const IrValue *handle, uint32_t binding)
{
    Arena *arena = w->module.arena;
    gpuc_element portable = emit_element(arena, handle->array);
    gpuc_field *fields = arena_array(arena, gpuc_field, portable.field_count);
    gpuc_element element =
        gpuc_element_on_device(&portable, w->shader->options->profile.features, fields);
    SpvId block = buffer_type(w, handle, element);
    Translation *buffer = &w->values[handle->id];
    buffer->storage = element.fields;
    if (binding < address_count(w)) {
        buffer->address_type = writer_pointer(w, SpvStorageClassPhysicalStorageBuffer, block);
    } else {
        buffer->id = writer_variable(w, SpvStorageClassStorageBuffer, block);
        bind_descriptor(w, buffer->id, binding);
        spirv_name(&w->module, buffer->id, handle->name);
    }
    return block;
}

// Gives the type of its block.
static SpvId declare_view(SpirvWriter *w, const IrValue *handle, uint32_t binding)
{
    Translation *view = &w->values[handle->id];
    SpvId block = block_of(&w->module, vector_type(w, handle->array), handle->array->stride);
    view->id = writer_variable(w, SpvStorageClassStorageBuffer, block);
    bind_descriptor(w, view->id, binding);
    return block;
}

// Gives whether the buffer is written, directly or through a view.
static bool declare_views(SpirvWriter *w, const IrValue *buffer, uint32_t binding,
                          const ArrayUse *uses)
{
    const View *views = w->shader->views.items;
    size_t count = w->shader->views.count;
    bool written = uses[buffer->position].written, has_view = false;
    for (size_t k = 0; k < count; k++)
        written |= views[k].buffer == buffer && uses[views[k].handle->position].written;
    for (size_t k = 0; k < count; k++) {
        const IrValue *handle = views[k].handle;
        if (views[k].buffer != buffer)
            continue;
        SpvId block = declare_view(w, handle, binding);
        if (written)
            spirv_decorate(&w->module, writer_id(w, handle), SpvDecorationAliased);
        else
            spirv_decorate_member(&w->module, block, 0, SpvDecorationNonWritable);
        has_view = true;
    }
    if (written && has_view)
        spirv_decorate(&w->module, writer_id(w, buffer), SpvDecorationAliased);
    return written;
}

// Gives the number of bindings.
static uint32_t declare_buffers(SpirvWriter *w)
{
    const Shader *s = w->shader;
    const ArrayUse *uses = array_uses_find(s->arena, s->func);
    bool has_barrier =
        s->kernel->axes == 0 ? ir_contains(s->func->body, IR_BARRIER) : s->teams_share_buffers;
    uint32_t binding = 0;
    for (; binding < s->buffers.count; binding++) {
        const IrValue *handle = s->buffers.items[binding];
        IrValue *view = shader_view_in_place_of(s, handle);
        SpvId block = view ? declare_view(w, view, binding) : declare_buffer(w, handle, binding);
        bool written =
            view ? uses[view->position].written : declare_views(w, handle, binding, uses);
        if (view)
            spirv_name(&w->module, writer_id(w, view), handle->name);
        // A barrier shows one thread's writes to another only in coherent memory.
        if (!written)
            spirv_decorate_member(&w->module, block, 0, SpvDecorationNonWritable);
        else if (has_barrier || handle->array->atomic)
            spirv_decorate_member(&w->module, block, 0, SpvDecorationCoherent);
    }
    if (s->fault_record)
        declare_buffer(w, s->fault_record, binding++);
    return binding;
}

static ScalarType type_in_block(const IrValue *parameter)
{
    return parameter->type == SCALAR_F16 ? SCALAR_F32 : at_least_a_word(parameter->type);
}

// An address travels as two words, which needs no 64-bit integers.
static SpvId parameter_block_type(SpirvWriter *w)
{
    const Shader *s = w->shader;
    uint32_t scalars = (uint32_t)s->block.count;
    SpvId *members = arena_array(s->arena, SpvId, scalars + address_count(w));
    for (size_t k = 0; k < scalars; k++)
        members[k] = writer_type(w, type_in_block(s->block.items[k].value));
    for (size_t k = 0; k < address_count(w); k++)
        members[scalars + k] = writer_vector(w, SCALAR_U32, 2);
    SpvId block = spirv_define(&w->module, SECTION_GLOBALS, SpvOpTypeStruct, 0,
                               (Operands){members, scalars + address_count(w)});
    for (uint32_t k = 0; k < address_count(w); k++)
        spirv_decorate_member(&w->module, block, scalars + k, SpvDecorationOffset,
                              s->desc.address_offset + k * (uint32_t)sizeof(uint64_t));
    spirv_decorate(&w->module, block, SpvDecorationBlock);
    for (uint32_t k = 0; k < s->block.count; k++) {
        spirv_decorate_member(&w->module, block, k, SpvDecorationOffset, s->block.items[k].offset);
        spirv_name_member(&w->module, block, k, s->block.items[k].value->name);
    }
    return block;
}

static SpvId load_member(SpirvWriter *w, SpvStorageClass storage, SpvId block, size_t member,
                         SpvId type)
{
    SpvId pointer = writer_pointer(w, storage, type);
    SpvId place =
        writer_define(w, SpvOpAccessChain, pointer, block, writer_u32(w, (uint32_t)member));
    return writer_define(w, SpvOpLoad, type, place);
}

// Some drivers would repeat a load in every iteration of a loop, so all are made at the top.
void writer_declare_parameters(SpirvWriter *w)
{
    const Shader *s = w->shader;
    find_signed_arrays(w);
    uint32_t next_binding = declare_buffers(w);
    bool is_pushed = s->desc.parameter_bytes <= GPUC_MAX_PUSH_BYTES;
    SpvStorageClass storage = is_pushed ? SpvStorageClassPushConstant : SpvStorageClassUniform;
    SpvId block = writer_variable(w, storage, parameter_block_type(w));
    spirv_name(&w->module, block, "parameters");
    if (!is_pushed)
        bind_descriptor(w, block, next_binding);
    for (uint32_t k = 0; k < s->block.count; k++) {
        const IrValue *parameter = s->block.items[k].value;
        ScalarType held = type_in_block(parameter);
        SpvId loaded = load_member(w, storage, block, k, writer_type(w, held));
        writer_bind(w, parameter, writer_convert(w, parameter->type, held, loaded));
    }
    for (size_t k = 0; k < address_count(w); k++) {
        Translation *buffer = &w->values[s->buffers.items[k]->id];
        SpvId words =
            load_member(w, storage, block, s->block.count + k, writer_vector(w, SCALAR_U32, 2));
        buffer->id = writer_define(w, SpvOpBitcast, buffer->address_type, words);
    }
}

// Vulkan counts shared memory by the rules for a storage buffer's layout.
static void count_shared_bytes(SpirvWriter *w, const gpuc_field *fields, const IrArrayType *type)
{
    uint64_t stride = 0;
    uint32_t alignment = type->is_vector ? type->stride : 1;
    for (uint32_t k = 0; k < type->field_count; k++) {
        uint32_t size = scalar_size((ScalarType)fields[k].type);
        stride = round_up(stride, size) + size;
        alignment = size > alignment ? size : alignment;
    }
    uint32_t *total = &w->shader->desc.shared_bytes;
    uint64_t end = round_up(*total, alignment) + round_up(stride, alignment) * type->capacity;
    *total = end < UINT32_MAX ? (uint32_t)end : UINT32_MAX;
}

// Drivers, and SPIRV-Cross, make constant data of a variable that keeps its initialiser.
static SpvId declare_table(SpirvWriter *w, const IrArrayType *table, SpvId item, SpvId array)
{
    SpirvModule *m = &w->module;
    SpvId *elements = arena_array(m->arena, SpvId, table->capacity);
    SpvId *fields = arena_array(m->arena, SpvId, table->field_count);
    const Scalar *next = table->contents;
    for (uint32_t element = 0; element < table->capacity; element++) {
        for (uint32_t k = 0; k < table->field_count; k++)
            fields[k] = writer_constant(w, at_least_a_word(table->fields[k].type), *next++);
        elements[element] = table->field_count == 1
                                ? fields[0]
                                : spirv_intern(m, SpvOpConstantComposite, item,
                                               (Operands){fields, table->field_count});
    }
    SpvId contents =
        spirv_intern(m, SpvOpConstantComposite, array, (Operands){elements, table->capacity});
    SpvId pointer = writer_pointer(w, SpvStorageClassFunction, array);
    return spirv_define(m, SECTION_LOCALS, SpvOpVariable, pointer,
                        OPERANDS(SpvStorageClassFunction, contents));
}

void writer_declare_storage(SpirvWriter *w, const IrValue *handle)
{
    const IrArrayType *type = handle->array;
    gpuc_field *fields = arena_array(w->module.arena, gpuc_field, type->field_count);
    for (uint32_t k = 0; k < type->field_count; k++)
        fields[k].type = (gpuc_type)at_least_a_word(type->fields[k].type);
    SpvId item =
        type->is_vector ? vector_type(w, type) : element_type(w, handle, fields, type->field_count);
    // A read that is out of range takes element 0.
    SpvId length = writer_u32(w, type->capacity > 0 ? type->capacity : 1);
    SpvId array = spirv_intern(&w->module, SpvOpTypeArray, 0, OPERANDS(item, length));
    writer_bind(w, handle,
                type->contents ? declare_table(w, type, item, array)
                               : writer_variable(w, storage_class(w, handle), array));
    w->values[handle->id].storage = fields;
    if (type->space == SPACE_SHARED)
        count_shared_bytes(w, fields, type);
}

// ---- Accesses ----------------------------------------------------------------------------------

typedef struct {
    SpvId pointer;
    ScalarType held;
    SpvId type;      // of the memory
    bool is_signed;  // that type, so a value must be cast on its way in and out
    bool by_address; // then an access must state its alignment
} Place;

// The field at `position` among those that `access` covers.
static Place locate(SpirvWriter *w, const IrInst *access, size_t position)
{
    const IrValue *handle = ir_access_array(access);
    const Translation *array = &w->values[handle->id];
    uint32_t field = access->access.first_field + (uint32_t)position;
    ScalarType held = (ScalarType)array->storage[field].type;

    uint32_t path[4] = {array->id};
    size_t length = 1;
    if (handle->array->space == SPACE_BUFFER)
        path[length++] = writer_u32(w, 0);
    path[length++] = writer_id(w, ir_access_index(access, 0));
    if (handle->array->field_count > 1)
        path[length++] = writer_u32(w, array->members ? array->members[field] : field);
    SpvId type = memory_type(w, handle, held);
    SpvId pointer =
        spirv_define(&w->module, SECTION_CODE, SpvOpAccessChain,
                     writer_pointer(w, storage_class(w, handle), type), (Operands){path, length});
    return (Place){pointer, held, type, is_declared_signed(w, handle, held),
                   array->address_type != 0};
}

static SpvId cast_in(SpirvWriter *w, Place place, SpvId value)
{
    return place.is_signed ? writer_define(w, SpvOpBitcast, place.type, value) : value;
}

static SpvId cast_out(SpirvWriter *w, Place place, SpvId value)
{
    return place.is_signed ? writer_compute(w, SpvOpBitcast, place.held, value) : value;
}

static SpvId locate_vector(SpirvWriter *w, const IrInst *access, SpvId vector)
{
    const IrValue *handle = ir_access_array(access);
    SpvId type = writer_pointer(w, storage_class(w, handle), vector);
    SpvId array = writer_id(w, handle), index = writer_id(w, ir_access_index(access, 0));
    return handle->array->space == SPACE_BUFFER
               ? writer_define(w, SpvOpAccessChain, type, array, writer_u32(w, 0), index)
               : writer_define(w, SpvOpAccessChain, type, array, index);
}

// Gives false, and does nothing, unless the array is one of vectors.
static bool access_whole_element(SpirvWriter *w, const IrInst *access)
{
    SpirvModule *m = &w->module;
    const IrValue *handle = ir_access_array(access);
    if (!handle->array->is_vector)
        return false;
    SpvId vector = vector_type(w, handle->array), pointer = locate_vector(w, access, vector);
    uint32_t count = handle->array->field_count;
    if (access->op == IR_LOAD) {
        SpvId whole = writer_define(w, SpvOpLoad, vector, pointer);
        for (uint32_t k = 0; k < count; k++)
            writer_bind(w, access->results.items[k],
                        count == 1 ? whole
                                   : writer_compute(w, SpvOpCompositeExtract,
                                                    handle->array->fields[0].type, whole, k));
        return true;
    }
    SpvId *parts = arena_array(m->arena, SpvId, count);
    for (uint32_t k = 0; k < count; k++)
        parts[k] = writer_operand(w, access, ir_access_values(access) + k);
    SpvId whole = count == 1 ? parts[0]
                             : spirv_define(m, SECTION_CODE, SpvOpCompositeConstruct, vector,
                                            (Operands){parts, count});
    writer_put(w, SpvOpStore, pointer, whole);
    return true;
}

void writer_load(SpirvWriter *w, const IrInst *load)
{
    if (access_whole_element(w, load))
        return;
    for (size_t k = 0; k < load->results.count; k++) {
        const IrValue *result = load->results.items[k];
        Place place = locate(w, load, k);
        uint32_t operands[] = {place.pointer, SpvMemoryAccessAlignedMask, scalar_size(place.held)};
        SpvId value = spirv_define(&w->module, SECTION_CODE, SpvOpLoad, place.type,
                                   (Operands){operands, place.by_address ? 3 : 1});
        if (is_narrow(place.held)) {
            SpvOp extend = scalar_is_signed(place.held) ? SpvOpSConvert : SpvOpUConvert;
            value = writer_compute(w, extend, result->type, value);
        } else if (result->type == SCALAR_BOOL) {
            value = writer_convert(w, SCALAR_BOOL, place.held, value);
        }
        writer_bind(w, result, cast_out(w, place, value));
    }
}

void writer_store(SpirvWriter *w, const IrInst *store)
{
    if (access_whole_element(w, store))
        return;
    size_t first = ir_access_values(store);
    for (size_t k = first; k < store->operands.count; k++) {
        Place place = locate(w, store, k - first);
        SpvId value = writer_operand(w, store, k);
        if (is_narrow(place.held))
            value = writer_define(w, SpvOpUConvert, place.type, value);
        else if (ir_operand(store, k)->type == SCALAR_BOOL)
            value = writer_convert(w, place.held, SCALAR_BOOL, value);
        uint32_t words[] = {place.pointer, cast_in(w, place, value), SpvMemoryAccessAlignedMask,
                            scalar_size(place.held)};
        spirv_put(&w->module, SECTION_CODE, SpvOpStore,
                  (Operands){words, place.by_address ? 4 : 2});
    }
}

static SpvOp atomic_opcode(SpirvWriter *w, AtomicOp op, ScalarType type)
{
    static const SpvOp OF_UNSIGNED[] = {
        [ATOMIC_ADD] = SpvOpAtomicIAdd, [ATOMIC_SUB] = SpvOpAtomicISub,
        [ATOMIC_MIN] = SpvOpAtomicUMin, [ATOMIC_MAX] = SpvOpAtomicUMax,
        [ATOMIC_AND] = SpvOpAtomicAnd,  [ATOMIC_OR] = SpvOpAtomicOr,
        [ATOMIC_XOR] = SpvOpAtomicXor,  [ATOMIC_EXCHANGE] = SpvOpAtomicExchange,
    };
    if (type == SCALAR_F32) {
        spirv_extension(&w->module, "SPV_EXT_shader_atomic_float_add");
        writer_require(w, SpvCapabilityAtomicFloat32AddEXT, GPUC_FEATURE_ATOMIC_FLOAT_ADD);
        return SpvOpAtomicFAddEXT;
    }
    if (scalar_is_signed(type) && (op == ATOMIC_MIN || op == ATOMIC_MAX))
        return op == ATOMIC_MIN ? SpvOpAtomicSMin : SpvOpAtomicSMax;
    return OF_UNSIGNED[op];
}

static SpvId operate_at(SpirvWriter *w, const IrInst *atomic, Place place)
{
    ScalarType type = ir_result(atomic)->type;
    SpvId pointer = place.pointer;
    bool is_shared = ir_access_array(atomic)->array->space == SPACE_SHARED;
    SpvId scope = writer_u32(w, is_shared ? SpvScopeWorkgroup : SpvScopeDevice);
    SpvId relaxed = writer_u32(w, SpvMemorySemanticsMaskNone);
    if (scalar_bits(type) == 64)
        writer_require(w, SpvCapabilityInt64Atomics,
                       is_shared ? GPUC_FEATURE_SHARED_ATOMIC_INT64 : GPUC_FEATURE_ATOMIC_INT64);
    if (atomic->access.atomic == ATOMIC_LOAD)
        return writer_define(w, SpvOpAtomicLoad, place.type, pointer, scope, relaxed);
    SpvId value = cast_in(w, place, writer_id(w, vec_last(&atomic->operands)));
    if (atomic->access.atomic == ATOMIC_COMPARE_EXCHANGE) {
        SpvId expected = cast_in(w, place, writer_operand(w, atomic, ir_access_values(atomic)));
        return writer_define(w, SpvOpAtomicCompareExchange, place.type, pointer, scope, relaxed,
                             relaxed, value, expected);
    }
    SpvOp op = atomic_opcode(w, atomic->access.atomic, type);
    return writer_define(w, op, place.type, pointer, scope, relaxed, value);
}

SpvId writer_atomic(SpirvWriter *w, const IrInst *atomic)
{
    Place place = locate(w, atomic, 0);
    return cast_out(w, place, operate_at(w, atomic, place));
}
