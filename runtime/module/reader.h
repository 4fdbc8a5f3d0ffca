// Typed access to a manifest's JSON. The first mistake becomes the device's error, and from then on
// every call gives a harmless value, so that a caller need test the status only at the end.
#ifndef MODULE_READER_H
#define MODULE_READER_H

#include "module/manifest.h"

typedef struct {
    gpuc_device *device;
    const char *path;
    const char *kernel; // the name of the one being read; may be null
    Manifest *manifest;
    gpuc_status status;
} ManifestReader;

// `problem` follows the key's name.
void reader_refuse(ManifestReader *r, const char *key, const char *problem);

// Zeroed, and the manifest's. Null after any failure.
void *reader_allocate(ManifestReader *r, size_t count, size_t size);

// Null if the key's value is `null`.
const json_t *reader_optional(const json_t *object, const char *key);

// An array of at most `most` items, or null.
const json_t *reader_list(ManifestReader *r, const json_t *object, const char *key, size_t most);

bool reader_flag(ManifestReader *r, const json_t *object, const char *key);
const char *reader_text(ManifestReader *r, const json_t *object, const char *key);

// These take the value itself, and its key for the message.
int64_t reader_integer(ManifestReader *r, const json_t *value, const char *key, int64_t least,
                       int64_t most);
// The place of a string among those that `name_of` gives for 0, 1, ... up to a null.
uint32_t reader_choice(ManifestReader *r, const json_t *value, const char *key,
                       const char *(*name_of)(uint32_t place));

uint32_t reader_count(ManifestReader *r, const json_t *object, const char *key, uint32_t least,
                      uint32_t most);
gpuc_type reader_type(ManifestReader *r, const json_t *object, const char *key);

#endif
