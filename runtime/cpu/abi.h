// What the CPU device and a kernel that was compiled for it know of each other. The compiler puts
// this text at the top of each kernel, so it includes nothing.
#ifndef CPU_ABI_H
#define CPU_ABI_H

enum {
    CPU_ALIGNMENT = 64,     // of scratch and most buffers: a cache line, and the widest vector
    CPU_MAX_THREADS = 1024, // in a block of a `gpu fn`
};

// One call runs one block: a box of a `forall`'s iterations, or a block of a `gpu fn`.
typedef struct {
    int first[3]; // this and the next are as in gpuc_parameter_header
    unsigned count[3];
    int block_dim[3];
    int streams; // the buffers exceed the caches, so what is written would not stay there
    const char *parameters; // the parameter block, of which the header is not read
    void *const *buffers;
    void *traces;
    void *records; // the block's own partial record
    void *fault;   // a gpuc_fault_record of the caller's own, which starts as zeros
    char *scratch; // likewise its own, and undefined
    const volatile _Bool *is_interrupted;
} CpuCall;

// A kernel exports one, as `gpuc_cpu_kernel`. Axes are numbered as in the source.
typedef struct {
    void (*run)(const CpuCall *call);
    // Scratch memory is the block's bytes, and then a frame for each gang that is under way.
    unsigned long long block_bytes;
    unsigned long long frame_bytes;
    unsigned frames;
    // The iterations or threads that make a block worth handing to another core.
    unsigned block_iterations;
    unsigned granule[3]; // a `forall` is cut only at multiples of this
    unsigned order[3]; // the axes along which a block grows, and in which blocks follow each other
} CpuKernel;

#endif
