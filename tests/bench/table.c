// Tables of 100 MB: the time of a whole run that loads one, against `pandas.read_csv` without the
// start of Python, and the run's peak memory.
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

enum {
    TABLE_BYTES = 100 * 1000 * 1000,
    COLUMNS = 8,
};

typedef struct {
    const char *name;
    int decimals;
    double largest;
} TableKind;

// In the order of their arrays' sizes, since the system keeps only the peak of all runs so far.
static const TableKind KINDS[] = {
    {"17-digit floats", 16, 10}, {"prices", 2, 1000}, {"5-digit integers", 0, 100000}};

typedef struct {
    const char *path;
    BenchCommand load;
    double array_megabytes;
    double peak_megabytes;
} TableFile;

static TableFile write_table(const Bench *bench, size_t number)
{
    Arena *arena = bench->arena;
    const char *path = arena_printf(arena, "%s/table%zu.csv", bench->built, number);
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot write %s", path);
    uint64_t state = 1;
    size_t count = 0;
    fputs("a,b,c,d,e,f,g,h\n", file);
    for (int bytes = 0; bytes < TABLE_BYTES || count % COLUMNS != 0;) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        bytes += fprintf(file, "%.*f%c", KINDS[number].decimals,
                         (double)state * 0x1p-64 * KINDS[number].largest,
                         ++count % COLUMNS == 0 ? '\n' : ',');
    }
    fputs("1,2,3,4,5,6,7,8\n", file);
    if (fclose(file) != 0)
        bench_fail("cannot write %s", path);
    BenchCommand load = {bench,
                         {bench->gpuc, "run", arena_printf(arena, "%s/table.mi", bench->programs),
                          arena_printf(arena, "table=%s", path)},
                         arena_printf(arena, "%zu 8.00\n", count / COLUMNS + 1)};
    return (TableFile){path, load, .array_megabytes = (double)(count * sizeof(double)) / 1e6};
}

static void race_pandas(const Bench *bench, TableFile *table, const char *kind)
{
    Arena *arena = bench->arena;
    const char *python = "/usr/bin/python3";
    const char *script = "import pandas, sys; [pandas.read_csv(path) for path in sys.argv[1:]]";
    BenchCommand reads = {bench, {python, "-c", script, table->path}, ""};
    BenchCommand starts = {bench, {python, "-c", script}, ""};
    Contender race[] = {{bench_run_command, &table->load, 0},
                        {bench_run_command, &reads, 0},
                        {bench_run_command, &starts, 0}};
    bench_race(race, COUNT_OF(race));
    race[1].seconds -= race[2].seconds;
    bench_row(arena_printf(arena, "A 100 MB table of %s, against `pandas.read_csv`", kind),
              bench_milliseconds(bench, &race[0]), bench_milliseconds(bench, &race[1]),
              arena_printf(arena, "%.2fx the speed, in %.2fx its array's memory",
                           race[1].seconds / race[0].seconds,
                           table->peak_megabytes / table->array_megabytes));
}

BENCH_CASE(table)
{
    TableFile tables[COUNT_OF(KINDS)];
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        tables[i] = write_table(bench, i);
        bench_run_command(&tables[i].load);
        struct rusage usage;
        getrusage(RUSAGE_CHILDREN, &usage);
        tables[i].peak_megabytes = (double)usage.ru_maxrss * 1024 / 1e6;
    }
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        race_pandas(bench, &tables[i], KINDS[i].name);
        unlink(tables[i].path);
    }
}
