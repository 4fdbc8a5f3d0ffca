// Fused multiply-adds reach the driver, unless it would split them. tests/lang/contraction/ has
// their values.
#include "compile_fixture.h"

CompilingSuite(contract);

static uint32_t fmas_in(const char *statement, EmitOptions options)
{
    const char *text = arena_printf(&compilation.arena,
                                    "use system.math\n"
                                    "fn cube(x f32) f32\n"
                                    "    let square = x * x\n"
                                    "    let whole = square * x\n"
                                    "    whole + square\n"
                                    "gpu fn f(g out Array<f32, 4>, a f32, b f32)\n"
                                    "    %s\n",
                                    statement);
    gpuc_kernel_desc desc = emit_first(text, options).desc;
    return count_fmas(&desc);
}

static EmitOptions for_any_device(void)
{
    return (EmitOptions){.profile = gpuc_portable_profile()};
}

Test(contract, each_sum_takes_one_product)
{
    cr_expect_eq(fmas_in("g[0] = a * b + a", for_any_device()), 1);
    cr_expect_eq(fmas_in("g[0] = a * b - a * a + b * b", for_any_device()), 2);
    cr_expect_eq(fmas_in("g[0] = cube(a)", for_any_device()), 0);
}

Test(contract, a_driver_that_splits_them_gets_none)
{
    EmitOptions options = for_any_device();
    options.profile.splits_mul_add = true;
    cr_expect_eq(fmas_in("g[0] = a * b + exp(a)", options), 0);
}

Test(contract, the_math_functions_fuse_unless_math_is_strict)
{
    EmitOptions options = for_any_device();
    cr_expect_geq(fmas_in("g[0] = exp(a)", options), 4); // its polynomial has that degree
    options.strict_math = true;
    cr_expect_eq(fmas_in("g[0] = exp(a)", options), 0);
}

Test(contract, derivatives_fuse)
{
    cr_expect_gt(fmas_in("g[0] = grad(cube, a)[1]", for_any_device()), 0);
}
