// Listing and calling a library's functions, on the reference device, the CPU device and Vulkan.
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static const char LIBRARY[] = "gpu fn fill(a out Array<i32, N>, base i32)\n"
                              "    a[kernel.global_idx.x] = base + kernel.global_idx.x\n"
                              "public fn saxpy(a f32, x Array<f32, N>, y out Array<f32, N>)\n"
                              "    forall i in 0..N: y[i] += a * x[i]\n"
                              "public fn gather(data Array<i32, N>, at int, to out Array<i32, M>)\n"
                              "    forall i in 0..M: to[i] = data[at + i]\n"
                              "public fn squares(n int) Array<i32, n>\n"
                              "    gpu var all = Array<i32, n>()\n"
                              "    forall i in 0..n: all[i] = i * i\n"
                              "    return all\n"
                              "public fn transposed(m host Array<i32, H, W>) Array<i32, W, H>\n"
                              "    var t = Array<i32, W, H>()\n"
                              "    for y in 0..H\n"
                              "        for x in 0..W: t[x, y] = m[y, x]\n"
                              "    return t\n"
                              "public fn divide(a int, b u8, rest out int) int\n"
                              "    rest += a % (b as int)\n"
                              "    return a / (b as int)\n"
                              "public fn flip(v Vec2<f32>) Vec2<f32>: Vec2<f32>(v.y, v.x)\n"
                              "public fn greet(name String) String\n"
                              "    println(name)\n"
                              "    return f\"hello, {name}\"\n"
                              "public fn same<T>(x T) T: x\n"
                              "fn hidden() int: 1\n"
                              "gpu fn bump(a out Array<i32, N>): a[kernel.thread_idx.x] += 1\n";

#define ON_EACH_DEVICE(name)             \
    static void name(SessionFixture *f); \
    Test(reference, name)                \
    {                                    \
        run_on(REFERENCE, name);         \
    }                                    \
    Test(cpu, name)                      \
    {                                    \
        run_on(CPU, name);               \
    }                                    \
    Test(vulkan, name)                   \
    {                                    \
        run_on(VULKAN, name);            \
    }                                    \
    static void name(SessionFixture *f)

static void run_on(DeviceKind kind, void (*test)(SessionFixture *f))
{
    SessionFixture f;
    fixture_load(&f, kind, LIBRARY);
    test(&f);
    fixture_close(&f);
}

// Destroys the buffer too.
static void expect_contents(gpuc_buffer *buffer, const void *expected, size_t count)
{
    uint32_t words[8];
    cr_assert_eq(gpuc_buffer_count(buffer), count);
    cr_assert_eq(gpuc_buffer_read(buffer, 0, count, NULL, words), GPUC_OK);
    cr_expect_arr_eq(words, expected, count * sizeof *words);
    gpuc_buffer_destroy(buffer);
}

Test(functions, are_listed_with_their_parameters)
{
    SessionFixture f;
    fixture_load(&f, NO_DEVICE, LIBRARY);
    cr_expect(gpuc_session_function(f.session, 9) && !gpuc_session_function(f.session, 10));
    cr_expect_null(gpuc_session_find(f.session, "hidden"));
    cr_expect(strstr(gpuc_session_find(f.session, "same")->obstacle, "generic"));
    cr_expect(gpuc_session_find(f.session, "fill")->is_kernel);

    const gpuc_function *saxpy = gpuc_session_find(f.session, "saxpy");
    cr_assert_eq(saxpy->parameter_count, 3);
    const gpuc_operand_desc *a = &saxpy->parameters[0], *y = &saxpy->parameters[2];
    cr_expect(a->kind == GPUC_OPERAND_VALUE && a->element.fields->type == GPUC_F32 && !a->is_out);
    cr_expect_str_eq(y->name, "y");
    cr_expect(y->kind == GPUC_OPERAND_BUFFER && y->is_out && y->element.stride == sizeof(float));
    cr_expect(y->axes == 1 && y->sizes[0] == GPUC_ANY_SIZE);
    cr_expect_eq(saxpy->result.kind, GPUC_OPERAND_NONE);

    const gpuc_operand_desc *result = &gpuc_session_find(f.session, "transposed")->result;
    cr_expect(result->kind == GPUC_OPERAND_HOST_ARRAY && result->axes == 2);
    fixture_close(&f);
}

ON_EACH_DEVICE(takes_and_gives_values_and_text)
{
    gpuc_operand result, rest = INT(100);
    cr_assert_eq(CALL(f, "divide", &result, INT(47), INT(5), rest), GPUC_OK);
    cr_expect(result.values->i == 9 && rest.values->i == 102);

    gpuc_operand vector = {.values = (gpuc_value[]){{.f = 0.1}, {.f = 2}}};
    cr_assert_eq(CALL(f, "flip", &result, vector), GPUC_OK);
    cr_expect(result.values[0].f == 2 && result.values[1].f == (double)0.1F);

    cr_assert_eq(CALL(f, "greet", &result, {.text = "Ada"}), GPUC_OK);
    cr_expect_str_eq(result.text, "hello, Ada");
    cr_expect_str_eq(f->printed[0], "Ada\n");
}

ON_EACH_DEVICE(takes_and_gives_host_arrays)
{
    gpuc_operand result, matrix = {.items = (int32_t[]){1, 2, 3, 4, 5, 6}, .sizes = {2, 3}};
    cr_assert_eq(CALL(f, "transposed", &result, matrix), GPUC_OK);
    cr_expect(result.sizes[0] == 3 && result.sizes[1] == 2);
    cr_expect_arr_eq(result.items, ((int32_t[]){1, 4, 2, 5, 3, 6}), 6 * sizeof(int32_t));
    free(result.items);
    cr_expect_eq(CALL(f, "transposed", NULL, matrix), GPUC_OK);
}

ON_EACH_DEVICE(takes_and_gives_buffers)
{
    gpuc_buffer *x = buffer_of(f, GPUC_F32, (float[]){1, 2, 3}, 3);
    gpuc_buffer *y = buffer_of(f, GPUC_F32, (float[]){10, 20, 30}, 3);
    for (int k = 0; k < 4; k++)
        cr_assert_eq(CALL(f, "saxpy", NULL, FLOAT(0.5), BUFFER(x), BUFFER(y)), GPUC_OK);
    expect_contents(y, (float[]){12, 24, 36}, 3);
    gpuc_buffer_destroy(x);

    gpuc_operand result;
    cr_assert_eq(CALL(f, "squares", &result, INT(4)), GPUC_OK);
    cr_expect_eq(result.sizes[0], 4);
    expect_contents(result.buffer, (int32_t[]){0, 1, 4, 9}, 4);
}

ON_EACH_DEVICE(launches_a_gpu_fn)
{
    gpuc_buffer *a = buffer_of(f, GPUC_I32, NULL, 5);
    gpuc_call_desc desc = {gpuc_session_find(f->session, "fill"),
                           (gpuc_operand[]){BUFFER(a), INT(-1)}, 2, .grid = {2, 1, 1},
                           .block = {2, 1, 1}};
    cr_assert_eq(gpuc_session_call(f->session, &desc, NULL), GPUC_OK);
    expect_contents(a, (int32_t[]){-1, 0, 1, 2, 0}, 5);
}

static void expect_failure(SessionFixture *f, const char *code, uint32_t line, const char *cause)
{
    const gpuc_diagnostic *d = only_diagnostic(f);
    cr_expect_str_eq(d->code, code);
    cr_expect_eq(d->remark.line, line, "%s", cause);
    cr_expect(strstr(d->remark.message, cause), "%s", d->remark.message);
}

ON_EACH_DEVICE(refuses_a_launch_that_would_race)
{
    gpuc_buffer *a = buffer_of(f, GPUC_I32, NULL, 2);
    gpuc_call_desc desc = {gpuc_session_find(f->session, "bump"), (gpuc_operand[]){BUFFER(a)}, 1,
                           .grid = {1, 1, 1}, .block = {2, 1, 1}};
    cr_assert_eq(gpuc_session_call(f->session, &desc, NULL), GPUC_OK);
    desc.grid.y = 3;
    cr_assert_eq(gpuc_session_call(f->session, &desc, NULL), GPUC_FAULT);
    expect_failure(f, "GPUC_011", 25, "grid.y = 3");
    expect_contents(a, (int32_t[]){1, 1}, 2);
}

ON_EACH_DEVICE(carries_on_after_faults)
{
    gpuc_buffer *from = buffer_of(f, GPUC_I32, (int32_t[]){5, 6, 7}, 3);
    gpuc_buffer *to = buffer_of(f, GPUC_I32, NULL, 2);
    for (int k = 0; k < 2; k++) {
        cr_assert_eq(CALL(f, "gather", NULL, BUFFER(from), INT(2), BUFFER(to)), GPUC_FAULT);
        expect_failure(f, "MER_RT_011", 6, "index 3 is out of range for `data` of length 3");
        cr_assert_eq(CALL(f, "divide", NULL, INT(1), INT(0), INT(0)), GPUC_FAULT);
        expect_failure(f, "MER_RT_002", 17, "zero");
        cr_assert_eq(CALL(f, "gather", NULL, BUFFER(from), INT(1), BUFFER(to)), GPUC_OK);
    }
    const char *text;
    cr_assert_eq(gpuc_session_render(f->session, false, &text), GPUC_OK);
    cr_expect_str_empty(text);
    expect_contents(to, (int32_t[]){6, 7}, 2);
    gpuc_buffer_destroy(from);
}

ON_EACH_DEVICE(names_a_wrong_operand)
{
    gpuc_buffer *two = buffer_of(f, GPUC_F32, NULL, 2), *three = buffer_of(f, GPUC_F32, NULL, 3);
    gpuc_buffer *integers = buffer_of(f, GPUC_I32, NULL, 2);
    const struct {
        gpuc_buffer *y;
        const char *cause;
    } WRONG[] = {
        {three, "axis 0 of `y` has size 3 where 2 is needed"},
        {integers, "`y` has the wrong element type"},
        {two, "`x` and `y` share their elements"},
        {NULL, "`y` is a null pointer"},
    };
    for (size_t k = 0; k < sizeof WRONG / sizeof *WRONG; k++) {
        cr_expect_eq(CALL(f, "saxpy", NULL, FLOAT(1), BUFFER(two), BUFFER(WRONG[k].y)),
                     GPUC_INVALID_ARGUMENT);
        expect_failure(f, "MER_RT_013", 3, WRONG[k].cause);
    }
    cr_expect_eq(CALL(f, "divide", NULL, INT(1), INT(256), INT(0)), GPUC_OUT_OF_RANGE);
    expect_failure(f, "MER_RT_003", 16, "`b` is given 256");
    cr_expect_neq(CALL(f, "transposed", NULL, {.items = &(int32_t){0}, .sizes = {-1, -1}}),
                  GPUC_OK);
    cr_expect(strstr(only_diagnostic(f)->remark.message, "-1"));

    cr_expect_eq(CALL(f, "saxpy", NULL, FLOAT(1)), GPUC_INVALID_ARGUMENT);
    cr_expect(strstr(gpuc_session_error(f->session), "takes 3"));
    cr_expect_eq(CALL(f, "same", NULL, INT(1)), GPUC_INVALID_ARGUMENT);
    cr_expect(strstr(gpuc_session_error(f->session), "generic"));
    cr_expect_eq(CALL(f, "hidden", NULL, INT(1)), GPUC_INVALID_ARGUMENT);
    cr_expect(strstr(gpuc_session_error(f->session), "no such function"));
    gpuc_buffer_destroy(two);
    gpuc_buffer_destroy(three);
    gpuc_buffer_destroy(integers);
}

ON_EACH_DEVICE(shares_its_device_and_buffers_with_another_session)
{
    SessionFixture other = {.device = f->device};
    cr_assert_eq(gpuc_session_create(&(gpuc_session_desc){.device = f->device}, &other.session),
                 GPUC_OK);
    cr_assert_eq(fixture_compile(&other, "public fn negate(a out Array<i32, N>)\n"
                                         "    forall i in 0..N: a[i] = -a[i]\n"),
                 GPUC_OK);
    gpuc_operand squares;
    cr_assert_eq(CALL(f, "squares", &squares, INT(3)), GPUC_OK);
    cr_assert_eq(CALL(&other, "negate", NULL, squares), GPUC_OK);
    gpuc_session_destroy(other.session);
    expect_contents(squares.buffer, (int32_t[]){0, -1, -4}, 3);
}

// Compiling a kernel takes far more memory than launching it.
Test(vulkan, compiles_a_kernel_once)
{
    SessionFixture f;
    fixture_load(&f, VULKAN, LIBRARY);
    size_t requested[3];
    for (size_t k = 0; k < 3; k++) {
        watched.requested_bytes = 0;
        cr_assert_eq(CALL(&f, "squares", NULL, INT(4)), GPUC_OK);
        requested[k] = watched.requested_bytes;
    }
    cr_expect_gt(requested[0], 30000);
    cr_expect(requested[1] < 3000 && requested[2] < 3000, "%zu, %zu", requested[1], requested[2]);
    fixture_close(&f);
}

// The CPU device works in the caller's own memory if that is aligned, and otherwise in a copy.
Test(cpu, a_region_takes_a_callers_arrays_at_any_address)
{
    SessionFixture f;
    fixture_load(&f, CPU,
                 "public fn add(x host Array<i32, N>, y out host Array<i32, N>)\n"
                 "    gpu\n"
                 "        forall i in 0..N: y[i] += x[i]\n");
    for (size_t skew = 0; skew < 2; skew++) {
        _Alignas(64) int32_t x[4] = {1, 2, 3, 4}, y[4] = {10, 20, 30, 40};
        cr_assert_eq(CALL(&f, "add", NULL, ((gpuc_operand){.items = x + skew, .sizes = {3}}),
                          ((gpuc_operand){.items = y + skew, .sizes = {3}})),
                     GPUC_OK);
        const int32_t sums[2][4] = {{11, 22, 33, 40}, {10, 22, 33, 44}};
        cr_expect_arr_eq(y, sums[skew], sizeof y);
        cr_expect_arr_eq(x, ((int32_t[]){1, 2, 3, 4}), sizeof x);
    }
    fixture_close(&f);
}
