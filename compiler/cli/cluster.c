// `gpuc run --cluster`: makes sure that all ranks have the same job, and runs it.
#include <inttypes.h>
#include <string.h>

#include "cli/sessions.h"
#include "core/disk_cache.h"
#include "cpu/cpu.h"

// Replaces the text by rank 0's. False if a rank has failed.
static bool take_roots(Cli *cli, Text *text)
{
    Cluster *cluster = cli->options.tools.cluster.cluster;
    size_t length = text->count;
    if (cluster_broadcast(cluster, &length, sizeof length) != GPUC_OK)
        return false;
    if (!cluster_is_root(cluster))
        *text = (Text){arena_array(&cli->arena, char, length + 1), length, length + 1};
    return cluster_broadcast(cluster, text->items, length) == GPUC_OK;
}

// For a rank that has heard of another's failure.
static ExitStatus give_up(const Cli *cli)
{
    return cli_settle(cli, EXIT_MACHINE_FAILURE, "");
}

// Only rank 0 has a standard input.
static ExitStatus compile_everywhere(Cli *cli, gpuc_session *session)
{
    const char *path = cli->options.operands.items[0];
    bool is_piped = strcmp(path, "-") == 0, waits = is_piped && cli_is_silent(cli);
    gpuc_status status = waits ? GPUC_OK : cli_compile(cli, session, path);
    if (status != GPUC_OK)
        return cli_conclude(cli, session, status);
    const SourceFile *own = is_piped && !waits ? session->compilation.sources.files.items[0] : NULL;
    Text text = own ? (Text){(char *)own->text, own->length, own->length} : (Text){0};
    if (!take_roots(cli, &text))
        return give_up(cli);
    if (waits) {
        cli->options.compile.text = text.items;
        cli->options.compile.length = text.count;
        status = cli_compile(cli, session, "<stdin>");
    }
    return cli_conclude(cli, session, status);
}

// ---- Comparing the ranks -----------------------------------------------------------------------

static const char *describe_program(Arena *arena, const gpuc_session *session)
{
    const Sources *sources = &session->compilation.sources;
    uint64_t hash = DISK_CACHE_SEED;
    for (size_t k = 0; k < sources->files.count; k++)
        hash = disk_cache_hash(hash, sources->files.items[k]->text,
                               sources->files.items[k]->length + 1);
    return arena_printf(arena, "sources with the checksum %016" PRIx64, hash);
}

// All that changes what the program computes, or when the ranks meet.
static const char *describe_arguments(Arena *arena, const Options *o)
{
    Text text = {0};
    text_printf(arena, &text, "`gpuc run%s%s%s%s%s", o->compile.unchecked ? " --unchecked" : "",
                o->compile.fast_math ? " --fast-math" : "",
                o->compile.strict_math ? " --strict-math" : "",
                o->compile.no_fuse ? " --no-fuse" : "", o->line.help ? " --help" : "");
    for (size_t k = 0; k < o->definitions.count; k++)
        text_printf(arena, &text, " -D %s=%s", o->definitions.items[k].name,
                    o->definitions.items[k].value);
    text_printf(arena, &text, " FILE");
    for (size_t k = 1; k < o->operands.count; k++)
        text_printf(arena, &text, " %s", o->operands.items[k]);
    text_printf(arena, &text, "`%s%s%s", o->tools.tuning ? " and GPUC_TUNING=" : "",
                o->tools.tuning ? o->tools.tuning : "",
                o->tools.cluster.always_splits ? " and GPUC_ALWAYS_SPLIT" : "");
    return text_string(&text);
}

// `own` says what this rank has of something that all must have alike.
static ExitStatus require_same(Cli *cli, const char *what, const char *own)
{
    Text roots = {(char *)own, strlen(own), strlen(own) + 1};
    if (!take_roots(cli, &roots))
        return give_up(cli);
    if (strcmp(roots.items, own) == 0)
        return cli_settle(cli, EXIT_OK, "");
    return cli_refuse(
        cli, EXIT_BAD_REQUEST,
        arena_printf(&cli->arena,
                     "the ranks have different %s: rank 0 has %s, and rank %" PRIu32 " has %s",
                     what, roots.items, cli->options.tools.cluster.cluster->place.rank, own));
}

// ---- Devices -----------------------------------------------------------------------------------

typedef struct {
    gpuc_device_info info;
    uint32_t threads;
} RankDevice;

static ExitStatus refuse_device(Cli *cli, const Cluster *cluster, const char *problem)
{
    return cli_refuse(
        cli, EXIT_MACHINE_FAILURE,
        arena_printf(&cli->arena, "rank %" PRIu32 " %s", cluster->place.rank, problem));
}

// The bytes after `loop_cap` are padding.
static bool have_one_profile(const gpuc_profile *a, const gpuc_profile *b)
{
    size_t head = offsetof(gpuc_profile, loop_cap) + sizeof a->loop_cap;
    size_t tail = offsetof(gpuc_profile, max_addressed_bytes);
    return memcmp(a, b, head) == 0 &&
           memcmp((const char *)a + tail, (const char *)b + tail, sizeof *a - tail) == 0;
}

// Two CPU devices with one profile compute alike, whatever their names say of their threads.
static bool computes_alike(const gpuc_device_info *a, const gpuc_device_info *b)
{
    return a->profile.vector_bytes > 0 ||
           (strcmp(a->name, b->name) == 0 && strcmp(a->driver, b->driver) == 0);
}

// Ranks cut a launch alike only if they compile its kernel alike, which the profile decides.
static ExitStatus open_devices(Cli *cli, gpuc_session *session)
{
    ClusterOptions *options = &session->tools.cluster;
    Cluster *cluster = options->cluster;
    gpuc_device *device = cluster->device;
    if (reference_is_device(device) || model_is_device(device))
        return cli_refuse(cli, EXIT_BAD_REQUEST,
                          "the reference and model devices check one process; leave out --cluster");
    if (gpuc_device_open(device, NULL) != GPUC_OK)
        return refuse_device(cli, cluster,
                             arena_printf(&cli->arena, "has no device: %s", device->error.message));
    RankDevice roots = {device->info, cpu_share_of_cores(device)};
    if (cluster_broadcast(cluster, &roots, sizeof roots) != GPUC_OK)
        return give_up(cli);
    if (!have_one_profile(&device->info.profile, &roots.info.profile))
        return refuse_device(
            cli, cluster,
            arena_printf(
                &cli->arena,
                "has %s, whose features or limits are not those of %s on rank 0\n"
                "Choose devices of one kind with --device, or one instruction set with GPUC_CPU.",
                device->info.name, roots.info.name));
    int64_t are_alike = computes_alike(&device->info, &roots.info);
    if (cluster_find_least(cluster, &are_alike) != GPUC_OK)
        return give_up(cli);
    options->has_unlike_devices = !are_alike;
    options->threads = roots.threads;
    return EXIT_OK;
}

// ---- The command -------------------------------------------------------------------------------

// Rank 0 tells the others when a frame loop ends.
static void leave_output_to_root(Options *options)
{
    options->line.frames = (gpuc_frames_desc){.count = INT32_MAX};
    options->trace = NULL;
    options->profile = false;
    options->tools.ir_dump = NULL;
}

ExitStatus cli_run_on_cluster(Cli *cli)
{
    Options *options = &cli->options;
    Cluster *cluster = arena_new(&cli->arena, Cluster);
    char problem[CLUSTER_PROBLEM_SIZE];
    if (!cluster_join(cluster, problem))
        return cli_fail(EXIT_MACHINE_FAILURE, "%s", problem);
    options->tools.cluster.cluster = cluster;
    // A schedule that one machine has kept would cut launches otherwise than the other ranks do.
    options->untuned = true;
    if (cli_is_silent(cli))
        leave_output_to_root(options);

    DeviceSession opened = cli_open_device(cli);
    gpuc_session *session = opened.session;
    cluster_attach(cluster, session->desc.device);
    ExitStatus status = require_same(cli, "versions", "gpuc " GPUC_VERSION);
    if (status == EXIT_OK)
        status = require_same(cli, "arguments", describe_arguments(&cli->arena, options));
    if (status == EXIT_OK)
        status = compile_everywhere(cli, session);
    if (status == EXIT_OK)
        status = require_same(cli, "programs", describe_program(&cli->arena, session));
    if (status == EXIT_OK && !options->line.help)
        status = open_devices(cli, session);
    if (status == EXIT_OK)
        status = cli_run_or_describe(cli, &opened);
    status = cli_close_device(&opened, status);
    cluster_leave(cluster);
    return status;
}
