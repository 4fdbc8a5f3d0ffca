// What the files of the CPU device share.
#ifndef CPU_DEVICE_H
#define CPU_DEVICE_H

#include <stdlib.h>

#include "core/dispatcher.h"
#include "core/fault.h"
#include "cpu/abi.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"

#define CPU_KERNEL_SYMBOL "gpuc_cpu_kernel"

// A variable of the environment, or null if it is empty.
static inline const char *cpu_setting(const char *name)
{
    const char *value = getenv(name); // NOLINT(concurrency-mt-unsafe): nothing here sets one
    return value && *value ? value : NULL;
}

// ---- processor.c -------------------------------------------------------------------------------

typedef struct {
    const char *name;
    const char *const *flags; // for the compiler; ends with a null
    uint32_t vector_bytes;
    uint32_t vector_registers;
    bool fuses; // it has a fused multiply-add
} InstructionSet;

// The best that the processor has, or the one that is `wanted` if that is not null. Null if it
// lacks that one.
const InstructionSet *processor_instruction_set(const char *wanted);

// ---- toolchain.c -------------------------------------------------------------------------------

typedef struct {
    char *compiler; // its path
    bool is_clang;  // by the name that the path leads to
    const InstructionSet *instructions;
    uint64_t identity; // a hash of all that decides the object, but for the source
} Toolchain;

// These find the compiler without running it.
bool toolchain_is_installed(void);
gpuc_status toolchain_find(gpuc_device *device, const InstructionSet *instructions, Toolchain *out);

// Gives the kernel's code as a handle from dlopen, out of the cache or else from the compiler.
gpuc_status toolchain_load(const Toolchain *toolchain, const gpuc_kernel *kernel, void **library);

// ---- backend.c ---------------------------------------------------------------------------------

// False if there is no memory.
bool aligned_create(ArrayBytes *bytes, size_t size);

// What a thread of the pool keeps while it runs a launch.
typedef struct {
    ArrayBytes scratch;
    gpuc_fault_record fault;
    uint64_t faulty_block;
} Core;

typedef struct {
    Toolchain toolchain;
    uint32_t core_count;
    Core *cores;
    Pool *pool;           // from the first launch that is worth sharing
    ArrayBytes arguments; // this and the next are kept from launch to launch
    ArrayBytes records;
    PendingFault fault;
} Cpu;

typedef struct {
    void *library;
    const CpuKernel *code;
} CpuProgram;

// ---- launch.c ----------------------------------------------------------------------------------

gpuc_status cpu_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// ---- blocks.c ----------------------------------------------------------------------------------

// A launch as a grid of blocks. It depends only on the kernel and the sizes, and never on the
// number of cores, so the order in which floats are folded does not either.
typedef struct {
    int64_t start[3];
    uint64_t size[3];  // of the launch: a `forall`'s iterations, or a `gpu fn`'s blocks
    uint64_t block[3]; // of one block, in the same units
    uint64_t grid[3];
    const unsigned *order;
    uint64_t count; // of blocks, or UINT64_MAX if there are more
} Blocks;

enum {
    MAX_BLOCKS_AT_ONCE = 1024
};

Blocks blocks_plan(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// As Backend.find_cuts. With reductions, a block is both a tile and a part.
LaunchCuts blocks_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// Sets `first` and `count` to the box of one block.
void blocks_locate(const Blocks *blocks, uint64_t number, int first[3], unsigned count[3]);

#endif
