// `gpuc devices`.
#include "cli/cli.h"

#include <inttypes.h>

#include "base/text.h"
#include "target/emit.h"

// Vulkan packs a version as 3 bits of variant, then 7, 10 and 12 bits.
static const char *version_text(Arena *arena, uint32_t version)
{
    return arena_printf(arena, "%u.%u.%u", version >> 22 & 0x7F, version >> 12 & 0x3FF,
                        version & 0xFFF);
}

static const char *kind_text(const gpuc_device_info *info)
{
    return info->profile.software ? "software" : "hardware";
}

static const char *features_text(Arena *arena, uint32_t features)
{
    Text text = {0};
    for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        if (features & bit)
            text_add_item(arena, &text, "%s", gpuc_feature_name(bit));
    }
    return features ? text_string(&text) : "none";
}

static const char *describe_device(Arena *arena, size_t number, const gpuc_device_info *info)
{
    const gpuc_profile *p = &info->profile;
    Text text = {0};
    text_printf(arena, &text, "%zu: %s (%s)\n", number, info->name, kind_text(info));
    text_printf(arena, &text, "   driver    %s, Vulkan %s\n", info->driver,
                version_text(arena, info->api_version));
    text_printf(arena, &text, "   features  %s\n", features_text(arena, p->features));
    text_printf(arena, &text,
                "   group     %u threads, within %u x %u x %u; %u shared bytes; warps of %u\n",
                p->max_group_invocations, p->max_group_size[0], p->max_group_size[1],
                p->max_group_size[2], p->max_shared_bytes, p->subgroup_size);
    text_printf(arena, &text, "   dispatch  %u x %u x %u groups\n", p->max_group_count[0],
                p->max_group_count[1], p->max_group_count[2]);
    text_printf(arena, &text, "   buffers   %u in a kernel, of up to %" PRIu64 " bytes each\n",
                p->max_buffers, p->max_buffer_bytes);
    if (p->max_addressed_bytes > 0)
        text_printf(arena, &text, "             or %" PRIu64 " through device addresses\n",
                    p->max_addressed_bytes);
    return text_string(&text);
}

static json_t *device_json(Arena *arena, size_t number, const gpuc_device_info *info)
{
    json_t *device =
        json_pack("{sI so ss so ss}", "number", (json_int_t)number, "name",
                  json_any_string(info->name), "kind", kind_text(info), "driver",
                  json_any_string(info->driver), "vulkan", version_text(arena, info->api_version));
    device = json_merged(device, emit_profile_json(&info->profile));
    device = json_with(device, "max_addressed_bytes",
                       json_integer((json_int_t)info->profile.max_addressed_bytes));
    // Only running a kernel shows it.
    json_object_del(device, "loop_cap");
    return device;
}

// It comes last, and only if it opens. Its selector stands for a number.
static json_t *list_cpu_device(Cli *cli, json_t *devices)
{
    gpuc_device *device;
    const gpuc_device_info *info = NULL;
    if (gpuc_session_device_create(&(gpuc_device_desc){.selector = "cpu"}, &device) == GPUC_OK)
        gpuc_device_open(device, &info);
    if (info && cli->options.json) {
        json_t *entry = json_with(device_json(&cli->arena, 0, info), "number", json_string("cpu"));
        devices = json_appended(devices, json_with(entry, "vulkan", json_null()));
    } else if (info) {
        const gpuc_profile *p = &info->profile;
        cli_print(cli,
                  arena_printf(&cli->arena,
                               "cpu: %s\n   compiler  %s\n   features  %s\n"
                               "   group     %u threads; warps of %u\n",
                               info->name, info->driver, features_text(&cli->arena, p->features),
                               p->max_group_invocations, p->subgroup_size));
    }
    gpuc_device_destroy(device);
    return devices;
}

ExitStatus cli_devices(Cli *cli)
{
    gpuc_device *device;
    if (gpuc_device_create(&(gpuc_device_desc){0}, &device) != GPUC_OK)
        return cli_fail(EXIT_MACHINE_FAILURE, "out of memory");

    const gpuc_device_info *list = NULL;
    size_t count = 0;
    gpuc_status status = gpuc_device_list(device, &list, &count);
    json_t *devices = cli->options.json ? json_array() : NULL;
    for (size_t i = 0; status == GPUC_OK && i < count; i++) {
        if (cli->options.json)
            devices = json_appended(devices, device_json(&cli->arena, i, &list[i]));
        else
            cli_print(cli, describe_device(&cli->arena, i, &list[i]));
    }
    devices = list_cpu_device(cli, devices);
    if (cli->options.json)
        cli_print_json(cli, devices);
    ExitStatus exit_status = EXIT_OK;
    if (status != GPUC_OK || count == 0)
        exit_status = cli_fail(
            EXIT_MACHINE_FAILURE, "%s\n`--device cpu` and `--device reference` need no Vulkan.",
            status == GPUC_OK ? "there is no Vulkan device" : gpuc_device_error(device)->message);
    gpuc_device_destroy(device);
    return exit_status;
}
