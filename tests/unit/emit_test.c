#include "compile_fixture.h"

enum {
    LOOP_CAP = 65535
};

static const char GATHER[] = "struct Pixel implements Accelerable\n"
                             "    level u8\n"
                             "    weight f32\n"
                             "gpu fn gather(at Array<int, 8>, pixels out Array<Pixel, 8>, k i16)\n"
                             "    pixels[kernel.global_idx.x].level = at[at[k]]\n";

CompilingSuite(emit);

static EmitOptions portable(void)
{
    return (EmitOptions){.profile = gpuc_portable_profile()};
}

static gpuc_kernel_desc kernel_of(const char *text, EmitOptions options)
{
    return emit_first(text, options).desc;
}

static EmittedFiles files_of(IrModule *module, EmitOptions options)
{
    EmittedFiles out = emit_files(module, &compilation.sources, &options);
    cr_assert_null(out.error, "%s", out.error);
    return out;
}

// Compares one key of the first kernel in the manifest.
static void expect_in_manifest(const char *text, EmitOptions options, const char *key,
                               const char *expected)
{
    EmittedFiles out = files_of(module_of(text), options);
    EmittedFile file = vec_last(&out.files);
    cr_assert_str_eq(file.name, "manifest.json");
    json_t *manifest = json_loadb(file.bytes, file.size, 0, NULL);
    cr_expect_eq(json_integer_value(json_object_get(manifest, "manifest_version")), 1);

    char *quoted = arena_copy(&compilation.arena, expected, strlen(expected));
    for (char *quote; (quote = strchr(quoted, '\''));)
        *quote = '"';
    json_t *wanted = json_loads(quoted, JSON_DECODE_ANY, NULL);
    json_t *kernel = json_array_get(json_object_get(manifest, "kernels"), 0);
    cr_expect(json_equal(json_object_get(kernel, key), wanted), "`%s` is not %s in:\n%s", key,
              quoted, (const char *)file.bytes);
    json_decref(wanted);
    json_decref(manifest);
}

// The instructions with this opcode, and with `operand` at `position`, counting from 1.
static size_t count_instructions(const gpuc_kernel_desc *desc, SpvOp op, size_t position,
                                 uint32_t operand)
{
    size_t count = 0;
    for (size_t at = SPIRV_HEADER_WORDS; at < desc->code_words;
         at += desc->code[at] >> SpvWordCountShift)
        count += (desc->code[at] & SpvOpCodeMask) == op && desc->code[at + position] == operand;
    return count;
}

// ---- The manifest ------------------------------------------------------------------------------

Test(emit, the_manifest_shows_narrow_fields_as_they_are_stored)
{
    const char *format =
        "[{'name': 'at', 'binding': 0, 'access': 'read',"
        "  'length': {'scale': 8, 'factors': [], 'offset': 0},"
        "  'element': {'stride': 4, 'natural_stride': 4, 'fields': ["
        "     {'name': null, 'type': 'i32', 'stored_as': 'i32', 'offset': 0, 'natural_offset': "
        "0}]}},"
        " {'name': 'pixels', 'binding': 1, 'access': 'write',"
        "  'length': {'scale': 8, 'factors': [], 'offset': 0},"
        "  'element': {'stride': 8, 'natural_stride': 8, 'fields': ["
        "     {'name': 'level', 'type': 'u8', 'stored_as': '%s', 'offset': 0, 'natural_offset': 0},"
        "     {'name': 'weight', 'type': 'f32', 'stored_as': 'f32', 'offset': 4, 'natural_offset': "
        "4}]}}]";
    EmitOptions options = portable();
    expect_in_manifest(GATHER, options, "buffers", arena_printf(&compilation.arena, format, "u32"));
    expect_in_manifest(GATHER, options, "features", "[]");
    options.profile.features = GPUC_FEATURE_STORAGE8 | GPUC_FEATURE_INT64;
    expect_in_manifest(GATHER, options, "buffers", arena_printf(&compilation.arena, format, "u8"));
    expect_in_manifest(GATHER, options, "features", "['storage8']");
}

Test(emit, parameters_follow_the_header_at_their_own_alignment)
{
    expect_in_manifest("gpu fn f(g out Array<f64, 1>, on bool, x f64)\n"
                       "    g[0] = x if on else -x\n",
                       portable(), "parameters",
                       "{'storage': 'push_constants', 'binding': null, 'bytes': 48, 'members': ["
                       "    {'name': 'on', 'size_name': null, 'type': 'bool', 'offset': 32},"
                       "    {'name': 'x', 'size_name': null, 'type': 'f64', 'offset': 40}]}");
}

Test(emit, unchecked_code_keeps_only_its_assertions)
{
    EmitOptions options = portable();
    options.unchecked = true;
    expect_in_manifest(GATHER, options, "faults", "null");
    expect_in_manifest(
        "gpu fn f(g Array<int, 2>)\n"
        "    assert(1 / g[g[0]] > 0, \"a \\\"ratio\\\"\")\n",
        options, "faults",
        "{'binding': 1, 'sites': [{'site': 1, 'kind': 'assert', 'text': 'a \\'ratio\\'',"
        " 'axis': null, 'index_unsigned': false, 'file': 'test.mi', 'line': 2, 'column': 5}]}");
}

Test(emit, the_same_input_gives_the_same_bytes)
{
    IrModule *module = module_of(GATHER);
    EmittedFiles first = files_of(module, portable());
    EmittedFiles repeats[] = {files_of(module, portable()),
                              files_of(module_of(GATHER), portable())};
    cr_assert_eq(first.files.count, 2);
    for (size_t k = 0; k < COUNT_OF(repeats) * 2; k++) {
        EmittedFile expected = first.files.items[k % 2];
        EmittedFile repeated = repeats[k / 2].files.items[k % 2];
        cr_assert_eq(repeated.size, expected.size);
        cr_expect_arr_eq(repeated.bytes, expected.bytes, expected.size);
    }
}

// ---- Groups ------------------------------------------------------------------------------------

static void expect_group(const char *loop, uint32_t max_threads, const uint32_t *expected)
{
    EmitOptions options = portable();
    options.profile.max_group_invocations = options.profile.max_group_size[0] = max_threads;
    const char *text = arena_printf(&compilation.arena,
                                    "gpu var g = Array<Atomic<i32>, 1>()\n"
                                    "forall %s\n"
                                    "    atomic_add(g, 0, x)\n",
                                    loop);
    gpuc_kernel_desc desc = kernel_of(text, options);
    cr_expect_arr_eq(desc.group_size, expected, sizeof desc.group_size, "%s", loop);
}

Test(emit, groups_suit_the_range_and_the_profile)
{
    expect_group("x in 0..1000", 1024, (uint32_t[]){256, 1, 1});
    expect_group("x in 0..1000", 128, (uint32_t[]){128, 1, 1});
    expect_group("x, y in 0..99, 0..99", 1024, (uint32_t[]){16, 16, 1});
    expect_group("x, y in 0..999, 0..3", 1024, (uint32_t[]){64, 4, 1});
    expect_group("x, y, z in 0..99, 0..99, 0..99", 1024, (uint32_t[]){8, 8, 4});
}

// ---- Code --------------------------------------------------------------------------------------

Test(emit, a_plain_kernel_asks_for_one_capability)
{
    gpuc_kernel_desc desc = kernel_of(GATHER, portable());
    cr_expect_eq(desc.code[SPIRV_HEADER_WORDS + 1], SpvCapabilityShader);
    cr_expect_neq(desc.code[SPIRV_HEADER_WORDS + 2] & SpvOpCodeMask, SpvOpCapability);
}

Test(emit, only_fast_math_may_be_contracted)
{
    const char *text = "gpu fn f(g out Array<f32, 1>, a f32)\n"
                       "    g[0] = a * g[0] + a + a\n";
    EmitOptions options = portable();
    options.profile.features = GPUC_FEATURE_PRESERVE_NAN;
    gpuc_kernel_desc exact = kernel_of(text, options);
    cr_expect_eq(count_instructions(&exact, SpvOpDecorate, 2, SpvDecorationNoContraction), 2);
    cr_expect_eq(exact.features, GPUC_FEATURE_PRESERVE_NAN);
    options.fast_math = true;
    gpuc_kernel_desc fast = kernel_of(text, options);
    cr_expect_eq(count_instructions(&fast, SpvOpDecorate, 2, SpvDecorationNoContraction), 0);
    cr_expect_eq(fast.features, 0);
}

// The lines of the loops that can be blamed for a cut, as digits. `loops` starts on line 4.
static const char *blamed_lines(const char *loops, uint32_t loop_cap)
{
    Arena *arena = &compilation.arena;
    EmitOptions options = portable();
    options.profile.loop_cap = loop_cap;
    const char *text = arena_printf(arena,
                                    "gpu var g = [1, 2]\n"
                                    "forall i in 0..2\n"
                                    "    var s = g[i]\n"
                                    "%s"
                                    "    g[i] = s\n",
                                    loops);
    gpuc_kernel_desc desc = kernel_of(text, options);
    const char *lines = "";
    for (uint32_t k = 0; k < desc.site_count; k++) {
        if (desc.sites[k].kind == GPUC_SITE_LOOP)
            lines = arena_printf(arena, "%s%u", lines, desc.sites[k].line);
    }
    return lines;
}

Test(emit, only_loops_that_may_pass_the_cap_are_watched)
{
    const char *unbounded = "    for k in 0..s: s = s * s + 1\n";
    cr_expect_str_eq(blamed_lines(unbounded, 0), "");
    cr_expect_str_eq(blamed_lines(unbounded, LOOP_CAP), "4");
    cr_expect_str_eq(blamed_lines("    for k in 0..40000: s = s * s + k\n", LOOP_CAP), "");
    cr_expect_str_eq(blamed_lines("    for k in 0..40000: s = s * s + k\n"
                                  "    for k in 0..10: s = s * s + k\n"
                                  "    for k in 0..40000: s = s * s + k\n",
                                  LOOP_CAP),
                     "46");
    cr_expect_str_eq(blamed_lines("    for j in 0..100\n"
                                  "        for k in 0..700: s = s * s + k\n",
                                  LOOP_CAP),
                     "5");
}
