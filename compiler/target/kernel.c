// Takes one kernel through the steps of shader.h and on to SPIR-V.
#include "passes/passes.h"
#include "schedule/estimate.h"
#include "target/spirv/spirv.h"

static void tidy(Shader *s)
{
    pass_simplify(s->module, s->func);
    pass_remove_dead(s->module, s->func);
}

static void map_iterations(Shader *s)
{
    if (s->desc.reduction_count > 0)
        shader_lower_reductions(s);
    else if (s->is_heavy)
        shader_map_tiles(s);
    else if (s->kernel->axes > 0)
        shader_map_iterations(s);
}

static void lower(Shader *s)
{
    forecast_weigh(s);
    shader_choose_group(s);
    if (s->is_heavy)
        shader_find_tallies(s);
    legalize_faults(s);
    legalize_traces(s);
    shader_unroll_loops(s);
    map_iterations(s);
    legalize_fault_report(s);
    legalize_threads(s);
    legalize_memory(s);
    legalize_warps(s);
    legalize_arithmetic(s);
    if (s->is_heavy) {
        tidy(s);
        shader_merge_accesses(s);
        tidy(s);
    }
    legalize_loop_cap(s);
}

static void place_addresses(gpuc_kernel_desc *desc)
{
    uint32_t size = sizeof(uint64_t);
    desc->address_offset = (desc->parameter_bytes + size - 1) / size * size;
    desc->parameter_bytes = desc->address_offset + size * desc->buffer_count;
}

EmittedKernel emit_kernel(IrModule *module, const Sources *sources, const IrKernel *kernel,
                          const EmitOptions *options)
{
    Shader s = shader_create(module, sources, kernel, options);
    if (options->by_address && s.desc.buffer_count > 0)
        place_addresses(&s.desc);
    lower(&s);
    s.desc.widened = GPUC_STORAGE_FEATURES & ~options->profile.features;
    s.desc.sites = s.sites.items;
    s.desc.site_count = (uint32_t)s.sites.count;
    const char *problem = spirv_write(&s);
    EmittedKernel emitted = {
        .desc = s.desc, .site_spans = s.site_spans.items, .forecast = s.forecast};
    emitted.has_flat_groups = s.flat_groups;
    if (problem)
        emitted.error =
            arena_printf(s.arena, "no valid SPIR-V for `%s`: %s", kernel->name, problem);
    return emitted;
}
