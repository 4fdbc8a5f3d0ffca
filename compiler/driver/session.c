// A session's lifetime, what every operation on it goes through, and compiling and running.
#include "driver/session.h"

#include <errno.h>
#include <string.h>

#include "cpu/cpu.h"
#include "schedule/tuning.h"
#include "target/js/page.h"

gpuc_status session_create(const gpuc_session_desc *desc, const SessionTools *tools,
                           gpuc_session **out)
{
    gpuc_session *session = *out = malloc(sizeof *session);
    if (!session)
        return GPUC_OUT_OF_MEMORY;
    *session = (gpuc_session){.desc = desc ? *desc : (gpuc_session_desc){0}, .tools = *tools};
    session->scratch.guard = tools->guard ? tools->guard : &session->own_guard;
    compilation_init(&session->compilation, session->scratch.guard);
    return GPUC_OK;
}

gpuc_status gpuc_session_create(const gpuc_session_desc *desc, gpuc_session **out)
{
    return session_create(desc, &(SessionTools){0}, out);
}

gpuc_status gpuc_session_device_create(const gpuc_device_desc *desc, gpuc_device **out)
{
    return cpu_or_vulkan_device_create(desc, out);
}

gpuc_status gpuc_reference_device_create(const gpuc_device_desc *desc, gpuc_device **out)
{
    return reference_device_create(desc, out);
}

bool gpuc_device_is_open(const gpuc_device *device)
{
    return device->open;
}

void gpuc_device_interrupt(gpuc_device *device, bool is_interrupted)
{
    device->is_interrupted = is_interrupted;
}

static void retire_program(gpuc_session *session)
{
    vm_destroy(session->machine);
    session->machine = NULL;
    session->compilation.module = NULL;
}

void gpuc_session_destroy(gpuc_session *session)
{
    if (!session)
        return;
    retire_program(session);
    compilation_destroy(&session->compilation);
    arena_destroy(&session->scratch);
    guard_destroy(&session->own_guard);
    free(session);
}

// ---- Operations --------------------------------------------------------------------------------

typedef struct {
    gpuc_session *session;
    SessionTask *task;
    const void *context;
    gpuc_status status;
} GuardedTask;

static void run_task(void *context)
{
    GuardedTask *guarded = context;
    guarded->status = guarded->task(guarded->session, guarded->context);
}

// Whether one of the session's callbacks is running.
static bool is_busy(const gpuc_session *session)
{
    return session->own_guard.run;
}

gpuc_status session_query(gpuc_session *session, SessionTask *task, const void *context)
{
    if (is_busy(session))
        return GPUC_INVALID_ARGUMENT;
    GuardedTask guarded = {session, task, context, GPUC_OUT_OF_MEMORY};
    guard_run(session->scratch.guard, run_task, &guarded);
    return guarded.status;
}

static void forget_operation(gpuc_session *session)
{
    Compilation *c = &session->compilation;
    arena_clear(&session->scratch);
    c->diags = (Diagnostics){&session->scratch, .sources = &c->sources};
    session->error = NULL;
}

gpuc_status session_operate(gpuc_session *session, SessionTask *task, const void *context)
{
    if (is_busy(session))
        return GPUC_INVALID_ARGUMENT;
    forget_operation(session);
    GuardedTask guarded = {session, task, context, GPUC_OUT_OF_MEMORY};
    if (guard_run(session->scratch.guard, run_task, &guarded) != GUARD_OK) {
        retire_program(session);
        forget_operation(session);
        session->error = "out of memory";
    }
    return guarded.status;
}

gpuc_status session_fail(gpuc_session *session, gpuc_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    session->error = arena_vprintf(&session->scratch, format, arguments);
    va_end(arguments);
    return status;
}

gpuc_status session_report_bug(gpuc_session *session, const char *description)
{
    return session_fail(session, GPUC_INTERNAL_ERROR,
                        "this is a bug in gpuc, not in the program: %s", description);
}

const char *gpuc_session_error(const gpuc_session *session)
{
    return session->error;
}

// ---- Callbacks, which run on the caller's stack and in its locale ------------------------------

typedef struct {
    const gpuc_session_desc *desc;
    const char *path;
    bool to_stderr;
    const char *bytes; // null for a flush
    size_t length;
    bool succeeded;
} Callback;

static void call_reader(void *context)
{
    Callback *c = context;
    c->succeeded = c->desc->read_module(c->desc->context, c->path, &c->bytes, &c->length);
}

static const SourceFile *read_module(Sources *sources, const char *path, ReadFailure *failure)
{
    gpuc_session *session = sources->reader_context;
    Callback c = {&session->desc, .path = path};
    guard_call_out(&session->own_guard, call_reader, &c);
    *failure = (ReadFailure){"there is no such module", true};
    return c.succeeded ? sources_add_copy(sources, path, c.bytes, c.length) : NULL;
}

static void call_writer(void *context)
{
    Callback *c = context;
    errno = ECANCELED;
    c->succeeded = c->bytes ? c->desc->write(c->desc->context, c->to_stderr, c->bytes, c->length)
                            : c->desc->flush(c->desc->context);
}

static bool write_output(void *context, bool to_stderr, const char *bytes, size_t length)
{
    gpuc_session *session = context;
    Callback c = {&session->desc, NULL, to_stderr, bytes, length, .succeeded = true};
    if (bytes ? session->desc.write != NULL : session->desc.flush != NULL)
        guard_call_out(&session->own_guard, call_writer, &c);
    return c.succeeded;
}

static bool flush_output(void *context)
{
    return write_output(context, false, NULL, 0);
}

// ---- Compiling ---------------------------------------------------------------------------------

// The file's name without its folder and extension.
static const char *program_name(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    if (strcmp(path, "-") == 0 || dot == name)
        return "program";
    return arena_copy(arena, name, dot ? (size_t)(dot - name) : strlen(name));
}

static void reset_program(gpuc_session *session, const gpuc_compile_desc *desc)
{
    Compilation *c = &session->compilation;
    compilation_destroy(c);
    compilation_init(c, session->scratch.guard);
    for (size_t i = 0; i < desc->module_folder_count; i++)
        vec_push(&c->arena, &c->sources.module_folders,
                 arena_printf(&c->arena, "%s", desc->module_folders[i]));
    if (session->desc.read_module) {
        c->sources.read_module = read_module;
        c->sources.reader_context = session;
    }
    session->is_prepared = !desc->check_only;
    session->format = desc->format ? format_named(desc->format) : NULL;
    session->kernels = (EmitOptions){
        .fast_math = desc->fast_math && !desc->strict_math,
        .strict_math = desc->strict_math,
        .unchecked = desc->unchecked,
        .tuning = session->tools.tuning,
    };
}

// The reference device runs loops as they are written, so that it repeats no mistake of fusion.
static bool may_fuse(const gpuc_session *session)
{
    if (session->format)
        return session->format->has_host_code;
    return !session->desc.device || !reference_is_device(session->desc.device);
}

// The other devices run each launch at once, and --verify, a search and a cluster take its totals
// at once.
static bool may_defer_totals(const gpuc_session *session)
{
    const gpuc_device *device = session->desc.device;
    if (session->format)
        return session->format->has_host_code && session->format->runs_on_vulkan;
    return !session->tools.for_webgpu && !session->tools.verify && !session->tools.tuner.searches &&
           !session->tools.cluster.cluster && (!device || device->backend->finish);
}

// What `emit --to web` would say, which includes all that `--to wgsl` would.
static gpuc_status check_for_webgpu(gpuc_session *session)
{
    Compilation *c = &session->compilation;
    const char *bug = web_files(c->module, &c->diags, &(EmitOptions){0}).error;
    if (c->diags.error_count > 0)
        return GPUC_REJECTED;
    return bug ? session_report_bug(session, bug) : GPUC_OK;
}

static gpuc_status judge(gpuc_session *session, Definitions definitions)
{
    Compilation *c = &session->compilation;
    if (c->bug)
        return session_report_bug(session, c->bug);
    if (c->bad_definition)
        return GPUC_BAD_REQUEST;
    if (definitions.count > 0 && !session->tools.shares_definitions) {
        ConstantNames constants = {0};
        constant_names_add(&session->scratch, &constants, c->file);
        session->error = constant_names_check(&session->scratch, &constants, definitions);
    }
    if (session->error) {
        c->module = NULL;
        return GPUC_BAD_REQUEST;
    }
    if (!c->module)
        return GPUC_REJECTED;
    session_describe_functions(session);
    return session->tools.for_webgpu ? check_for_webgpu(session) : GPUC_OK;
}

gpuc_profile session_target_profile(const gpuc_session *session)
{
    return session->tools.reports_for_cpu ? cpu_best_profile() : gpuc_portable_profile();
}

static gpuc_status compile_program(gpuc_session *session, const void *context)
{
    const gpuc_compile_desc *desc = context;
    Compilation *c = &session->compilation;
    reset_program(session, desc);
    if (!desc->path)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "a program needs a path");
    if (desc->format && !session->format)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "`%s` is not a format", desc->format);
    ReadFailure failure = {0};
    const SourceFile *source =
        desc->text ? sources_add_copy(&c->sources, desc->path, desc->text, desc->length)
                   : sources_read(&c->sources, arena_printf(&c->arena, "%s", desc->path), &failure);
    if (!source)
        return session_fail(session, GPUC_BAD_REQUEST, "cannot read %s: %s", desc->path,
                            failure.cause);
    session->kernels.name = program_name(&c->arena, desc->path);

    const gpuc_profile target = session_target_profile(session);
    const CompileOptions options = {
        .definitions = {desc->definitions, desc->definition_count},
        .tests = desc->check_only ? TESTS_KEPT : session->tools.tests,
        .for_binding = desc->for_binding && !session->format,
        .instance = desc->instance,
        .prepare = session->is_prepared,
        .fuse = !desc->no_fuse && may_fuse(session),
        .strict_math = desc->strict_math,
        .has_host_code = !session->format || session->format->has_host_code,
        .defers_totals = may_defer_totals(session),
        .asks_device = !session->format && session->desc.device,
        .method_form = tuning_method_form(&target, session->tools.tuning),
        .verify_ir = session->tools.verify_ir,
        .names = session->tools.names,
        .only_names = session->tools.only_names,
        .ir_dump = session->tools.ir_dump,
    };
    session->options = options;
    session->options.definitions = (Definitions){0};
    compile(c, source, &options);
    return judge(session, options.definitions);
}

gpuc_status gpuc_session_compile(gpuc_session *session, const gpuc_compile_desc *desc)
{
    if (is_busy(session))
        return GPUC_INVALID_ARGUMENT;
    retire_program(session);
    session->function_count = 0;
    return session_operate(session, compile_program, desc);
}

void session_prepare(gpuc_session *session)
{
    IrModule *module = session->compilation.module;
    if (session->is_prepared)
        return;
    // If memory runs out, the module is left half changed.
    session->compilation.module = NULL;
    pipeline_prepare(module, &session->options);
    session->compilation.module = module;
    session->is_prepared = true;
}

// ---- Running -----------------------------------------------------------------------------------

gpuc_status session_require_machine(gpuc_session *session)
{
    Compilation *c = &session->compilation;
    gpuc_device *device = session->desc.device;
    if (!c->module || !session->is_prepared || session->format)
        return session_fail(session, GPUC_INVALID_ARGUMENT,
                            "the session has no program that was compiled to run");
    if (!device)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "the session has no device");
    if (session->machine)
        return GPUC_OK;

    VmOptions options = {
        .device = device,
        .device_interprets = reference_is_device(device),
        .kernels = session->kernels,
        .output = {write_output, flush_output, session},
        .watcher = session->tools.watcher,
        .tuner = session->tools.tuner,
        .cluster = session->tools.cluster,
        .refusal = &session->error,
    };
    options.kernels.by_address = session->tools.force_addresses;
    options.kernels.keeps_shader = model_is_device(device);
    options.kernels.is_verified = session->tools.verify;
    session->machine = vm_create(c->module, &c->diags, &options);
    session->verifier = (LaunchVerifier){.tolerance = session->tools.tolerance};
    if (session->tools.verify && !options.device_interprets)
        verify_launches(device, &session->verifier);
    return GPUC_OK;
}

static gpuc_status run_program(gpuc_session *session, const void *context)
{
    const gpuc_run_desc *desc = context;
    gpuc_status status = session_require_machine(session);
    if (status != GPUC_OK)
        return status;
    return vm_run(session->machine, desc->words, desc->word_count, &desc->frames);
}

gpuc_status gpuc_session_run(gpuc_session *session, const gpuc_run_desc *desc)
{
    return session_operate(session, run_program, desc ? desc : &(gpuc_run_desc){0});
}

static gpuc_status run_test(gpuc_session *session, const void *context)
{
    const IrExport *test = context;
    gpuc_status status = session_require_machine(session);
    if (status != GPUC_OK)
        return status;
    gpuc_counters_reset(session->desc.device);
    return vm_run_alone(session->machine, test->func);
}

gpuc_status session_run_test(gpuc_session *session, const IrExport *test)
{
    return session_operate(session, run_test, test);
}
