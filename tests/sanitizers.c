// Linked into the programs of `make sanitize`. It gives the sanitizers an exit status that gpuc
// never uses, and keeps what the Vulkan drivers and SDL leak out of the report.
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers choose these names.
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__lsan_default_suppressions(void);
int dlclose(void *library);

const char *__asan_default_options(void)
{
    return "exitcode=99:allocator_may_return_null=1:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
    return "exitcode=99:print_stacktrace=1";
}

const char *__lsan_default_suppressions(void)
{
    return "leak:libLLVM\nleak:libvulkan_lvp\nleak:libVkLayer_khronos_validation\nleak:libdbus-1\n";
}
// NOLINTEND(bugprone-reserved-identifier)

// What a driver's globals point to looks leaked once the driver is unloaded, so it stays loaded.
int dlclose(void *library)
{
    (void)library;
    return 0;
}
