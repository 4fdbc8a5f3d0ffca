// Writes output so that a failure leaves nothing half done.
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "diag/source.h"
#include "driver/gpuc_session.h"

// False, with errno set, unless every byte was written.
bool files_write_all(int descriptor, const void *bytes, size_t size);

// Creates the folder and its parents. No file takes its name until all have been written in full.
// Gives null, or what went wrong, having removed its temporary files and the folders that it made.
const char *files_publish(Arena *arena, const char *folder, const gpuc_file *files, size_t count);

// Each gives null, or what is wrong. The first finds the common reasons why the second would fail.
const char *files_check_target(Arena *arena, const char *path);
// A regular file is replaced whole or not at all. Anything else, such as a pipe, is written to.
const char *files_replace(Arena *arena, const char *path, const void *bytes, size_t size);
// files_publish for one file.
const char *files_publish_one(Arena *arena, const char *path, const void *bytes, size_t size);

// depfile.c: tells make or ninja which sources `target` came from. Gives null, or what went wrong.
const char *depfile_write(Arena *arena, const char *path, const char *target,
                          const Sources *sources);

#endif
