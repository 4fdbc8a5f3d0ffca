// That each optimisation on portable IR fires. tests/launches/fusion.py has the rest of fusion.
#include "compile_fixture.h"

CompilingSuite(passes);

// A kernel whose body has `i`, the buffers `xs` and `ys`, and a number `n`.
static const char *kernel_with(const char *body)
{
    return arena_printf(&compilation.arena,
                        "use system.math\n"
                        "use system.random\n"
                        "fn twice(x int) int: x + x\n"
                        "fn main(n i32 = 3)\n"
                        "    gpu var xs = Array<int, 100>()\n"
                        "    gpu var ys = Array<int, 100>()\n"
                        "    forall i in 0..100\n"
                        "        %s\n",
                        body);
}

static const IrInst *first_of(const IrModule *module, IrOp op)
{
    IR_FOR_EACH (inst, module->kernels.items[0]->func->body) {
        if (inst->op == op)
            return inst;
    }
    cr_assert_fail("the kernel has no `%s`", ir_op_name(op));
    return NULL;
}

Test(passes, a_helper_is_inlined_and_then_folded)
{
    const IrModule *module = module_of(kernel_with("ys[i] = twice(21)"));
    cr_expect_eq(count_after("lower", "call twice"), 1);
    cr_expect_eq(count_after("inline", "call twice"), 0);
    cr_expect(ir_is_integer(vec_last(&first_of(module, IR_STORE)->operands), 42));
}

Test(passes, a_repeated_computation_is_made_once)
{
    module_of(kernel_with("ys[i] = (i * n) ^ (i * n + 1)"));
    cr_expect_eq(count_after("inline", "i32 = mul"), 2);
    cr_expect_eq(count_after("simplify", "i32 = mul"), 1);
}

Test(passes, what_a_loop_does_not_change_is_computed_before_it)
{
    const IrModule *module = module_of(kernel_with("for k in 0..n: ys[i] += i * n"));
    cr_expect_null(first_of(module, IR_MUL)->parent->owner);
}

Test(passes, a_cheap_branch_becomes_a_select_and_a_slow_one_stays)
{
    const char *format = "var v = i\n        if i < n: v = i %s 3\n        ys[i] = v";
    const IrModule *module = module_of(kernel_with(arena_printf(&compilation.arena, format, "*")));
    cr_expect_not(ir_contains(module->kernels.items[0]->func->body, IR_IF));
    module = module_of(kernel_with(arena_printf(&compilation.arena, format, "/")));
    cr_expect(ir_contains(module->kernels.items[0]->func->body, IR_IF));
}

Test(passes, a_value_that_only_feeds_itself_is_removed)
{
    module_of(kernel_with(
        "var v = i\n        for k in 0..n\n            v = v * v\n            ys[i] += k"));
    cr_expect_eq(count_after("inline", "i32 = mul"), 1);
    cr_expect_eq(count_after("simplify", "i32 = mul"), 0);
}

Test(passes, a_check_that_cannot_fail_is_waived)
{
    const IrModule *module = module_of(kernel_with("ys[i] = xs[n]"));
    cr_expect_eq(ir_live_checks(first_of(module, IR_STORE)), 0);
    cr_expect_eq(ir_live_checks(first_of(module, IR_LOAD)), 1);
}

Test(passes, a_division_of_naturals_is_unsigned)
{
    const EmitOptions options = {.profile = gpuc_portable_profile()};
    gpuc_kernel_desc desc = emit_first(kernel_with("ys[i] = i / 7 + n / 7"), options).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpUDiv), 1);
    cr_expect_eq(count_opcodes(&desc, SpvOpSDiv), 1);
}

Test(passes, a_forall_whose_iterations_all_do_the_same_runs_once)
{
    cr_expect_eq(module_of(kernel_with("ys[0] = 7"))->kernels.items[0]->extent[0], 1);
}

Test(passes, four_iterations_share_what_comes_from_a_quarter_of_the_counter)
{
    emit_first(kernel_with("for k in 0..64\n"
                           "            var h = (k >> 2) as i32\n"
                           "            h = (h * h + 1) ^ n\n            h = (h * h + 2) ^ n\n     "
                           "       h = (h * h + 3) ^ n\n"
                           "            h = (h * h + 4) ^ n\n            h = (h * h + 5) ^ n\n     "
                           "       h = (h * h + 6) ^ n\n"
                           "            ys[i] |= h + k"),
               (EmitOptions){.profile = gpuc_portable_profile()});
    cr_expect_eq(count_after("share iterations", "store"), 4);
    cr_expect_eq(count_after("share iterations", "= xor"), 6);
}

Test(passes, a_fused_loop_takes_a_stored_value_past_a_store_to_its_neighbour)
{
    const IrModule *module = module_of("gpu var pairs = Array<int, 200>()\n"
                                       "gpu var ys = Array<int, 100>()\n"
                                       "forall i in 0..100\n"
                                       "    pairs[2 * i] = i\n"
                                       "    pairs[1 + i * 2] = 5\n"
                                       "forall i in 0..100: ys[i] = pairs[2 * i]\n");
    cr_assert_eq(module->kernels.count, 1);
    cr_expect_not(ir_contains(module->kernels.items[0]->func->body, IR_LOAD));
}

// How many arrays are tracked, and how many kernels there are, in a region over `a`.
static void expect_tracking(const char *type, const char *body, size_t tracked, size_t kernels)
{
    const IrModule *module = module_of(arena_printf(
        &compilation.arena,
        "fn f(h int, w int)\n    var a = Array<%s, h, w>()\n    gpu\n        %s\nf(3, 4)\n", type,
        body));
    cr_expect_eq(count_after("track writes", " track %"), tracked, "%s", body);
    cr_expect_eq(module->kernels.count, kernels, "%s", body);
}

Test(passes, a_region_tracks_only_floats_that_it_may_write_in_part)
{
    expect_tracking("float", "forall x, y in 1..w, 0..h: a[y, x] = 1.0", 1, 2);
    expect_tracking("f32", "forall x, y in 1..w, 0..h: a[y, x] = 1.0", 0, 1);
    expect_tracking("float", "forall x, y in 0..w, 0..h: a[y, x] = 1.0", 0, 1);
    expect_tracking("float", "forall i in 0..a.length(): a[i] += 1.0", 0, 1);
    expect_tracking("float", "forall i in 0..w: assert(a[0, i] == 0.0)", 0, 1);
    expect_tracking("Vec2<float>", "forall x, y in 0..w, 0..h: a[y, x].x = 1.0", 1, 2);
    expect_tracking("float", "for _ in 0..w\n            forall x, y in 0..w, 0..h: a[y, x] = 1.0",
                    1, 1);
}

// A fault could skip the store, but on the CPU device nothing would then look at the array.
Test(passes, a_checked_store_spares_the_zeros_only_where_a_fault_ends_all_work)
{
    const IrModule *module = module_of(kernel_with("ys[i + n] = xs[i]"));
    size_t spared = 0;
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op != IR_ALLOCATE)
            continue;
        cr_expect_not(inst->facts & FACT_IS_OVERWRITTEN);
        spared += inst->is_overwritten_unless_fault;
    }
    cr_expect_eq(spared, 1);
}
