// The model device: a backend of libgpuc that runs kernels as a GPU gets them, scheduled and
// legalised, on the interpreter. It looks for races, and can count what the code asks of a GPU.
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "vm/vm.h"

enum {
    MODEL_WARP_SIZE = 32,
    SECTOR_BYTES = 32,
    BANK_COUNT = 32,
    BANK_BYTES = 4,
    MODEL_MULTIPROCESSORS = 132,
    MODEL_RESIDENT_THREADS = MODEL_MULTIPROCESSORS * 2048,
};

typedef struct ModelKernel ModelKernel;

// What a run has asked of the device. It points into the program, and lasts no longer.
typedef struct {
    bool may_sample; // a large launch runs only some of its groups

    VEC(ModelKernel *) kernels;
    bool has_sampled;
    uint64_t spent; // instructions that threads have run
    // The host has been handed a result that a sample left out. Nothing that the program does from
    // then on may be shown as its work.
    bool has_misled_host;
    uint64_t launches_since; // that moment
} ModelProfile;

// Each kernel's context must be a KernelSource with a shader. The device counts into `profile`,
// unless that is null.
gpuc_status model_device_create(const gpuc_device_desc *desc, ModelProfile *profile,
                                gpuc_device **out);

bool model_is_device(const gpuc_device *device);

// ---- figures.c: a profile by kernel and line. Samples are scaled up, so counts are not whole ---

// A request is one access by the active lanes of one warp.
typedef struct {
    double requests;
    double bytes; // summed over the lanes
    double cost;  // sectors of a buffer, or turns of shared memory
    double least; // what the same distinct bytes would cost if they lay side by side
} RequestFigures;

typedef struct {
    const char *array;
    Space space;
    IrOp op; // LOAD, STORE or ATOMIC
    RequestFigures traffic;
} AccessFigures;

typedef struct {
    double instructions; // issued to warps
    double lane_instructions;
    RequestFigures buffers;
    RequestFigures shared;
} WorkFigures;

typedef struct {
    Position at;
    WorkFigures work;
    VEC(AccessFigures) accesses;
} LineFigures;

typedef struct {
    uint64_t launches;
    uint64_t groups; // this and the next two are sums over the launches
    uint64_t threads;
    uint64_t counted_groups;
    bool is_sampled;
    bool is_unreliable; // its indices or loops depend on data that a sample left out
} LaunchFigures;

typedef struct {
    const IrKernel *kernel;
    Position at;
    LaunchFigures size;
    uint32_t shared_bytes;
    double loaded_bytes; // these three are of buffers
    double stored_bytes;
    double atomic_bytes;
    double barriers; // that warps have passed
    WorkFigures work;
    VEC(LineFigures) lines; // in the order of the source
} KernelFigures;

// In the order of their first launches.
typedef VEC(KernelFigures) ModelFigures;

ModelFigures model_figures(Arena *arena, const ModelProfile *profile);

#endif
