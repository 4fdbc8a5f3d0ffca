// Where a path leads, even if the file does not exist yet. Results are from malloc, or null.
#ifndef CORE_PATHS_H
#define CORE_PATHS_H

#include <stdbool.h>

// The path of `name` in the same folder.
char *path_beside(const char *path, const char *name);

// As realpath, except that only the folder must exist.
char *path_resolve(const char *path);

// Whether both lead to one regular file, or to one that is yet to be made. Pipes and devices are
// never replaced, so they do not count.
bool paths_are_one_file(const char *left, const char *right);

#endif
