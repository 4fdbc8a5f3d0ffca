// Lets launches go on without the host's waiting for each reduction. Totals, and the numbers that
// host code computes from them, become the futures of runtime/host/futures.h.
#ifndef FUTURES_FUTURES_H
#define FUTURES_FUTURES_H

#include "ir/ir.h"

// It takes launches, and comes last, since no other pass knows what a future is.
void pass_defer_totals(IrModule *module);

#endif
