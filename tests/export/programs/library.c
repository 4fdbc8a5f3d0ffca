// Calls the C functions of shapes.mi, on a device that libgpuc opens.
#include "expect.h"
#include "shapes.h"

static void test_structs(gpuc_device *device, struct shapes *s)
{
    shapes_Particle_on_device particles[2] = {{.mass = 2, .place = {1, 2, 3}, .age = 40},
                                              {.mass = 1}};
    gpuc_buffer_desc desc = {
        .element = shapes_Particle_on_device_element, .count = 2, .data = particles};
    gpuc_buffer *buffer;
    EXPECT_OK(gpuc_buffer_create(device, &desc, &buffer));
    EXPECT_OK(shapes_advance(s, buffer, (shapes_Vec3_f32){10, 20, 30}));
    EXPECT_OK(gpuc_buffer_read(buffer, 0, 2, NULL, particles));
    EXPECT(particles[0].place.z == 63 && particles[0].age == 41 && particles[1].place.x == 10);
    EXPECT_FAILURE(shapes_total(s, buffer, &(int64_t){0}), GPUC_INVALID_ARGUMENT,
                   "wrong element type");
    gpuc_buffer_destroy(buffer);

    shapes_Particle result;
    EXPECT_OK(shapes_older(s, (shapes_Particle){.place.y = 5, .age = INT32_MAX}, 2, &result));
    EXPECT(result.place.y == 5 && result.age == (int64_t)INT32_MAX + 2);
}

static void test_sizes(gpuc_device *device, struct shapes *s)
{
    float numbers[] = {1, 2, 3, 4, 5, 6};
    gpuc_buffer_desc desc = {.element = gpuc_element_of(GPUC_F32), .count = 6, .data = numbers};
    gpuc_buffer *from, *to;
    EXPECT_OK(gpuc_buffer_create(device, &desc, &from));
    EXPECT_OK(gpuc_buffer_create(device, &desc, &to));
    EXPECT_OK(shapes_transpose(s, from, 2, 3, to));
    EXPECT_OK(gpuc_buffer_read(to, 0, 6, NULL, numbers));
    EXPECT(numbers[1] == 4 && numbers[2] == 2 && numbers[4] == 3);
    EXPECT_FAILURE(shapes_transpose(s, from, 2, 4, to), GPUC_INVALID_ARGUMENT,
                   "6 elements where 8");
    EXPECT_FAILURE(shapes_transpose(s, from, -2, -3, to), GPUC_FAULT, "the size -2");
    EXPECT_FAILURE(shapes_transpose(s, from, 2, 3, from), GPUC_INVALID_ARGUMENT, "share");
    EXPECT_FAILURE(shapes_transpose(s, NULL, 2, 3, to), GPUC_INVALID_ARGUMENT,
                   "`source` is a null");
    gpuc_buffer_destroy(from);
    gpuc_buffer_destroy(to);
}

static void test_buffers(gpuc_device *device, struct shapes *s)
{
    gpuc_buffer *a = new_buffer(device, 4, (int32_t[]){1, 2, 3, 4});
    gpuc_buffer *b = new_buffer(device, 4, (int32_t[]){3, 0, 1, 4});
    gpuc_buffer *c = new_buffer(device, 4, NULL);
    gpuc_buffer *evens;
    EXPECT_OK(shapes_evens(s, a, &evens));
    EXPECT(gpuc_buffer_count(evens) == 2 && element_of(device, evens, 1) == 4);
    EXPECT_OK(shapes_double_often(s, a, 3));
    EXPECT_OK(shapes_double_often(s, a, 2));
    EXPECT(element_of(device, a, 2) == 96);

    EXPECT_OK(shapes_pick(s, a, b, c, (gpuc_dim3){1, 1, 1}, (gpuc_dim3){8, 1, 1}));
    EXPECT_FAILURE(gpuc_device_wait(device), GPUC_FAULT, "index 4 is out of range for `source`");
    EXPECT(strstr(gpuc_device_error(device)->site->file, "shapes.mi") != NULL);
    EXPECT_OK(shapes_bump(s, c, (gpuc_dim3){1, 1, 1}, (gpuc_dim3){2, 1, 1}));
    EXPECT_FAILURE(shapes_bump(s, c, (gpuc_dim3){2, 1, 1}, (gpuc_dim3){2, 1, 1}), GPUC_FAULT,
                   "two threads may use the same element of `cells`");
    EXPECT_OK(shapes_exchange(s, a, b));
    int64_t total;
    EXPECT_OK(shapes_total(s, a, &total));
    EXPECT(total == 8 && element_of(device, b, 3) == 128);
    gpuc_buffer_destroy(evens);
    gpuc_buffer_destroy(a);
    gpuc_buffer_destroy(b);
    gpuc_buffer_destroy(c);
}

static void test_structs_of_arrays(gpuc_device *device, struct shapes *s)
{
    gpuc_buffer *values = new_buffer(device, 2, (int32_t[]){1, 2});
    gpuc_buffer *weights = new_buffer(device, 2, (int32_t[]){10, 100});
    gpuc_buffer *three = new_buffer(device, 3, (int32_t[]){1, 1, 1});
    int64_t uses = 4, total;
    EXPECT_OK(shapes_weigh(s, values, weights, &uses, three, &total));
    EXPECT(total == 213 && uses == 5 && element_of(device, values, 1) == 200);
    EXPECT_OK(shapes_add_uses(s, values, weights, 7, (gpuc_dim3){1, 1, 1}, (gpuc_dim3){1, 1, 1}));
    EXPECT(element_of(device, values, 0) == 17);
    EXPECT_FAILURE(shapes_restart(s, values, three, &uses, 2), GPUC_INVALID_ARGUMENT,
                   "`w.weights`");
    EXPECT_FAILURE(shapes_restart(s, values, weights, &uses, 5), GPUC_FAULT, "the new `w.values`");
    EXPECT_OK(shapes_restart(s, values, weights, &uses, 2));
    EXPECT(uses == 0 && gpuc_buffer_count(values) == 2 && element_of(device, values, 1) == 0);
    gpuc_buffer_destroy(values);
    gpuc_buffer_destroy(weights);
    gpuc_buffer_destroy(three);
}

static void test_the_host(gpuc_device *device, struct shapes *s)
{
    shapes_Vec3_f32_padded points[] = {{.x = 1}, {.y = 2}, {.z = 3}};
    int64_t moves = 10;
    EXPECT_OK(shapes_reverse(s, points, 3, &moves));
    EXPECT(points[0].z == 3 && points[1].y == 2 && points[2].x == 1 && moves == 12);

    int64_t *sums, count;
    EXPECT_OK(shapes_row_sums(s, (int64_t[]){1, 2, 3, 4, 5, 6}, 2, &sums, &count));
    EXPECT(count == 2 && sums[0] == 6 && sums[1] == 15);
    free(sums);
    char *greeting;
    EXPECT_OK(shapes_greet(s, "C", &greeting));
    EXPECT(strcmp(greeting, "hello, C") == 0);
    free(greeting);

    EXPECT_FAILURE(shapes_create_2(s, 150000, &count), GPUC_FAULT, ": division by zero");
    EXPECT_OK(shapes_create_2(s, 6, &count));
    EXPECT(count == 6);
}

int main(void)
{
    gpuc_device *device;
    EXPECT(gpuc_device_create(NULL, &device) == GPUC_OK);
    struct shapes *s;
    EXPECT_OK(shapes_create(device, &s));
    test_structs(device, s);
    test_sizes(device, s);
    test_buffers(device, s);
    test_structs_of_arrays(device, s);
    test_the_host(device, s);
    shapes_destroy(s);
    gpuc_device_destroy(device);
    return EXIT_SUCCESS;
}
