// Calls the typed functions that `gpuc emit --to c` wrote.
#include <stdio.h>
#include <stdlib.h>

#include "vectors.h"

#define COUNT 1000

int main(void)
{
    gpuc_device *device;
    if (gpuc_device_create(NULL, &device) != GPUC_OK)
        return EXIT_FAILURE;

    float numbers[COUNT];
    for (int i = 0; i < COUNT; i++)
        numbers[i] = (float)(i % 10);
    gpuc_buffer_desc zeros = {.element = gpuc_element_of(GPUC_F32), .count = COUNT};
    gpuc_buffer_desc filled = {.element = zeros.element, .count = COUNT, .data = numbers};
    struct vectors *library = NULL;
    gpuc_buffer *x = NULL, *y = NULL;
    double total = 0;

    // GPUC_OK is zero, so the first failure ends the chain.
    bool failed = vectors_create(device, &library) || gpuc_buffer_create(device, &filled, &x) ||
                  gpuc_buffer_create(device, &zeros, &y) || vectors_saxpy(library, 3, x, y) ||
                  vectors_dot_product(library, x, y, &total) ||
                  gpuc_buffer_read(y, 0, COUNT, NULL, numbers);
    if (failed)
        fprintf(stderr, "%s\n", gpuc_device_error(device)->message);
    else
        printf("y[7] = %g, x . y = %g\n", (double)numbers[7], total);

    gpuc_buffer_destroy(x);
    gpuc_buffer_destroy(y);
    vectors_destroy(library);
    gpuc_device_destroy(device);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
