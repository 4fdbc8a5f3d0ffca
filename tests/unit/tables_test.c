// Constant tables and large local arrays do not reach a driver as code. tests/lang/tables/ has
// their values.
#include "base/text.h"
#include "compile_fixture.h"

CompilingSuite(tables);

static EmittedKernel kernel_with(const char *body, EmitOptions options)
{
    Text numbers = {0};
    for (int k = 0; k < 100; k++)
        text_add_item(&compilation.arena, &numbers, "%d", k * k);
    return emit_first(arena_printf(&compilation.arena,
                                   "const T = [%s]\n"
                                   "gpu var g = Array<i32, 64>()\n"
                                   "forall i in 0..64\n%s",
                                   text_string(&numbers), body),
                      options);
}

static EmitOptions for_a_folder(void)
{
    return (EmitOptions){.profile = gpuc_portable_profile()};
}

static EmitOptions for_a_run(bool is_software)
{
    EmitOptions options = for_a_folder();
    options.profile.software = is_software;
    options.has_own_buffers = true;
    return options;
}

static const char TWO_LOOKUPS[] = "    g[i] = (T[i] ^ T[99 - i]) as i32\n";

Test(tables, a_module_has_one_constant_for_all_uses_and_no_further_binding)
{
    EmittedKernel kernel = kernel_with(TWO_LOOKUPS, for_a_folder());
    cr_expect_eq(count_after("tables", "table<"), 1);
    cr_expect_eq(count_opcodes(&kernel.desc, SpvOpConstantComposite), 1);
    cr_expect_eq(count_opcodes(&kernel.desc, SpvOpStore), 1);
    cr_expect_eq(kernel.memory.table_word_count, 0);
}

Test(tables, a_run_reads_them_from_a_buffer)
{
    EmittedKernel kernel = kernel_with(TWO_LOOKUPS, for_a_run(false));
    cr_expect_eq(count_opcodes(&kernel.desc, SpvOpConstantComposite), 0);
    cr_assert_eq(kernel.memory.table_word_count, 100);
    cr_expect_eq(kernel.memory.table_words[12], 144);
}

Test(tables, they_stay_in_the_module_if_no_binding_is_left)
{
    EmitOptions options = for_a_run(false);
    options.profile.max_buffers = 1;
    cr_expect_eq(kernel_with(TWO_LOOKUPS, options).memory.table_word_count, 0);
}

Test(tables, a_constant_index_needs_none)
{
    kernel_with("    let t = T\n    g[i] = (t[7] + i) as i32\n", for_a_folder());
    cr_expect_eq(count_after("contract", "table<"), 0);
    cr_expect_eq(count_after("contract", ", 49"), 1);
}

Test(tables, a_long_literal_that_is_written_to_is_copied_from_one)
{
    kernel_with("    var t = T\n    t[i] = 0\n    g[i] = t[99 - i] as i32\n", for_a_folder());
    cr_expect_eq(count_after("tables", "copy"), 1);
    cr_expect_eq(count_after("tables", "store"), 2);
}

Test(tables, only_a_run_on_a_cpu_spills_a_large_array)
{
    const char *large = "    var a = Array<i32, 3000>()\n    a[i * 2] = 1\n    g[i] = a[i * 3]\n";
    const char *small = "    var a = Array<i32, 300>()\n    a[i * 2] = 1\n    g[i] = a[i * 3]\n";
    EmitOptions emitted = for_a_run(true);
    emitted.has_own_buffers = false;
    cr_expect_eq(kernel_with(large, for_a_run(true)).memory.spilled_words, 3000);
    cr_expect_eq(kernel_with(small, for_a_run(true)).memory.spilled_words, 0);
    cr_expect_eq(kernel_with(large, for_a_run(false)).memory.spilled_words, 0);
    cr_expect_eq(kernel_with(large, emitted).memory.spilled_words, 0);
}

Test(tables, the_tape_grows_with_the_inputs)
{
    module_of("fn f(w Array<f32, 2000>) f32\n"
              "    var s f32 = 1.0\n"
              "    for k in 0..6000: s *= w[k % 2000]\n"
              "    s\n"
              "gpu var w = Array<f32, 2000>()\n"
              "gpu var g = Array<f32, 64>()\n"
              "forall i in 0..64: g[i] = grad(f, w)[i]\n");
    cr_expect_eq(count_after("tables", "private<f32; 2000> = storage"), 1, "the shadow");
    cr_expect_eq(count_after("tables", "private<f32; 1500> = storage"), 1, "every fourth value");
}
