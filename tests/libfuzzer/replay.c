// Stands in for libFuzzer, so that any C compiler can run a target on its kept cases.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target.h"

enum {
    SECONDS_FOR_A_CASE = 60
};

// The bytes get a block of their exact size, so that a sanitizer sees a read past the end.
static bool replay(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    struct stat status;
    size_t size = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    uint8_t *bytes = malloc(size > 0 ? size : 1);
    bool is_read = bytes && fread(bytes, 1, size, file) == size;
    fclose(file);
    if (is_read)
        LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
    return is_read;
}

// Each case has a process of its own, so that a crash or a hang names it.
static bool passes(const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_FOR_A_CASE);
        exit(replay(path) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    int failures = 0;
    for (int i = 1; i < argc; i++) {
        if (!passes(argv[i])) {
            fprintf(stderr, "FAIL %s\n", argv[i]);
            failures++;
        }
    }
    printf("%s: %d of %d kept cases passed\n", argv[0], argc - 1 - failures, argc - 1);
    return argc > 1 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
