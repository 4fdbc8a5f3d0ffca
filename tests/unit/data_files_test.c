// What only a host program can ask of archives and images. tests/data has the rest.
#include <criterion/criterion.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpuc.h"

// Criterion gives each test a process of its own.
static char folder[] = "/tmp/gpuc-data-XXXXXX";
static gpuc_device *device;
static gpuc_outputs *outputs;

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    cr_assert_eq(gpuc_device_create(NULL, &device), GPUC_OK);
    cr_assert_eq(gpuc_outputs_create(device, &outputs), GPUC_OK);
}

static void remove_folder(void)
{
    gpuc_outputs_destroy(outputs);
    gpuc_device_destroy(device);
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    rmdir(folder);
}

TestSuite(data_files, .init = enter_folder, .fini = remove_folder);

// Each file is an array of 1 x 1.
static void add(const char *path, gpuc_type type, void *number)
{
    gpuc_array array = {gpuc_element_of(type), 2, {1, 1}, number};
    cr_assert_eq(gpuc_outputs_add(outputs, path, &array), GPUC_OK);
}

// -1 if the file is refused.
static int load(const char *path)
{
    gpuc_array array = {gpuc_element_of(GPUC_U16), 2, {1, 1}, NULL};
    int number = gpuc_array_load(device, path, &array) == GPUC_OK ? *(uint16_t *)array.data : -1;
    free(array.data);
    return number;
}

Test(data_files, an_array_without_a_name_is_arr_0_or_the_only_member)
{
    add("r.npz", GPUC_U16, &(uint16_t){5});
    cr_assert_eq(gpuc_outputs_commit(outputs), GPUC_OK);
    cr_expect_eq(load("r.npz"), 5);

    add("r.npz:u", GPUC_U16, &(uint16_t){6});
    cr_assert_eq(gpuc_outputs_commit(outputs), GPUC_OK);
    cr_expect_eq(load("r.npz:arr_0"), 5);
    cr_expect_eq(load("r.npz:u"), 6);
    cr_expect_eq(load("r.npz"), -1);
}

Test(data_files, two_outputs_to_one_member_write_nothing)
{
    add("other.npy", GPUC_U16, &(uint16_t){4});
    add("r.npz:u", GPUC_U16, &(uint16_t){5});
    add("./r.npz:u", GPUC_U16, &(uint16_t){6});
    cr_expect_eq(gpuc_outputs_commit(outputs), GPUC_BAD_REQUEST);
    cr_expect(access("r.npz", F_OK) != 0 && access("other.npy", F_OK) != 0);
}

Test(data_files, an_archive_is_whole_among_more_outputs_than_have_descriptors)
{
    for (uint16_t k = 0; k < 210; k++) {
        char path[32];
        snprintf(path, sizeof path, k % 70 == 0 ? "r.npz:%d" : "%d.npy", k);
        add(path, GPUC_U16, &k);
    }
    add("s.npz", GPUC_U16, &(uint16_t){9});
    cr_assert_eq(gpuc_outputs_commit(outputs), GPUC_OK);
    cr_expect(load("r.npz:70") == 70 && load("r.npz:140") == 140 && load("s.npz") == 9);
}

// 0.3 is 77 of 255 levels, which reads back as 77 * 257, and 19661 of 65535.
static int level_of_a_float_image(void)
{
    add("float.png", GPUC_F32, &(float){0.3F});
    cr_assert_eq(gpuc_outputs_commit(outputs), GPUC_OK);
    return load("float.png");
}

static void bind_word(const gpuc_signature *signature, const char *word)
{
    gpuc_arguments *arguments;
    cr_assert_eq(gpuc_arguments_create(device, signature, &word, word != NULL, &arguments),
                 GPUC_OK);
    gpuc_arguments_destroy(arguments);
}

Test(data_files, images_look_like_the_last_arguments_and_not_like_a_loaded_array)
{
    add("deep.png", GPUC_U16, &(uint16_t){1});
    cr_assert_eq(gpuc_outputs_commit(outputs), GPUC_OK);
    cr_expect_eq(load("deep.png"), 1);
    cr_expect_eq(level_of_a_float_image(), 77 * 257);

    gpuc_argument_desc photo = {"photo", GPUC_ARGUMENT_INPUT, .element = gpuc_element_of(GPUC_F32),
                                .axes = 2, .sizes = {1, 1}};
    bind_word(&(gpuc_signature){.arguments = &photo, .argument_count = 1}, "photo=deep.png");
    cr_expect_eq(level_of_a_float_image(), 19661);
    bind_word(&(gpuc_signature){0}, NULL);
    cr_expect_eq(level_of_a_float_image(), 77 * 257);
}
