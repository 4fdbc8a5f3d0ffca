// A source text to lex, parse or report on, for the tests of the front end.
#ifndef TESTS_SYNTAX_FIXTURE_H
#define TESTS_SYNTAX_FIXTURE_H

#include <criterion/criterion.h>
#include <string.h>

#include "base/text.h"
#include "diag/diag.h"

typedef struct {
    Arena arena;
    Sources sources;
    Diagnostics diags;
    const SourceFile *source;
} SourceFixture;

static inline void fixture_open_bytes(SourceFixture *f, const char *bytes, size_t length)
{
    *f = (SourceFixture){.sources.arena = &f->arena,
                         .diags = {.arena = &f->arena, .sources = &f->sources}};
    f->source = sources_add(&f->sources, "test.mi", bytes, length);
}

static inline void fixture_open(SourceFixture *f, const char *text)
{
    fixture_open_bytes(f, text, strlen(text));
}

static inline void fixture_close(SourceFixture *f)
{
    arena_destroy(&f->arena);
}

#endif
