#include "driver/pipeline.h"

#include "passes/passes.h"
#include "prove/features.h"

static void finished(const IrModule *module, const PipelineObserver *observer, const char *pass)
{
    if (observer && observer->after_pass)
        observer->after_pass(observer->context, module, pass);
}

static void on_each_func(IrModule *module, void (*pass)(IrModule *, IrFunc *))
{
    for (size_t i = 0; i < module->host_funcs.count; i++)
        pass(module, module->host_funcs.items[i]);
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            pass(module, module->kernels.items[i]->func);
    }
}

void pipeline_prove(IrModule *module, Diagnostics *diags, const PipelineObserver *observer)
{
    finished(module, observer, "lower");
    pass_differentiate(module, diags);
    if (diags->error_count > 0)
        return;
    if (module->gradients.count > 0)
        finished(module, observer, "differentiate");
    pass_inline(module, diags);
    if (diags->error_count > 0)
        return;
    finished(module, observer, "inline");
    pass_size_canvases(module);
    on_each_func(module, pass_simplify);
    on_each_func(module, pass_remove_dead);
    finished(module, observer, "simplify");
    features_warn(module, diags);
    pass_prove(module, diags);
    pass_find_extents(module);
    finished(module, observer, "prove");
}

void pipeline_prepare(IrModule *module, const PipelineObserver *observer)
{
    pass_waive_checks(module);
    finished(module, observer, "waive");
    pass_outline(module);
    finished(module, observer, "outline");
}

void pipeline_fuse(IrModule *module, const PipelineObserver *observer)
{
    pass_fuse(module);
    finished(module, observer, "fuse");
}
