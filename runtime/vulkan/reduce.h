// Launches with reductions.
#ifndef VULKAN_REDUCE_H
#define VULKAN_REDUCE_H

#include "vulkan/dispatch.h"

// Gives the job its partial records and totals. reduce_stop frees them, even if this fails.
gpuc_status reduce_start(Job *job);
void reduce_stop(Job *job);

// Runs the whole launch, and leaves in job->totals the targets with every term folded in.
gpuc_status reduce_run(const Job *job);

// Stores the totals in the targets.
void reduce_commit(const Job *job);

#endif
