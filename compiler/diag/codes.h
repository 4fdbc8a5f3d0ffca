// Every diagnostic code. A code never changes meaning; docs/diagnostics.md explains each one.
#ifndef DIAG_CODES_H
#define DIAG_CODES_H

// clang-format off
//    name                       code            severity
#define DIAG_CODES(X)                                      \
    X(STRAY_CHARACTER,           "MER_LEX_001",  ERROR)    \
    X(UNCLOSED_COMMENT,          "MER_LEX_002",  ERROR)    \
    X(BAD_DEDENT,                "MER_LEX_003",  ERROR)    \
    X(BAD_BINARY,                "MER_LEX_005",  ERROR)    \
    X(BAD_OCTAL,                 "MER_LEX_006",  ERROR)    \
    X(BAD_HEX,                   "MER_LEX_007",  ERROR)    \
    X(BAD_DECIMAL,               "MER_LEX_008",  ERROR)    \
    X(BAD_FORMAT_STRING,         "MER_LEX_010",  ERROR)    \
    X(BACKSLASH_IN_HOLE,         "MER_LEX_011",  ERROR)    \
    X(UNCLOSED_HOLE,             "MER_LEX_012",  ERROR)    \
    X(UNEXPECTED_TOKEN,          "MER_PAR_001",  ERROR)    \
    X(UNEXPECTED_END,            "MER_PAR_002",  ERROR)    \
    X(MALFORMED_TYPE,            "MER_PAR_003",  ERROR)    \
    X(NOT_ASSIGNABLE,            "MER_PAR_004",  ERROR)    \
    X(INTEGER_TOO_LONG,          "MER_PAR_005",  ERROR)    \
    X(FIELD_WITHOUT_TYPE,        "MER_PAR_012",  ERROR)    \
    X(EMPTY_STRUCT,              "MER_PAR_013",  ERROR)    \
    X(PARAMETER_WITHOUT_TYPE,    "MER_PAR_015",  ERROR)    \
    X(CONST_WITHOUT_VALUE,       "MER_PAR_016",  ERROR)    \
    X(BAD_GPU_MODIFIER,          "MER_PAR_017",  ERROR)    \
    X(C_LOGICAL_OPERATOR,        "MER_PAR_020",  ERROR)    \
    X(NESTED_TOO_DEEP,           "MER_PAR_021",  ERROR)    \
    X(DEPRECATED_NAME,           "MER_NAM_001",  WARNING)  \
    X(NO_SUCH_MODULE,            "MER_NAM_002",  ERROR)    \
    X(MALFORMED_IMPORT,          "MER_NAM_003",  ERROR)    \
    X(TYPE_MISMATCH,             "MER_TYP_002",  ERROR)    \
    X(ZERO_BLOCK,                "MER_TYP_019",  ERROR)    \
    X(SLICE_WITHOUT_BOUNDS,      "MER_TYP_020",  ERROR)    \
    X(HOST_ARRAY_IN_LAUNCH,      "MER_TYP_021",  ERROR)    \
    X(NOT_ATOMIC,                "MER_TYP_029",  ERROR)    \
    X(ARGUMENT_COUNT,            "MER_TYP_030",  ERROR)    \
    X(POSITIONAL_AFTER_NAMED,    "MER_TYP_031",  ERROR)    \
    X(NOT_CALLABLE,              "MER_TYP_032",  ERROR)    \
    X(NO_SUCH_MEMBER,            "MER_TYP_033",  ERROR)    \
    X(UNKNOWN_NAME,              "MER_TYP_034",  ERROR)    \
    X(MIXED_ELEMENTS,            "MER_TYP_039",  ERROR)    \
    X(BAD_INDEX,                 "MER_TYP_040",  ERROR)    \
    X(BAD_SLICE,                 "MER_TYP_041",  ERROR)    \
    X(IMMUTABLE,                 "MER_TYP_042",  ERROR)    \
    X(UNKNOWN_TYPE,              "MER_TYP_043",  ERROR)    \
    X(CANNOT_INFER,              "MER_TYP_048",  ERROR)    \
    X(BAD_SHARED,                "MER_TYP_049",  ERROR)    \
    X(BREAK_OUTSIDE_LOOP,        "MER_TYP_050",  ERROR)    \
    X(BAD_RANGE,                 "MER_TYP_051",  ERROR)    \
    X(BAD_ARRAY_CONSTRUCTOR,     "MER_TYP_052",  ERROR)    \
    X(BAD_VECTOR_BUILTIN,        "MER_TYP_053",  ERROR)    \
    X(BAD_SIGNATURE,             "MER_TYP_054",  ERROR)    \
    X(BAD_CAST,                  "MER_TYP_063",  ERROR)    \
    X(FORBIDDEN_SHADOWING,       "MER_TYP_064",  ERROR)    \
    X(CONSTANT_ARITHMETIC,       "MER_TYP_065",  ERROR)    \
    X(MISUSED_OUT,               "MER_TYP_066",  ERROR)    \
    X(UNPRINTABLE,               "MER_TYP_067",  ERROR)    \
    X(LITERAL_TOO_LARGE,         "MER_TYP_068",  ERROR)    \
    X(STATEMENT_BESIDE_MAIN,     "MER_TYP_069",  ERROR)    \
    X(SIZE_NOT_CONSTANT,         "MER_TYP_076",  ERROR)    \
    X(SIZE_NOT_POSITIVE,         "MER_TYP_077",  ERROR)    \
    X(USE_AFTER_MOVE,            "MER_OWN_003",  ERROR)    \
    X(SHUFFLE_DISTANCE,          "MER_TAR_001",  ERROR)    \
    X(IMPOSSIBLE_ON_DEVICE,      "MER_TAR_002",  ERROR)    \
    X(WIDE_DIVISION,             "MER_TAR_003",  ERROR)    \
    X(DIVERGENT_BARRIER,         "MER_TAR_004",  ERROR)    \
    X(BAD_PARALLEL,              "MER_TAR_005",  ERROR)    \
    X(RESIDENCY,                 "MER_TAR_006",  ERROR)    \
    X(NOT_GPU_RESIDENT,          "MER_TAR_007",  ERROR)    \
    X(BAD_KERNEL_VALUE,          "MER_TAR_008",  ERROR)    \
    X(WIDE_GPU_ELEMENT,          "MER_TAR_009",  ERROR)    \
    X(DIVISION_BY_ZERO,          "MER_RT_001",   ERROR)    \
    X(REMAINDER_BY_ZERO,         "MER_RT_002",   ERROR)    \
    X(INTEGER_OVERFLOW,          "MER_RT_003",   ERROR)    \
    X(ASSERTION_FAILED,          "MER_RT_005",   ERROR)    \
    X(INDEX_OUT_OF_RANGE,        "MER_RT_011",   ERROR)    \
    X(PANIC,                     "MER_RT_012",   ERROR)    \
    X(LAUNCH_FAILED,             "MER_RT_013",   ERROR)    \
    X(LEFT_OUT,                  "GPUC_001",     ERROR)    \
    X(DOUBLE_NEGATION,           "GPUC_002",     WARNING)  \
    X(LIMIT_EXCEEDED,            "GPUC_003",     ERROR)    \
    X(NEEDS_FEATURE,             "GPUC_004",     WARNING)  \
    X(PROVABLE_OVERRUN,          "GPUC_005",     WARNING)  \
    X(DUPLICATE_DEFINITION,      "GPUC_006",     ERROR)    \
    X(NOT_CONSTANT,              "GPUC_007",     ERROR)    \
    X(DEVICE_ONLY,               "GPUC_008",     ERROR)    \
    X(SIZE_MISMATCH,             "GPUC_009",     ERROR)    \
    X(BAD_SIZE,                  "GPUC_010",     ERROR)    \
    X(SIZES_ALLOW_RACE,          "GPUC_011",     ERROR)    \
    X(DATA_RACE,                 "GPUC_012",     ERROR)    \
    X(DEVICES_DIFFER,            "GPUC_013",     ERROR)    \
    X(LOOP_CUT_SHORT,            "GPUC_014",     ERROR)    \
    X(RECURSION_TOO_DEEP,        "GPUC_015",     ERROR)    \
    X(MACHINE_FAILURE,           "GPUC_016",     ERROR)    \
    X(NOT_IN_FORMAT,             "GPUC_017",     ERROR)    \
    X(NOT_EXPORTED,              "GPUC_018",     WARNING)  \
    X(BEYOND_WEBGPU_DEFAULTS,    "GPUC_019",     WARNING)  \
    X(NOT_DIFFERENTIABLE,        "GPUC_020",     ERROR)    \
    X(BRANCH_ON_INPUT,           "GPUC_021",     WARNING)  \
    X(NOT_LAUNCHED,              "GPUC_022",     WARNING)  \
    X(READS_OTHERWISE_IN_C,      "GPUC_023",     WARNING)  \
    X(CERTAIN_OVERFLOW,          "GPUC_024",     WARNING)  \
    X(RACE_UNDECIDED,            "GPUC_025",     WARNING)  \
    X(UNWRITTEN_OUTPUT,          "GPUC_026",     ERROR)
// clang-format on

typedef enum {
#define X(name, code, severity) DIAG_##name,
    DIAG_CODES(X)
#undef X
    DIAG_CODE_COUNT
} DiagCode;

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING
} Severity;

#endif
