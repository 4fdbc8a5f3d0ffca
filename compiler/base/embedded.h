// Text files of the source tree that are built into the program, so that it needs none at run time.
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include <stddef.h>
#include <string.h>

typedef struct {
    const char *path; // relative to the project's root
    const char *text;
} EmbeddedFile;

// Ends with a null path.
extern const EmbeddedFile EMBEDDED_FILES[];

static inline const char *embedded_text(const char *path)
{
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        if (strcmp(file->path, path) == 0)
            return file->text;
    }
    return NULL;
}

#endif
