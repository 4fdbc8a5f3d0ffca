#include <criterion/criterion.h>
#include <string.h>

#include "cli/cli.h"

static const char *parse_line(Arena *arena, const char *line, Options *options)
{
    VEC(char *) words = {0};
    vec_push(arena, &words, "gpuc");
    char *rest = arena_copy(arena, line, strlen(line));
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        vec_push(arena, &words, word);
    return options_parse(arena, (int)words.count, words.items, options);
}

static void expect_refused(const char *line, const char *culprit)
{
    Arena arena = {0};
    Options options;
    const char *problem = parse_line(&arena, line, &options);
    cr_expect(problem && strstr(problem, culprit), "%s", line);
    arena_destroy(&arena);
}

Test(options, takes_values_attached_or_apart)
{
    Arena arena = {0};
    Options o;
    cr_assert_null(parse_line(&arena, "emit -oa - --features=int64,float16 --to spirv", &o));
    cr_expect_eq(o.command, COMMAND_EMIT);
    cr_expect_str_eq(o.output, "a");
    cr_expect_str_eq(o.operands.items[0], "-");
    cr_expect_eq(o.emit.features, GPUC_FEATURE_INT64 | GPUC_FEATURE_FLOAT16);

    cr_assert_null(parse_line(&arena, "run --verify --tolerance 0.5 -- --fast-math", &o));
    cr_expect(o.tools.verify && o.tools.tolerance == 0.5 && !o.compile.fast_math);
    cr_expect_str_eq(o.operands.items[0], "--fast-math");
    arena_destroy(&arena);
}

Test(options, keeps_the_last_definition_of_a_name)
{
    Arena arena = {0};
    Options o;
    cr_assert_null(parse_line(&arena, "check a b -D N=1 -DSAME=1==1 -D N=2", &o));
    cr_assert_eq(o.definitions.count, 2);
    cr_expect_str_eq(o.definitions.items[0].value, "2");
    cr_expect_str_eq(o.definitions.items[1].name, "SAME");
    cr_expect_str_eq(o.definitions.items[1].value, "1==1");
    arena_destroy(&arena);
}

Test(options, names_what_is_wrong)
{
    expect_refused("chek a", "`check`");
    expect_refused("a.mi", "gpuc run a.mi");
    expect_refused("run a --verfy", "`--verify`");
    expect_refused("emit a b -o c", "`b`");
    expect_refused("check a --device gpu", "--device");
    expect_refused("run a --verify=yes", "--verify");
    expect_refused("run a --tolerance 1", "--verify");
    expect_refused("run a --verify --tolerance nan", "nan");
    expect_refused("run a -D =1", "NAME=VALUE");
    expect_refused("emit a -o b --features int64,warp", "warp");
    expect_refused("check a --json --report", "--report");
    expect_refused("run a --strict-math --fast-math", "--strict-math");
}

Test(options, help_lists_a_commands_own_options)
{
    Arena arena = {0};
    Options o;
    cr_assert_null(parse_line(&arena, "emit --help", &o));
    const char *help = options_help(&arena, o.command);
    cr_expect(o.line.help && strstr(help, "--features"));
    cr_expect_null(strstr(help, "--verify"));
    cr_expect_null(strstr(help, "--dump-ir"));
    arena_destroy(&arena);
}
