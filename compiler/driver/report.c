#include "driver/compile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/array_uses.h"
#include "base/text.h"
#include "cluster/distributor.h"
#include "prove/prove.h"
#include "target/wgsl/wgsl.h"

// A loop or kernel as the source has it.
typedef struct {
    Span span;
    size_t order;           // breaks ties between instances of one function
    const IrKernel *kernel; // null for a `forall` on the host
    bool is_launched;
    bool defers_totals;
    const IrKernel *fused_into; // if it is a later loop of that kernel
} ReportEntry;

typedef VEC(ReportEntry) ReportEntries;

typedef struct {
    Arena *arena;
    const IrModule *module;
    const Sources *sources;
    const EmitOptions *options;
    bool for_webgpu;
    Text text;
} Report;

#define put(report, ...) text_printf((report)->arena, &(report)->text, __VA_ARGS__)

static void put_grid(Report *report, const ReportEntry *entry)
{
    const IrKernel *kernel = entry->kernel;
    put(report, "  grid: ");
    if (!entry->is_launched) {
        put(report, "never launched\n");
        return;
    }
    size_t axes = kernel->axes > 0 ? kernel->axes : MAX_FORALL_AXES;
    if (kernel->axes == 0)
        put(report, "given at the launch, in groups of ");
    if (kernel->extent[0] == 0) {
        put(report, kernel->axes > 0 ? "sized at run time\n" : "a size set at run time\n");
        return;
    }
    for (size_t axis = 0; axis < axes; axis++)
        put(report, "%s%" PRIu32, axis > 0 ? " x " : "", kernel->extent[axis]);
    put(report, kernel->axes > 0 ? " iterations\n" : " threads\n");
}

static void put_buffers(Report *report, const IrFunc *func)
{
    const IrValues *parameters = &func->body->parameters;
    const ArrayUse *uses = array_uses_find(report->arena, func);
    size_t listed = 0;
    put(report, "  buffers:");
    for (size_t i = 0; i < parameters->count; i++) {
        const char *ways =
            arena_printf(report->arena, "%s%s%s%s", uses[i].loaded ? ", read" : "",
                         uses[i].stored ? ", written" : "", uses[i].atomic ? ", atomic" : "",
                         uses[i].reduced ? ", reduced" : "");
        if (*ways)
            put(report, "%s %s (%s)", listed++ > 0 ? "," : "", array_name(parameters->items[i]),
                ways + strlen(", "));
    }
    put(report, listed > 0 ? "\n" : " none\n");
}

static uint32_t line_of(const Report *report, Span span)
{
    return sources_position(report->sources, span.start).line;
}

static bool has_bounds_check(const IrInst *inst)
{
    return ir_is_access(inst->op) && ir_live_checks(inst) != 0;
}

static bool is_overflow_check(const IrInst *inst)
{
    return inst->facts & FACT_CHECKS_OVERFLOW;
}

static void put_checks(Report *report, const IrRegion *body, const char *kind,
                       bool (*is_check)(const IrInst *))
{
    size_t count = 0;
    IR_FOR_EACH (inst, body)
        count += is_check(inst);
    if (count > 0 || is_check == has_bounds_check)
        put(report, "  %s checks left: %zu\n", kind, count);
    IR_FOR_EACH (inst, body) {
        if (is_check(inst))
            put(report, "    line %" PRIu32 ": %s\n", line_of(report, inst->span),
                sources_excerpt(report->sources, inst->span));
    }
}

static bool is_accessed(const IrValue *parameter)
{
    IR_FOR_EACH (inst, parameter->region) {
        if (ir_values_hold(&inst->operands, parameter))
            return true;
    }
    return false;
}

static void put_fusion(Report *report, const IrKernel *kernel)
{
    put(report, "  fuses the loops on lines");
    for (size_t i = 0; i < kernel->fused.count; i++)
        put(report, "%s %" PRIu32, i > 0 ? "," : "", line_of(report, kernel->fused.items[i]->span));
    const char *lead = "\n  never stored: ";
    for (size_t i = 0; i < kernel->forwarded.count; i++) {
        if (!is_accessed(kernel->forwarded.items[i])) {
            put(report, "%s%s", lead, array_name(kernel->forwarded.items[i]));
            lead = ", ";
        }
    }
    put(report, "\n");
}

static void put_futures(Report *report, const ReportEntry *entry)
{
    const IrKernel *kernel = entry->kernel;
    const IrValues *parameters = &kernel->func->body->parameters;
    Text taken = {0}, totals = {0};
    uint32_t futures = kernel->future_parameters;
    for (size_t k = kernel->axes; k < parameters->count; k++) {
        const IrValue *value = parameters->items[k];
        if (value->array && value->array->space == SPACE_HOST)
            text_add_item(report->arena, &totals, "%s", array_name(value));
        if (!value->array && (futures & 1))
            text_add_item(report->arena, &taken, "%s", value->name ? value->name : "a number");
        futures >>= !value->array;
    }
    if (taken.count > 0)
        put(report, "  takes on the device: %s\n", text_string(&taken));
    if (totals.count > 0)
        put(report, "  the host %s: %s\n", entry->defers_totals ? "goes on without" : "waits for",
            text_string(&totals));
}

static void put_entry(Report *report, const ReportEntry *entry)
{
    const IrKernel *kernel = entry->kernel;
    Position at = sources_position(report->sources, entry->span.start);
    put(report, "%s:%" PRIu32 ": ", at.file ? at.file->path : "", at.line);
    if (!kernel) {
        put(report, "forall runs on the host, in order\n");
        return;
    }
    const IrKernel *first = kernel->fused.count > 0 ? kernel->fused.items[0] : kernel;
    const char *kind = first->in_library  ? "a library call"
                       : kernel->axes > 0 ? "forall"
                                          : "gpu fn";
    if (entry->fused_into) {
        put(report, "%s runs on the device, fused into kernel %s\n", kind, entry->fused_into->name);
        return;
    }
    put(report, "%s runs on the device as kernel %s%s\n", kind, kernel->name,
        kernel->promised && !kernel->in_library ? ", promised independent" : "");
    if (kernel->fused.count > 0)
        put_fusion(report, kernel);
    put_grid(report, entry);
    put_buffers(report, kernel->func);
    put_futures(report, entry);
    if (!kernel->in_library) {
        put_checks(report, kernel->func->body, "bounds", has_bounds_check);
        put_checks(report, kernel->func->body, "overflow", is_overflow_check);
    }
    if (!report->for_webgpu)
        put(report, "  on a cluster: %s\n",
            distributor_describe(report->arena, kernel, &report->options->profile));
    EmitOptions options =
        report->for_webgpu ? wgsl_options(report->module, report->sources, kernel, report->options)
                           : *report->options;
    put(report, "  schedule:\n%s",
        emit_schedule_text(report->module, report->sources, kernel, &options, "    "));
}

static int compare_entries(const void *left, const void *right)
{
    const ReportEntry *a = left;
    const ReportEntry *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static ReportEntries find_entries(const IrModule *module)
{
    ReportEntries entries = {0};
    vec_reserve(module->arena, &entries, module->kernels.count + 1);
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        vec_push(module->arena, &entries, (ReportEntry){kernel->span, i, .kernel = kernel});
    }
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        for (size_t k = 1; !kernel->is_marking && k < kernel->fused.count; k++) {
            const IrKernel *loop = kernel->fused.items[k];
            vec_push(module->arena, &entries,
                     (ReportEntry){loop->span, entries.count, loop, .fused_into = kernel});
        }
    }
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_LAUNCH) {
                entries.items[inst->kernel->id].is_launched = true;
                entries.items[inst->kernel->id].defers_totals |= ir_defers_totals(inst);
            }
            if (inst->op == IR_LOOP && (inst->facts & FACT_WRITTEN_AS_FORALL))
                vec_push(module->arena, &entries,
                         (ReportEntry){inst->span, .order = entries.count});
        }
    }
    qsort(entries.items, entries.count, sizeof(ReportEntry), compare_entries);
    return entries;
}

static void put_entries(Report *report, Span span)
{
    ReportEntries entries = find_entries(report->module);
    for (const ReportEntry *entry = entries.items; entry < entries.items + entries.count; entry++) {
        bool is_within = entry->span.start >= span.start && entry->span.start < span.end;
        if (is_within && (!entry->kernel || !entry->kernel->is_marking))
            put_entry(report, entry);
    }
}

const char *report_within(const IrModule *module, const Sources *sources,
                          const EmitOptions *options, Span span)
{
    Report report = {module->arena, module, sources, .options = options};
    put_entries(&report, span);
    return text_string(&report.text);
}

const char *report_module(const IrModule *module, const Sources *sources,
                          const EmitOptions *options, bool for_webgpu)
{
    Report report = {module->arena, module, sources, options, .for_webgpu = for_webgpu};
    put_entries(&report, (Span){0, UINT32_MAX});
    if (report.text.count == 0)
        put(&report, "no forall or gpu fn\n");
    put(&report, "%s", report_frames(module, sources));
    return text_string(&report.text);
}
