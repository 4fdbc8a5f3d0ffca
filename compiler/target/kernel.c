// The one pipeline that takes a kernel from portable IR to a back end.
#include "ir/inspect.h"
#include "legalize/faults.h"
#include "passes/passes.h"
#include "target/back_end.h"
#include "target/cpu/cpu.h"

// Makes the call, and has the shader `s` dumped and verified under that name.
#define STEP(name, call) ((call), ir_finish_step(s->module, name))

static void lower(Shader *s, const Schedule *schedule, const KernelBackEnd *back_end)
{
    bool shares_threads =
        schedule->mapping != MAPPING_TEAMS && schedule->mapping != MAPPING_AS_LAUNCHED;
    s->barriers_skip_buffers = schedule->mapping == MAPPING_STAGED_TILES;
    STEP("teams", schedule_form_teams(s, schedule));
    STEP("window", schedule_stage_window(s, schedule));
    STEP("speculate", schedule_speculate(s, schedule));
    STEP("faults", legalize_faults(s, schedule->is_tuned && shares_threads));
    STEP("traces", legalize_traces(s));
    STEP("stage", schedule_stage(s, schedule));
    STEP("rotate", schedule_rotate(s, schedule));
    STEP("unroll", schedule_unroll(s, schedule));
    STEP("map", schedule_map(s, schedule));
    if (s->is_twin)
        STEP("futures", legalize_futures(s));
    STEP("fault report", legalize_fault_report(s));
    STEP("threads", legalize_threads(s));
    STEP("memory", legalize_memory(s));
    STEP("warps", legalize_warps(s));
    STEP("math", legalize_math(s));
    STEP("arithmetic", legalize_arithmetic(s));
    if (schedule->is_tuned) {
        STEP("tidy", pass_tidy(s->module, s->func));
        STEP("reuse shared", pass_reuse_loads(s->module, s->func, SPACE_SHARED));
        STEP("merge accesses", schedule_merge_accesses(s, schedule));
    }
    if (schedule->is_tuned || back_end->is_for_reading)
        STEP("tidy", pass_tidy(s->module, s->func));
    if (staging_is_product(&schedule->staging))
        STEP("sink", pass_sink_arithmetic(s->module, s->func));
    STEP("own buffers", legalize_own_buffers(s, schedule->spills));
    STEP("endless loops", legalize_endless_loops(s));
    STEP("loop cap", legalize_loop_cap(s));
    if (back_end->adapt)
        STEP("adapt", back_end->adapt(s));
}

// A fault ends the block, unless other iterations have lines to print.
static bool exits_at_faults(const Shader *s)
{
    return shader_is_native(s) && !ir_contains(s->func->body, IR_TRACE);
}

static void lower_for_cpu_device(Shader *s, const Schedule *schedule)
{
    STEP("faults", exits_at_faults(s) ? legalize_fault_exits(s) : legalize_faults(s, false));
    STEP("traces", legalize_traces(s));
    STEP("panels", schedule_pack_panels(s, schedule));
    if (schedule->gang.lies_along_loops)
        STEP("split", schedule_split_between_lanes(s, schedule));
    else
        STEP("unroll", schedule_unroll(s, schedule));
    STEP("map", schedule_map(s, schedule));
    STEP("threads", legalize_gang_threads(s, schedule->gang.lanes));
    STEP("memory", legalize_memory(s));
    STEP("math", legalize_math(s));
    STEP("arithmetic", legalize_arithmetic(s));
    STEP("float words", legalize_float_words(s));
    STEP("tidy", pass_tidy(s->module, s->func));
}

// Gives null, or the bug of ours that stood in the way.
static const char *lower_and_write(Shader *s, const Schedule *schedule,
                                   const KernelBackEnd *back_end)
{
    bool is_for_cpu = schedule->gang.lanes > 0;
    if (is_for_cpu)
        lower_for_cpu_device(s, schedule);
    else
        lower(s, schedule, back_end);
    if (s->module->violation)
        return s->module->violation;
    return is_for_cpu ? cpu_write(s, schedule) : back_end->write(s, back_end->context);
}

static Shader *begin(Arena *scratch, const IrModule *module, const Sources *sources,
                     const IrKernel *kernel, const EmitOptions *options)
{
    if (options->is_twin)
        kernel = legalize_twin(scratch, module, kernel);
    gpuc_kernel_desc desc = emit_interface(module->arena, kernel);
    desc.widened = GPUC_STORAGE_FEATURES & ~options->profile.features;
    if (options->by_address && desc.buffer_count > 0) {
        uint32_t size = sizeof(uint64_t);
        desc.address_offset = (desc.parameter_bytes + size - 1) / size * size;
        desc.parameter_bytes = desc.address_offset + size * desc.buffer_count;
    }
    ShaderOptions *of_shader = arena_new(scratch, ShaderOptions);
    *of_shader =
        (ShaderOptions){options->profile,         options->fast_math,     options->strict_math,
                        options->unchecked,       options->source_lines,  options->lacks_warp_ids,
                        options->has_own_buffers, options->lacks_aliases, options->lacks_offsets};
    // A stray index would reach the whole process. Only legalize_fault_exits tells checks apart.
    if (options->profile.vector_bytes > 0 && ir_contains(kernel->func->body, IR_TRACE))
        of_shader->unchecked = false;
    Shader *s = arena_new(scratch, Shader);
    *s = shader_create(scratch, module, sources, kernel, desc, of_shader);
    s->is_twin = options->is_twin;
    // What depends on no device comes before the schedule is chosen.
    STEP("share iterations", pass_share_iterations(s->module, s->func));
    STEP("reuse loads", pass_reuse_loads(s->module, s->func, SPACE_BUFFER));
    STEP("join stores", pass_join_stores(s->module, s->func));
    STEP("promote", schedule_promote(s));
    STEP("interchange", schedule_interchange(s));
    if (!exits_at_faults(s))
        STEP("mark loops", faults_mark_loops(s));
    return s;
}

static Schedule choose(const Shader *s, const EmitOptions *options, LaunchEstimate *estimate)
{
    ScheduleRequest request = {options->tuning, options->launch, options->is_frequent,
                               options->stays_untuned,
                               options->strict_math || options->is_verified};
    Schedule schedule = schedule_choose(s, &request, estimate);
    return options->schedule ? *options->schedule : schedule;
}

EmittedKernel kernel_compile(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                             const EmitOptions *options, const KernelBackEnd *back_end)
{
    Arena scratch = arena_scratch(module->arena);
    Shader *s =
        begin(options->keeps_shader ? module->arena : &scratch, module, sources, kernel, options);
    EmittedKernel out = {.shader = options->keeps_shader ? s : NULL};
    out.schedule = choose(s, options, &out.estimate);
    const IrWatch *watch = &module->watch;
    if (watch->dump)
        watch->dump(watch->context, arena_printf(&scratch, "// schedule of %s\n%s\n", kernel->name,
                                                 schedule_describe(s, &out.schedule, "//   ")));
    const char *bug = lower_and_write(s, &out.schedule, back_end);
    out.error = bug ? arena_printf(module->arena, "in kernel `%s`: %s", kernel->name, bug) : NULL;
    out.desc = s->desc;
    out.line = sources ? sources_position(sources, kernel->span.start).line : 0;
    out.site_spans = s->site_spans.items;
    out.memory = (KernelMemory){s->table_words.items, s->table_words.count, s->spilled_words};
    for (size_t k = 0; k < MAX_FORALL_AXES; k++)
        out.axis_order[k] = s->written_axis[k];
    out.has_flat_groups = s->flat_groups;
    arena_destroy(&scratch);
    return out;
}

EmittedKernel emit_kernel(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                          const EmitOptions *options)
{
    return kernel_compile(module, sources, kernel, options, &(KernelBackEnd){.write = spirv_write});
}

const char *emit_schedule_text(const IrModule *module, const Sources *sources,
                               const IrKernel *kernel, const EmitOptions *options,
                               const char *margin)
{
    Arena scratch = arena_scratch(module->arena);
    Shader *s = begin(&scratch, module, sources, kernel, options);
    Schedule schedule = choose(s, options, &(LaunchEstimate){0});
    const char *text = arena_printf(module->arena, "%s", schedule_describe(s, &schedule, margin));
    arena_destroy(&scratch);
    return text;
}
