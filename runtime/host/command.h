// The command line of an exported program: the options of `gpuc run` that need no compiler.
#ifndef HOST_COMMAND_H
#define HOST_COMMAND_H

#include "gpuc_frames.h"

enum {
    COMMAND_PROBLEM_SIZE = 512
};

typedef struct {
    gpuc_device_desc device;
    gpuc_frames_desc frames;
    bool help;
    const char **words; // name=value; the caller gives room for all of argv
    size_t word_count;
    char problem[COMMAND_PROBLEM_SIZE]; // empty if there is none
} CommandLine;

// Reads the environment too.
void command_line_read(CommandLine *line, int argc, char **argv);

extern const char COMMAND_LINE_HELP[];

#endif
