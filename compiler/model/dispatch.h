// The state of the model device, shared by its files. From the top down: device.c is the backend,
// launch.c binds the dispatches of a launch, sample.c picks the groups that run, and warps.c runs
// one. meter.c prices an access, and computed.c knows what a sample has left out.
#ifndef MODEL_DISPATCH_H
#define MODEL_DISPATCH_H

#include "core/dispatcher.h"
#include "model/model.h"
#include "reference/grid.h"

enum {
    // Fills memory that starts undefined, so that code which counts on zeros there goes wrong.
    UNDEFINED_BYTE = 0xCD
};

typedef struct {
    ModelProfile *profile; // may be null
    PendingFault fault;
} Model;

// ---- computed.c --------------------------------------------------------------------------------

// The state of a gpuc_buffer. Each map has a bit for each byte.
typedef struct {
    char *data;
    size_t bytes;
    uint8_t *computed; // the bytes that a whole run would hold too; null for all
    uint8_t *written;  // during a launch that may be sampled: those that it has computed
} ModelBuffer;

bool computed_holds(const ModelBuffer *buffer, size_t offset, size_t size);
void computed_note_write(ModelBuffer *buffer, size_t offset, size_t size, bool is_computed);

// These give false if there is no memory.
bool computed_copy(ModelBuffer *to, const ModelBuffer *from);
bool computed_begin_launch(ModelBuffer *buffer);

// After a launch that is not exact, any byte that it did not write may be one that it left out.
void computed_end_launch(ModelBuffer *buffer, bool is_exact);

// ---- Kernels and launches ----------------------------------------------------------------------

// The counts of one delegated instruction: an access, a barrier, or the end of a region.
typedef struct {
    double visits; // by warps
    double lanes;
    double cost; // this and the next are as in RequestFigures
    double least;
} Meter;

// The figures of the latest sampled dispatch, which stand for those of an equal one.
typedef struct {
    void *key; // null if there has been none
    Meter *meters;
    void *records; // of one group
    bool is_costly;
    bool is_unreliable;
} Precedent;

// One version of a kernel; the state of a gpuc_kernel.
struct ModelKernel {
    const KernelSource *source;
    const Code *code;
    const bool *steers; // for each of the launch's buffers; see analysis/steering.h
    LaunchFigures size;
    Meter *meters;           // one for each instruction of the code
    const uint32_t *weights; // likewise; see meter_weigh_regions
    uint64_t samples;        // dispatches that were not run whole
    Precedent precedent;
};

typedef struct {
    Model *model;
    ModelKernel *kernel;
    Dispatcher dispatcher;
    Arena arena;
    gpuc_trace_header *trace; // this and the next are null if the kernel has none
    uint32_t *records;
    bool is_sampled;
    bool is_rerun;            // for its traces
    bool has_read_uncomputed; // so nothing that it writes or finds from then on means anything
} ModelLaunch;

// What a handle of a buffer, or of a view, points to.
typedef struct {
    Memory memory;
    ModelBuffer *buffer; // null for the records of faults, traces and reductions
    bool steers;
} Binding;

typedef struct {
    ModelLaunch *launch;
    const gpuc_parameter_header *header;
    const uint32_t *groups;
    uint64_t group_count;
    int64_t block[3];
    uint32_t warp_count; // in a group
    const void *key;     // equal for dispatches of one shape with the same parameters
    size_t key_size;
    Grid grid;
    Thread *threads; // a group's, or one warp's if there are no barriers
    gpuc_fault_record fault;
    Race race;          // the first
    gpuc_status status; // why the dispatch has ended early

    // Of the running group.
    int64_t group[3];
    Meter *meters; // null unless the device counts
    uint32_t warps_run;
    bool is_misled; // uncomputed data has steered it

    uint64_t spent;      // instructions that threads have run
    uint64_t give_up_at; // a misled group may never end
    uint64_t enough_at;  // a group without barriers may then stop between two warps
} ModelDispatch;

// launch.c
gpuc_status model_launch(gpuc_kernel *kernel, const gpuc_launch_desc *desc);

// sample.c: runs all of the dispatch's groups or a sample, and adds up the kernel's counts.
void sample_run(ModelDispatch *d);

// warps.c: gives false if the dispatch must end. Groups are numbered with x changing fastest.
bool warps_run_group(ModelDispatch *d, uint64_t number);

// ---- meter.c -----------------------------------------------------------------------------------

typedef struct {
    size_t stride; // between elements
    size_t offset; // this and the next are of the fields that the access covers
    size_t size;
} AccessBytes;

// As the array lies on a GPU.
AccessBytes meter_bytes(const IrInst *access);

// Adds the cost of one request, in which each lane has one of `indices`. They are left sorted.
void meter_request(Meter *meter, const IrInst *access, uint64_t *indices, uint32_t lanes);

// What a GPU issues for the instruction, without its regions: 0 or 1.
uint32_t meter_weight(const IrInst *inst);

// For each instruction of the code that ends a region: the weights of the region's own.
const uint32_t *meter_weigh_regions(Arena *arena, const Code *code);

#endif
