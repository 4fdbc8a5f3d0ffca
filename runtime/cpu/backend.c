// The CPU device's table of a backend, and the choice between it and Vulkan.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/field.h"
#include "cpu/cpu.h"
#include "cpu/device.h"

_Static_assert(ARRAY_ALIGNMENT % CPU_ALIGNMENT == 0, "a kernel takes an array as it is");

enum {
    MAX_CORES = 1024,
    HUGE_PAGE_BYTES = 2 << 20,
};

// ---- Buffers -----------------------------------------------------------------------------------

// A kernel that goes down the columns of a large array would otherwise miss the TLB at every step.
static void ask_for_huge_pages(char *data, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)data % HUGE_PAGE_BYTES;
    if (size >= skipped + HUGE_PAGE_BYTES)
        madvise(data + skipped, (size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
#else
    (void)data;
    (void)size;
#endif
}

bool aligned_create(ArrayBytes *bytes, size_t size)
{
    *bytes = (ArrayBytes){array_memory_create(size, false), size};
    if (bytes->data)
        ask_for_huge_pages(bytes->data, size);
    return bytes->data;
}

// In a kernel that traces, a bad read takes element 0, so even an empty buffer has one.
static gpuc_status allocate_contents(gpuc_buffer *buffer)
{
    size_t size = larger(buffer_bytes(buffer), buffer->layout.stride);
    bool has_contents = buffer->contents;
    bool is_overwritten = (buffer->is_overwritten || buffer->is_overwritten_unless_fault) &&
                          !element_has_gaps(&buffer->element);
    ArrayBytes bytes = device_take_memory(buffer->device, size, !has_contents && !is_overwritten);
    if (!bytes.data)
        return device_fail(buffer->device, GPUC_OUT_OF_MEMORY,
                           "out of memory for `%s`, which takes %zu bytes", buffer->label, size);
    ask_for_huge_pages(bytes.data, size);
    if (has_contents)
        memcpy(bytes.data, buffer->contents, size);
    buffer_set_contents(buffer, bytes, false);
    buffer->is_copied = has_contents;
    return GPUC_OK;
}

// Contents that the host has been holding stay where they are, if they are aligned. Alignment only
// makes a kernel faster, and by less than a copy in and out would cost a caller.
static gpuc_status create_buffer(gpuc_buffer *buffer)
{
    double start = gpuc_clock();
    gpuc_status status = GPUC_OK;
    if (!buffer->contents || (!buffer->is_callers && !array_memory_is_aligned(buffer->contents)))
        status = allocate_contents(buffer);
    else if (!buffer->is_callers)
        ask_for_huge_pages(buffer->contents, buffer->room);
    if (status == GPUC_OK && buffer->is_copied)
        device_report_since(buffer->device, GPUC_EVENT_UPLOAD, buffer_bytes(buffer), start);
    buffer->is_copied = false;
    return status;
}

// ---- Kernels -----------------------------------------------------------------------------------

static gpuc_status create_kernel(gpuc_kernel *kernel)
{
    const Cpu *cpu = kernel->device->state;
    if (!kernel->context)
        return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                           "the CPU device cannot run SPIR-V, such as `%s`", kernel->desc->name);
    CpuProgram *program = kernel->state = malloc(sizeof *program);
    if (!program)
        return device_out_of_memory(kernel->device);
    gpuc_status status = toolchain_load(&cpu->toolchain, kernel, &program->library);
    if (status != GPUC_OK) {
        free(program);
        return status;
    }
    program->code = dlsym(program->library, CPU_KERNEL_SYMBOL);
    return GPUC_OK;
}

static void destroy_kernel(gpuc_kernel *kernel)
{
    PendingFault *fault = &((Cpu *)kernel->device->state)->fault;
    if (fault->kernel == kernel)
        *fault = (PendingFault){fault->status, .message = fault->message};
    dlclose(((CpuProgram *)kernel->state)->library);
    free(kernel->state);
}

static gpuc_status wait_for_launches(gpuc_device *device)
{
    return fault_report(&((Cpu *)device->state)->fault, device);
}

// ---- The device --------------------------------------------------------------------------------

uint32_t cpu_share_of_cores(const gpuc_device *device)
{
    Neighbours neighbours = device->on_cores;
    uint32_t cores = processor_cores(&(uint32_t){0});
    if (neighbours.count > 0)
        cores = cores / neighbours.count + (neighbours.place < cores % neighbours.count);
    return (uint32_t)smaller(larger(cores, 1), MAX_CORES);
}

static gpuc_status count_cores(gpuc_device *device, uint32_t *cores)
{
    const char *wanted = cpu_setting("GPUC_THREADS");
    *cores = cpu_share_of_cores(device);
    if (!wanted)
        return GPUC_OK;
    char *end;
    unsigned long count = strtoul(wanted, &end, 10);
    if (*end || count < 1 || count > MAX_CORES)
        return device_fail(device, GPUC_NO_DEVICE,
                           "GPUC_THREADS is `%s`, not a number from 1 to %d", wanted, MAX_CORES);
    *cores = (uint32_t)count;
    return GPUC_OK;
}

static gpuc_profile profile_of(const InstructionSet *set)
{
    gpuc_profile profile = {
        .software = true,
        .divides_exactly = true,
        .splits_mul_add = !set->fuses,
        .fuses_mul_add = set->fuses,
        .subgroup_size = set->vector_bytes / (uint32_t)sizeof(float),
        .max_group_invocations = CPU_MAX_THREADS,
        .max_group_size = {CPU_MAX_THREADS, CPU_MAX_THREADS, CPU_MAX_THREADS},
        .max_group_count = {INT32_MAX, INT32_MAX, INT32_MAX},
        .max_shared_bytes = INT32_MAX,
        .max_buffers = INT32_MAX,
        .max_buffer_bytes = INT64_MAX,
        .vector_bytes = set->vector_bytes,
        .vector_registers = set->vector_registers,
    };
    for (uint32_t feature = 1; gpuc_feature_name(feature); feature <<= 1)
        profile.features |= feature;
    return profile;
}

static gpuc_device_info describe(const Cpu *cpu, const InstructionSet *set)
{
    gpuc_device_info info = {.profile = profile_of(set)};
    snprintf(info.name, sizeof info.name, "the CPU device (%s, %u thread%s)", set->name,
             cpu->core_count, cpu->core_count == 1 ? "" : "s");
    snprintf(info.driver, sizeof info.driver, "%s", cpu->toolchain.compiler);
    return info;
}

static void destroy_state(Cpu *cpu)
{
    pool_destroy(cpu->pool);
    for (uint32_t k = 0; cpu->cores && k < cpu->core_count; k++)
        free(cpu->cores[k].scratch.data);
    free(cpu->cores);
    free(cpu->arguments.data);
    free(cpu->records.data);
    free(cpu->toolchain.compiler);
    fault_forget(&cpu->fault);
    free(cpu);
}

static gpuc_status start_state(gpuc_device *device, Cpu *cpu, const InstructionSet *set)
{
    gpuc_status status = count_cores(device, &cpu->core_count);
    if (status != GPUC_OK)
        return status;
    cpu->cores = calloc(cpu->core_count, sizeof *cpu->cores);
    if (!cpu->cores)
        return device_out_of_memory(device);
    for (uint32_t k = 0; k < cpu->core_count; k++)
        cpu->cores[k].faulty_block = UINT64_MAX;
    return toolchain_find(device, set, &cpu->toolchain);
}

// The state has memory of its own, since the device may have been made for Vulkan. A failure leaves
// the device as it was.
static gpuc_status open_device(gpuc_device *device)
{
    const char *wanted = cpu_setting("GPUC_CPU");
    const InstructionSet *set = processor_instruction_set(wanted);
    if (!set)
        return device_fail(device, GPUC_NO_DEVICE,
                           "GPUC_CPU is `%s`, but the processor has no such instruction set; its "
                           "best is `%s`",
                           wanted, processor_instruction_set(NULL)->name);
    Cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return device_out_of_memory(device);
    gpuc_status status = start_state(device, cpu, set);
    if (status != GPUC_OK) {
        destroy_state(cpu);
        return status;
    }
    device->state = cpu;
    device->info = describe(cpu, set);
    return GPUC_OK;
}

static gpuc_status list_devices(gpuc_device *device, const gpuc_device_info **list, size_t *count)
{
    gpuc_status status = gpuc_device_open(device, list);
    *count = status == GPUC_OK;
    return status;
}

static void close_device(gpuc_device *device)
{
    if (device->open)
        destroy_state(device->state);
}

static const Backend BACKEND = {
    .works_in_place = true,
    .list = list_devices,
    .open = open_device,
    .close = close_device,
    .buffer_create = create_buffer,
    .kernel_create = create_kernel,
    .kernel_destroy = destroy_kernel,
    .launch = cpu_launch,
    .wait = wait_for_launches,
    .find_cuts = blocks_find_cuts,
};

static bool take_over(gpuc_device *device, gpuc_status *status)
{
    if (!toolchain_is_installed())
        return false;
    *status = open_device(device);
    if (*status == GPUC_OK) {
        device->backend = &BACKEND;
        device_log_printf(device, GPUC_LOG_NOTICE, "no GPU found: running on %s",
                          device->info.name);
    }
    return true;
}

gpuc_profile cpu_best_profile(void)
{
    return profile_of(processor_instruction_set(NULL));
}

gpuc_status cpu_or_vulkan_device_create(const gpuc_device_desc *desc, gpuc_device **out)
{
    if (desc && desc->selector && strcmp(desc->selector, "cpu") == 0)
        return device_create(desc, &BACKEND, out);
    gpuc_status status = gpuc_device_create(desc, out);
    if (status == GPUC_OK)
        (*out)->turn_to_cpu = take_over;
    return status;
}
