// The order of the passes over a whole program. target/kernel.c continues it for each kernel.
#include "driver/compile.h"

#include "fuse/fuse.h"
#include "futures/futures.h"
#include "grad/differentiate.h"
#include "ir/inspect.h"
#include "passes/passes.h"
#include "prove/prove.h"

static void on_each_func(IrModule *module, void (*pass)(IrModule *, IrFunc *))
{
    for (size_t i = 0; i < module->host_funcs.count; i++)
        pass(module, module->host_funcs.items[i]);
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            pass(module, module->kernels.items[i]->func);
    }
}

void pipeline_prove(IrModule *module, Diagnostics *diags)
{
    ir_finish_step(module, "lower");
    pass_differentiate(module, diags);
    if (diags->error_count > 0)
        return;
    ir_finish_step(module, "differentiate");
    pass_inline(module, diags);
    if (diags->error_count > 0)
        return;
    ir_finish_step(module, "inline");
    pass_relax_atomic_loads(module);
    pass_settle_pairs(module);
    pass_size_canvases(module);
    on_each_func(module, pass_tidy);
    ir_finish_step(module, "simplify");
    on_each_func(module, pass_find_tables);
    ir_finish_step(module, "tables");
    pass_refuse_unwritten_outputs(module, diags);
    pass_limit_kernel_inputs(module, diags);
    features_warn(module, diags);
    pass_prove(module, diags);
    pass_find_extents(module);
    ir_finish_step(module, "prove");
}

void pipeline_prepare(IrModule *module, const CompileOptions *options)
{
    if (!options->asks_device) {
        pass_choose_method_forms(module, options->method_form);
        ir_finish_step(module, "choose method forms");
    }
    pass_waive_checks(module, options->has_host_code);
    ir_finish_step(module, "waive");
    pass_outline(module);
    ir_finish_step(module, "outline");
    for (size_t i = 0; i < module->kernels.count; i++) {
        pass_contract(module, module->kernels.items[i]->func, options->strict_math);
        // Checks that have gone may have kept a branch or a value too.
        pass_tidy(module, module->kernels.items[i]->func);
    }
    ir_finish_step(module, "contract");
    if (options->fuse) {
        pass_fuse(module);
        ir_finish_step(module, "fuse");
    }
    if (options->has_host_code) {
        pass_skip_zeroing(module);
        ir_finish_step(module, "skip zeroing");
        pass_add_axes(module);
        ir_finish_step(module, "add axes");
        pass_track_writes(module);
        ir_finish_step(module, "track writes");
    }
    if (options->defers_totals) {
        pass_defer_totals(module);
        ir_finish_step(module, "defer totals");
    }
    // Only `gpuc run` and a session's calls can have a device in the host's memory.
    if (options->asks_device)
        pass_share_transfers(module);
}
