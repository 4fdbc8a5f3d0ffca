// An atomic load from a buffer that its kernel never writes is a plain load. The buffer then stays
// read-only in the kernel's interface, and the load can be merged, moved and removed.
#include "passes/passes.h"

// `scratch` says whether an array is written.
static void relax_in_kernel(const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        if (ir_is_atomic_load(inst))
            ir_access_array(inst)->scratch = false;
    }
    IR_FOR_EACH (inst, body) {
        if (ir_accesses_buffer(inst) && !ir_only_reads(inst))
            ir_access_array(inst)->scratch = true;
    }
    IR_FOR_EACH (inst, body) {
        if (ir_is_atomic_load(inst) && ir_accesses_buffer(inst) && !ir_access_array(inst)->scratch)
            inst->op = IR_LOAD;
    }
}

void pass_relax_atomic_loads(IrModule *module)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_FORALL)
            relax_in_kernel(inst->regions[0]);
    }
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            relax_in_kernel(module->kernels.items[i]->func->body);
    }
}
