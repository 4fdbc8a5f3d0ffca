// What a `gpu` region keeps of the arrays that lose digits on the device.
//
// All of it is in one cell, which is freed as any other is. Its buffer holds the marks, and its
// items are a row of Originals.
#include <string.h>

#include "host/host.h"

enum {
    WORD_BITS = 32,
    REMEMBERED_LAUNCHES = 16,
};

// Padded with zeros. Its first number names the stores, and so decides its length.
typedef struct {
    int64_t numbers[GPUC_MAX_WRITE_KEY];
} WriteKey;

typedef struct {
    const gpuc_buffer *buffer; // null once it is tracked no more
    size_t size;               // of all this, in bytes
    size_t first_word;         // this and the next two place its marks
    size_t words;
    size_t marks_per_element;
    size_t launches; // that have set marks, of which `keys` has the latest
    WriteKey keys[REMEMBERED_LAUNCHES];
    char items[];
} Original;

// Null past the last.
static Original *original_at(const gpuc_cell *marks, size_t offset)
{
    gpuc_items row = marks->contents.items;
    return offset < row.count ? (Original *)(void *)(row.data + offset) : NULL;
}

static Original *original_of(const gpuc_cell *marks, const gpuc_cell *array)
{
    Original *original;
    for (size_t at = 0; array->contents.buffer && (original = original_at(marks, at));
         at += original->size) {
        if (original->buffer == array->contents.buffer)
            return original;
    }
    return NULL;
}

static bool is_rounded(const gpuc_cell *array, const gpuc_cell *on_host, uint32_t field)
{
    return on_host->element->fields[field].type == GPUC_F64 &&
           array->element->fields[field].type == GPUC_F32;
}

// By bits, so that a NaN's payload counts.
static bool survives_rounding(const gpuc_cell *on_host, uint32_t field)
{
    gpuc_items items = on_host->contents.items;
    size_t stride = on_host->element->stride, offset = on_host->element->fields[field].offset;
    for (size_t k = 0; k < items.count; k++) {
        union {
            double number;
            uint64_t bits;
        } before, after;
        memcpy(&before, items.data + k * stride + offset, sizeof before);
        after.number = (float)before.number;
        if (after.bits != before.bits)
            return false;
    }
    return true;
}

static bool loses_digits(const gpuc_cell *array, const gpuc_cell *on_host)
{
    for (uint32_t field = 0; field < on_host->element->field_count; field++) {
        if (is_rounded(array, on_host, field) && !survives_rounding(on_host, field))
            return true;
    }
    return false;
}

// Gives words `first` to `first + count` of the marks, in a block of `room` words from calloc.
static uint32_t *read_marks(gpuc_host *host, const gpuc_place *place, const gpuc_cell *marks,
                            size_t first, size_t count, size_t room)
{
    uint32_t *words = calloc(room, sizeof *words);
    if (!words)
        host_out_of_memory(host);
    gpuc_status status = gpuc_buffer_read(marks->contents.buffer, first, count, NULL, words);
    if (status != GPUC_OK)
        free(words);
    host_accept(host, place, status);
    return words;
}

// Only a region inside another finds marks that a kernel has set.
static void resize_marks(gpuc_host *host, const gpuc_place *place, gpuc_cell *marks, size_t kept,
                         size_t count)
{
    gpuc_buffer **buffer = &marks->contents.buffer;
    uint32_t *words = kept > 0 && ((*buffer)->resident || (*buffer)->contents)
                          ? read_marks(host, place, marks, 0, kept, count)
                          : NULL;
    gpuc_buffer_destroy(*buffer);
    gpuc_buffer_desc desc = {
        .label = marks->label, .element = *marks->element, .count = count, .data = words};
    gpuc_status status = gpuc_buffer_create(host->device, &desc, buffer);
    free(words);
    host_accept(host, place, status);
    (*buffer)->uncounted = true;
}

void gpuc_track(gpuc_host *host, const gpuc_place *place, gpuc_cell *marks, const gpuc_cell *array,
                const gpuc_cell *on_host, int64_t marks_per_element)
{
    if (!loses_digits(array, on_host))
        return;
    // It goes after the last that is still tracked.
    size_t offset = 0, first_word = 0;
    const Original *earlier;
    for (size_t at = 0; (earlier = original_at(marks, at)); at += earlier->size) {
        offset = earlier->buffer ? at + earlier->size : offset;
        first_word = earlier->buffer ? earlier->first_word + earlier->words : first_word;
    }
    gpuc_items source = on_host->contents.items, *row = &marks->contents.items;
    size_t bytes = source.count * on_host->element->stride, bits = (size_t)marks_per_element;
    Original added = {array->contents.buffer, sizeof added + bytes, first_word,
                      (source.count * bits + WORD_BITS - 1) / WORD_BITS, .marks_per_element = bits};
    resize_marks(host, place, marks, first_word, first_word + added.words);

    char *grown = realloc(row->data, offset + added.size);
    if (!grown)
        host_out_of_memory(host);
    *row = (gpuc_items){grown, offset + added.size};
    memcpy(grown + offset, &added, sizeof added);
    memcpy(grown + offset + sizeof added, source.data, bytes);
}

void gpuc_untrack(const gpuc_cell *marks, const gpuc_cell *array)
{
    Original *original = original_of(marks, array);
    if (original)
        original->buffer = NULL;
}

static bool is_repeated(Original *original, const int64_t *numbers, size_t length)
{
    WriteKey key = {0};
    memcpy(key.numbers, numbers, length * sizeof *numbers);
    for (size_t k = 0; k < REMEMBERED_LAUNCHES && k < original->launches; k++) {
        if (memcmp(&original->keys[k], &key, sizeof key) == 0)
            return true;
    }
    original->keys[original->launches++ % REMEMBERED_LAUNCHES] = key;
    return false;
}

int32_t gpuc_first_mark(const gpuc_cell *marks, const gpuc_cell *array, const int64_t *key,
                        size_t key_length)
{
    Original *original = original_of(marks, array);
    if (!original || (key_length > 0 && is_repeated(original, key, key_length)))
        return -1;
    return (int32_t)original->first_word;
}

void gpuc_restore(gpuc_host *host, const gpuc_place *place, const gpuc_cell *marks,
                  const gpuc_cell *array, gpuc_cell *on_host)
{
    const Original *original = original_of(marks, array);
    if (!original)
        return;
    uint32_t *words =
        read_marks(host, place, marks, original->first_word, original->words, original->words);
    gpuc_items items = on_host->contents.items;
    const gpuc_element *element = on_host->element;
    for (uint32_t field = 0; field < element->field_count; field++) {
        if (!is_rounded(array, on_host, field))
            continue;
        for (size_t k = 0; k < items.count; k++) {
            size_t bit = k * original->marks_per_element + field;
            size_t at = k * element->stride + element->fields[field].offset;
            if (!(words[bit / WORD_BITS] >> bit % WORD_BITS & 1))
                memcpy(items.data + at, original->items + at, sizeof(double));
        }
    }
    free(words);
}
