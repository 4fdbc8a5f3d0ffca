// The arrays that a caller passes to a library. A function may swap them with its own, so at its
// end a cell need not hold what it borrowed, and what it borrowed may be in another cell.
#include <inttypes.h>

#include "core/field.h"
#include "host/host.h"

#define REFUSE(host, place, ...) host_refuse(host, place, GPUC_INVALID_ARGUMENT, __VA_ARGS__)

void gpuc_require(gpuc_host *host, const gpuc_place *place, const char *name, const void *pointer)
{
    if (!pointer)
        REFUSE(host, place, "`%s` is a null pointer", name);
}

// Empty for a buffer with memory of its own.
static ArrayBytes callers_memory(const Loan *loan)
{
    const gpuc_buffer *buffer = loan->lent.buffer;
    if (buffer)
        return buffer->is_callers ? (ArrayBytes){buffer->contents, buffer->room} : (ArrayBytes){0};
    return (ArrayBytes){loan->lent.items.data,
                        loan->lent.items.count * loan->cell->element->stride};
}

static bool overlap(const Loan *a, const Loan *b)
{
    if (a->lent.buffer && a->lent.buffer == b->lent.buffer)
        return true;
    ArrayBytes x = callers_memory(a), y = callers_memory(b);
    uintptr_t x_start = (uintptr_t)x.data, y_start = (uintptr_t)y.data;
    return x.size > 0 && y.size > 0 && x_start < y_start + y.size && y_start < x_start + x.size;
}

static void lend(gpuc_host *host, const gpuc_place *place, Loan loan)
{
    for (size_t k = 0; k < host->loans.count; k++) {
        const Loan *other = &host->loans.items[k];
        if ((loan.written || other->written) && overlap(&loan, other))
            REFUSE(host, place, "`%s` and `%s` share their elements, and one of them is written",
                   other->cell->label, loan.cell->label);
    }
    if (!heap_reserve(&host->loans, host->loans.count + 1))
        host_out_of_memory(host);
    loan.lent.borrowed = true;
    loan.cell->contents = loan.lent;
    host->loans.items[host->loans.count++] = loan;
}

void gpuc_borrow_items(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, const void *items,
                       int64_t count, bool written)
{
    if (count > 0)
        gpuc_require(host, place, cell->label, items);
    gpuc_contents lent = {{(char *)items, (size_t)count}, .capacity = (size_t)count};
    lend(host, place, (Loan){cell, lent, written});
}

void gpuc_borrow_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell,
                        gpuc_buffer *buffer, int64_t count, bool written)
{
    char wanted[ELEMENT_TEXT_SIZE], given[ELEMENT_TEXT_SIZE];
    if (buffer->device != host->device)
        REFUSE(host, place, "the buffer for `%s` belongs to another device", cell->label);
    if (!element_equals(&buffer->element, cell->element))
        REFUSE(host, place, "the buffer for `%s` has the wrong element type: %s, not %s",
               cell->label, element_describe(&buffer->element, given),
               element_describe(cell->element, wanted));
    if (buffer->count != (uint64_t)count)
        REFUSE(host, place, "the buffer for `%s` has %zu elements where %" PRId64 " are needed",
               cell->label, buffer->count, count);
    lend(host, place, (Loan){cell, {.buffer = buffer}, written});
}

gpuc_buffer *host_wrap_items(gpuc_host *host, const gpuc_cell *cell, void *items, int64_t count)
{
    gpuc_buffer_desc desc = {cell->label, *cell->element, .count = (size_t)count};
    gpuc_buffer *buffer;
    host_accept(host, NULL, gpuc_buffer_create(host->device, &desc, &buffer));
    if (count > 0) {
        buffer_adopt(buffer, (ArrayBytes){items, desc.count * desc.element.stride}, true);
        buffer->is_callers = true;
    }
    return buffer;
}

void host_update_items(gpuc_host *host, gpuc_buffer *buffer, void *items)
{
    if (!buffer->is_callers)
        host_accept(host, host->last_launch,
                    gpuc_buffer_read(buffer, 0, buffer->count, NULL, items));
}

static bool holds_its_loan(const gpuc_host *host, const gpuc_cell *cell)
{
    for (size_t k = 0; k < host->loans.count; k++) {
        const Loan *loan = &host->loans.items[k];
        if (loan->cell == cell)
            return loan->lent.buffer == cell->contents.buffer &&
                   loan->lent.items.data == cell->contents.items.data;
    }
    return false;
}

void gpuc_give_back(gpuc_host *host, const gpuc_place *place)
{
    for (size_t k = 0; k < host->scope->cell_count; k++) {
        gpuc_cell *cell = &host->scope->cells[k];
        if (!cell->contents.borrowed || holds_its_loan(host, cell))
            continue;
        gpuc_cell stray = *cell;
        cell->contents = (gpuc_contents){0};
        gpuc_copy(host, place, cell, &stray);
    }
    for (size_t k = 0; k < host->loans.count; k++) {
        const Loan *loan = &host->loans.items[k];
        gpuc_cell callers = *loan->cell;
        callers.contents = loan->lent;
        if (loan->written && !holds_its_loan(host, loan->cell))
            gpuc_copy(host, place, &callers, loan->cell);
    }
}

void *gpuc_hand_over_items(gpuc_cell *cell)
{
    void *items = cell->contents.items.data;
    cell->contents = (gpuc_contents){0};
    return items;
}

gpuc_buffer *gpuc_hand_over_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell)
{
    gpuc_buffer *buffer = host_require_buffer(host, place, cell);
    cell->contents = (gpuc_contents){0};
    return buffer;
}
