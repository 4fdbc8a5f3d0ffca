// Holds a launch to its kernel's gpuc_contract.
#ifndef CORE_CONTRACT_H
#define CORE_CONTRACT_H

#include "core/backend.h"

// False if the formula is unknown. A value beyond 64 bits saturates.
bool formula_value(const gpuc_formula *formula, const gpuc_value *parameters, int64_t *value);

// The launch is not empty, and has all its buffers and parameters.
gpuc_status contract_check(gpuc_kernel *kernel, const gpuc_launch_desc *launch);

#endif
