// The facts of the kernel ABI that the compiler and the runtime must compute alike.
#include "core/field.h"

const char *gpuc_version(void)
{
    return GPUC_VERSION;
}

const char *gpuc_status_name(gpuc_status status)
{
    static const char *const NAMES[] = {
        [GPUC_OK] = "ok",
        [GPUC_FAULT] = "fault",
        [GPUC_OUT_OF_RANGE] = "out of range",
        [GPUC_INVALID_ARGUMENT] = "invalid argument",
        [GPUC_NO_DEVICE] = "no device",
        [GPUC_MISSING_FEATURE] = "missing feature",
        [GPUC_LIMIT_EXCEEDED] = "limit exceeded",
        [GPUC_LOOP_CUT_SHORT] = "loop cut short",
        [GPUC_OUT_OF_MEMORY] = "out of memory",
        [GPUC_DEVICE_LOST] = "device lost",
        [GPUC_BAD_REQUEST] = "bad request",
        [GPUC_WRONG_VERSION] = "wrong version",
        [GPUC_REJECTED] = "rejected",
        [GPUC_INTERNAL_ERROR] = "internal error",
        [GPUC_INTERRUPTED] = "interrupted",
    };
    return (size_t)status < sizeof NAMES / sizeof *NAMES ? NAMES[status] : "unknown status";
}

gpuc_element gpuc_element_of(gpuc_type type)
{
    static const gpuc_field FIELDS[] = {
        {GPUC_BOOL, 0}, {GPUC_I8, 0},  {GPUC_I16, 0}, {GPUC_I32, 0}, {GPUC_I64, 0}, {GPUC_U8, 0},
        {GPUC_U16, 0},  {GPUC_U32, 0}, {GPUC_U64, 0}, {GPUC_F16, 0}, {GPUC_F32, 0}, {GPUC_F64, 0},
    };
    if ((size_t)type >= sizeof FIELDS / sizeof *FIELDS)
        return (gpuc_element){0};
    return (gpuc_element){&FIELDS[type], 1, field_size(type)};
}

const char *gpuc_feature_name(uint32_t feature)
{
    switch ((gpuc_feature)feature) {
    case GPUC_FEATURE_INT64:
        return "int64";
    case GPUC_FEATURE_FLOAT64:
        return "float64";
    case GPUC_FEATURE_FLOAT16:
        return "float16";
    case GPUC_FEATURE_STORAGE8:
        return "storage8";
    case GPUC_FEATURE_STORAGE16:
        return "storage16";
    case GPUC_FEATURE_SUBGROUP_VOTE:
        return "subgroup_vote";
    case GPUC_FEATURE_SUBGROUP_SHUFFLE:
        return "subgroup_shuffle";
    case GPUC_FEATURE_SUBGROUP_ARITHMETIC:
        return "subgroup_arithmetic";
    case GPUC_FEATURE_SUBGROUP_BALLOT:
        return "subgroup_ballot";
    case GPUC_FEATURE_PRESERVE_NAN:
        return "preserve_nan";
    case GPUC_FEATURE_ATOMIC_FLOAT_ADD:
        return "atomic_float_add";
    case GPUC_FEATURE_FULL_SUBGROUPS:
        return "full_subgroups";
    case GPUC_FEATURE_ATOMIC_INT64:
        return "atomic_int64";
    case GPUC_FEATURE_SHARED_ATOMIC_INT64:
        return "shared_atomic_int64";
    }
    return NULL;
}

// The Vulkan specification's table of required limits.
gpuc_profile gpuc_portable_profile(void)
{
    return (gpuc_profile){
        .max_group_invocations = 128,
        .max_group_size = {128, 128, 64},
        .max_group_count = {65535, 65535, 65535},
        .max_shared_bytes = 16384,
        .max_buffers = 4,
        .max_buffer_bytes = 1 << 27,
    };
}

uint32_t field_storage_feature(gpuc_type type)
{
    if (field_is_float(type) || field_carrier(type) == type)
        return 0;
    return field_size(type) == 1 ? GPUC_FEATURE_STORAGE8 : GPUC_FEATURE_STORAGE16;
}

static gpuc_type type_on_device(gpuc_type type, uint32_t features)
{
    return field_storage_feature(type) & ~features ? field_carrier(type) : type;
}

static uint32_t round_up(uint32_t value, uint32_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

// `fields` may be null, for a caller that wants only the stride.
gpuc_element gpuc_element_on_device(const gpuc_element *element, uint32_t features,
                                    gpuc_field *fields)
{
    bool widened = false;
    for (uint32_t i = 0; i < element->field_count; i++)
        widened |= type_on_device(element->fields[i].type, features) != element->fields[i].type;

    uint32_t end = 0;
    uint32_t alignment = 1;
    for (uint32_t i = 0; i < element->field_count; i++) {
        gpuc_type type = type_on_device(element->fields[i].type, features);
        uint32_t size = field_size(type);
        uint32_t offset = widened ? round_up(end, size) : element->fields[i].offset;
        if (fields)
            fields[i] = (gpuc_field){type, offset};
        end = offset + size;
        alignment = size > alignment ? size : alignment;
    }
    return (gpuc_element){fields, element->field_count,
                          widened ? round_up(end, alignment) : element->stride};
}

uint32_t gpuc_partial_words(const gpuc_reduction *reduction)
{
    bool rounds = reduction->op == GPUC_REDUCE_ADD || reduction->op == GPUC_REDUCE_MUL;
    return reduction->partial_type == GPUC_F32 && rounds ? 2 : field_words(reduction->partial_type);
}

uint32_t gpuc_trace_record_words(const gpuc_trace *traces, uint32_t trace_count)
{
    uint32_t most = 0;
    for (const gpuc_trace *trace = traces; trace_count-- > 0; trace++) {
        uint32_t words = 0;
        for (uint32_t i = 0; i < trace->piece_count; i++)
            words += trace->pieces[i].has_value ? field_words(trace->pieces[i].format.type) : 0;
        most = words > most ? words : most;
    }
    return (uint32_t)(sizeof(gpuc_trace_key) / sizeof(uint32_t)) + 1 + most;
}
