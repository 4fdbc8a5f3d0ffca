// Loads the folder that `gpuc emit` wrote, and runs its kernels by name.
#include <gpuc.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 1000

static void check(gpuc_device *device, gpuc_status status)
{
    if (status == GPUC_OK)
        return;
    fprintf(stderr, "%s: %s\n", gpuc_status_name(status),
            device ? gpuc_device_error(device)->message : "");
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    gpuc_device *device;
    check(NULL, gpuc_device_create(NULL, &device));
    gpuc_module *module;
    check(device, gpuc_module_load(device, argc > 1 ? argv[1] : ".", &module));
    gpuc_kernel *saxpy, *dot_product;
    check(device, gpuc_module_kernel(module, "saxpy", &saxpy));
    check(device, gpuc_module_kernel(module, "dot_product", &dot_product));

    float numbers[COUNT];
    for (int i = 0; i < COUNT; i++)
        numbers[i] = (float)(i % 10);
    gpuc_buffer_desc floats = {.element = gpuc_element_of(GPUC_F32), .count = COUNT};
    gpuc_buffer *x, *y;
    check(device, gpuc_buffer_create(device, &floats, &y));
    floats.data = numbers;
    check(device, gpuc_buffer_create(device, &floats, &x));

    gpuc_arg scaling[] = {gpuc_arg_float("a", 3), gpuc_arg_buffer("x", x), gpuc_arg_buffer("y", y)};
    check(device, gpuc_run(saxpy, COUNT, scaling, 3));
    double total = 0;
    gpuc_arg summing[] = {gpuc_arg_buffer("x", x), gpuc_arg_buffer("y", y),
                          gpuc_arg_target("total", GPUC_F64, &total, 1)};
    check(device, gpuc_run(dot_product, COUNT, summing, 3));
    check(device, gpuc_buffer_read(y, 0, COUNT, NULL, numbers));
    printf("y[7] = %g, x . y = %g\n", (double)numbers[7], total);

    gpuc_buffer_destroy(x);
    gpuc_buffer_destroy(y);
    gpuc_module_destroy(module);
    gpuc_device_destroy(device);
    return EXIT_SUCCESS;
}
