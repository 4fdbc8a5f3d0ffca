// Tries a hazard of a `gpu fn` on example launches.
//
// Elimination gives conditions that every race meets, but a launch may meet them and be safe: a
// guard was no inequality, or the threads store the same value. Such a hazard must not become a
// fault. So launches are made up that meet it, and each of them has to show a race.
#include "prove/checks.h"

enum {
    ATTEMPTS = 80,
    ENOUGH_EXAMPLES = 24,
    FEWEST_EXAMPLES = 4,
    LARGEST_EXAMPLE = 1 << 27,
    // Premises fail for values that are huge or negative. That needs no example.
    LARGEST_ORDINARY = 1 << 10,
    ORDINARY_ARGUMENT = 17,
    ORDINARY_SIZE = 300,
};

// The first examples are made to order, and the rest at random.
typedef enum {
    STYLE_LEAST,
    // In the least shape:
    STYLE_LARGE,  // arguments beyond the count of threads
    STYLE_FITTED, // small ones, and that count itself, as real launches have
    STYLE_ANY,
} SampleStyle;

typedef struct {
    ThreadSearch *search;
    Ranges *ranges;
    const Hazard *hazard;
    int64_t threads; // that the shape's constants give
    SampleStyle style;
    uint64_t seed;
    uint64_t tried[ATTEMPTS]; // a digest of each launch
    size_t tried_count;
} Sampler;

static bool is_open(const IrValue *operand)
{
    return !operand->is_constant && !operand->array && !scalar_is_float(operand->type);
}

// ---- Making up a launch ------------------------------------------------------------------------

static int64_t below(Sampler *s, int64_t end)
{
    s->seed = trial_digest(s->seed, 1);
    return (int64_t)(s->seed % (uint64_t)end);
}

static int64_t pick_large(Sampler *s)
{
    return s->threads + ORDINARY_SIZE + below(s, s->threads + ORDINARY_SIZE);
}

// Mostly small, since more threads seldom race less.
static Wide pick_size_of_launch(Sampler *s, Interval range)
{
    int64_t kind = s->style == STYLE_ANY ? below(s, 8) : 0;
    Wide choices = kind < 3 ? 1 : kind < 5 ? 4 : kind < 7 ? 20 : 70;
    return range.low + below(s, (int64_t)wide_min(choices, range.high - range.low + 1));
}

// Mostly long, so that accesses stay inside.
static Wide pick_length(Sampler *s, Interval range)
{
    int64_t kind = s->style == STYLE_ANY ? below(s, 4) : s->style == STYLE_LEAST ? 1 : 3;
    Wide beyond = kind == 0   ? below(s, 20)
                  : kind == 1 ? ORDINARY_SIZE + below(s, ORDINARY_SIZE)
                              : 8 * (Wide)pick_large(s);
    return wide_max(range.low, 1) + beyond;
}

// A hazard is least certain at its edges, and where a stride or a modulus outgrows the threads.
static Wide pick_argument(Sampler *s, Interval range)
{
    Wide least = wide_max(range.low, 0);
    if (s->style == STYLE_FITTED)
        return below(s, 2) ? s->threads : 1 + 2 * below(s, 3);
    if (s->style != STYLE_ANY)
        return s->style == STYLE_LEAST ? wide_max(least, 1) : least + pick_large(s);
    int64_t kind = below(s, 12);
    if (kind < 8)
        return least + below(s, kind < 2 ? 1 : kind < 6 ? 5 : 40);
    if (kind < 11)
        return least + pick_large(s);
    return wide_min(range.high, -1) - below(s, 4);
}

static int64_t pick(Sampler *s, size_t position, Interval range)
{
    const IrValue *operand = s->ranges->shape->operands.items[position];
    Wide value = position < LAUNCH_ARGUMENTS                  ? pick_size_of_launch(s, range)
                 : survey_is_size(s->search->survey, operand) ? pick_length(s, range)
                                                              : pick_argument(s, range);
    return (int64_t)wide_max(range.low, wide_min(value, range.high));
}

static int64_t count_threads(const LaunchShape *shape)
{
    Wide threads = 1;
    for (size_t i = 0; i < LAUNCH_ARGUMENTS; i++) {
        const IrValue *size = shape->operands.items[i];
        threads =
            wide_min(threads * (size->is_constant ? size->constant.i : 1), LARGEST_EXAMPLE / 4);
    }
    return (int64_t)threads;
}

static Poly operand_poly(Ranges *ranges, size_t position)
{
    if (position < LAUNCH_ARGUMENTS)
        return ranges->threads[position < LAUNCH_BLOCK ? THREAD_GRID_DIM : THREAD_BLOCK_DIM]
                              [position % MAX_FORALL_AXES];
    return ranges_exact(ranges, ranges->shape->operands.items[position]);
}

static void assume_rows(Facts *facts, Rows rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].kind != ROW_MULTIPLE)
            facts_assume(facts, rows.items[i].poly, (Relation)rows.items[i].kind);
    }
}

static bool fix_operand(Sampler *s, size_t position, Rows *rows)
{
    Facts *facts = &s->ranges->facts;
    if (s->ranges->shape->operands.items[position]->type == SCALAR_BOOL) {
        s->search->operands[position] = trial_known(below(s, 2));
        return true;
    }
    assume_rows(facts, *rows);
    Poly self = operand_poly(s->ranges, position);
    Interval modest = s->hazard->kind == HAZARD_FAILURE
                          ? (Interval){0, LARGEST_ORDINARY}
                          : (Interval){-LARGEST_EXAMPLE, LARGEST_EXAMPLE};
    Interval range = interval_meet(facts_range(facts, self), modest);
    if (facts->impossible || range.low > range.high)
        return false;
    int64_t value = pick(s, position, range);
    s->search->operands[position] = trial_known(value);
    facts_assume(facts, poly_shift(facts->scratch, self, -value), IS_ZERO);
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].poly = poly_substitute(facts->scratch, rows->items[i].poly, poly_top(self),
                                              poly_constant(facts->scratch, value));
    return true;
}

// Leaves the values in the facts as well.
static bool make_up_launch(Sampler *s)
{
    const IrValues *operands = &s->ranges->shape->operands;
    Rows rows = s->hazard->rows;
    rows.items = arena_copy(&s->ranges->scratch, rows.items, rows.count * sizeof(Row));
    size_t start = (size_t)below(s, (int64_t)operands->count);
    size_t step = below(s, 2) ? 1 : operands->count - 1;
    for (size_t i = 0; i < operands->count; i++) {
        size_t position = (start + i * step) % operands->count;
        if (is_open(operands->items[position]) && !fix_operand(s, position, &rows))
            return false;
    }
    return true;
}

// ---- The host's test ---------------------------------------------------------------------------

static bool evaluate(const Sampler *s, Poly poly, Wide *sum)
{
    *sum = 0;
    for (uint32_t i = 0; i < poly.count; i++) {
        Wide product = poly.terms[i].coefficient;
        POLY_FOR_EACH_ATOM (id, ((Poly){&poly.terms[i], 1, false})) {
            const Atom *atom = facts_atom(&s->ranges->facts, id);
            Wide factor;
            if (atom->value) {
                TrialValue value = trial_host_value(s->search->trial, atom->value);
                if (!value.is_known)
                    return false;
                factor = wide_of_scalar(atom->value->type, value.value);
            } else if (evaluate(s, atom->exponent, &factor) && factor >= 0 && factor < 63) {
                factor = (Wide)1 << (int)factor;
            } else {
                return false;
            }
            product *= factor;
        }
        *sum += product;
    }
    return true;
}

static bool meets(const Sampler *s, const Hazard *hazard)
{
    threads_begin(s->search);
    for (size_t i = 0; i < hazard->rows.count; i++) {
        const Row *row = &hazard->rows.items[i];
        Wide value;
        if (!evaluate(s, row->poly, &value))
            return false;
        Wide modulus = poly_offset(row->other); // zero for the other kinds
        if (modulus != 0                ? value % modulus != 0
            : row->kind == ROW_NOT_ZERO ? value == 0
                                        : value < 0)
            return false;
    }
    return true;
}

static bool meets_any(const Sampler *s, const Hazards *hazards)
{
    for (size_t i = 0; i < hazards->count; i++) {
        if (meets(s, &hazards->items[i]))
            return true;
    }
    return false;
}

// ---- Trying ------------------------------------------------------------------------------------

static void note_guesses(const Sampler *s, Witness *witness)
{
    const IrValues *operands = &s->ranges->shape->operands;
    for (size_t i = 0; i < operands->count; i++) {
        bool matters = i < LAUNCH_ARGUMENTS ? s->hazard->rows.count == 0
                                            : survey_is_size(s->search->survey, operands->items[i]);
        if (is_open(operands->items[i]) && matters)
            vec_push(&s->ranges->arena, &witness->guesses,
                     (Guess){operands->items[i], s->search->operands[i].value});
    }
}

// Only the hazard's own accesses count. The proof may not have told whether the two threads share
// a block, and a race is one either way.
static SearchResult hunt(ThreadSearch *search, const Hazard *hazard)
{
    const Access *const *accesses = hazard->rivals.accesses;
    Map pair = threads_pair(search, accesses[0]->inst, accesses[1]->inst);
    ThreadSearch own = *search;
    own.doubted = &pair;
    own.overran = own.overran_shared = false;
    SearchResult result = threads_hunt(&own, &hazard->rivals, 1);
    search->witness = own.witness;
    search->overran = own.overran;
    search->overran_shared = own.overran_shared;
    if (result == SEARCH_CERTAIN || search->array->array->space != SPACE_BUFFER ||
        hazard->kind == HAZARD_USUAL)
        return result;
    own.rivalry = own.rivalry == RIVAL_BLOCKS ? RIVAL_THREADS : RIVAL_BLOCKS;
    Rivals rivals = {own.rivalry, {accesses[0], accesses[1]}, .survey = search->survey};
    SearchResult other = threads_hunt(&own, &rivals, 1);
    return other > result ? other : result;
}

static bool needs_huge_values(const Sampler *s)
{
    Facts *facts = &independence_question(s->ranges)->facts;
    FactsMark mark = facts_mark(facts);
    const IrValues *operands = &s->ranges->shape->operands;
    for (size_t i = 0; i < operands->count; i++) {
        if (!is_open(operands->items[i]) || operands->items[i]->type == SCALAR_BOOL)
            continue;
        for (int sign = -1; sign <= 1; sign += 2) {
            Poly signed_value = poly_scale(facts->scratch, operand_poly(s->ranges, i), sign);
            facts_suppose(facts, poly_shift(facts->scratch, signed_value, LARGEST_EXAMPLE),
                          IS_NOT_NEGATIVE);
        }
    }
    bool needs = !case_suppose(facts, s->hazard->rows);
    facts_undo(facts, mark);
    return needs;
}

bool hazard_is_among(Ranges *ranges, const Hazard *hazard, const Hazards *others)
{
    Facts *facts = &independence_question(ranges)->facts;
    FactsMark mark = facts_mark(facts);
    bool is_among = !case_suppose(facts, hazard->rows);
    for (size_t i = 0; i < others->count && !is_among; i++) {
        Rows rows = others->items[i].rows;
        is_among = true;
        for (size_t k = 0; k < rows.count && is_among; k++)
            is_among =
                rows_hold(hazard->rows, &rows.items[k]) ||
                (rows.items[k].kind == ROW_NOT_NEGATIVE && facts_prove(facts, rows.items[k].poly));
    }
    facts_undo(facts, mark);
    return is_among;
}

static bool is_repeated(Sampler *s)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < s->ranges->shape->operands.count; i++)
        digest = trial_digest(digest, s->search->operands[i].value.u);
    for (size_t i = 0; i < s->tried_count; i++) {
        if (s->tried[i] == digest)
            return true;
    }
    s->tried[s->tried_count++] = digest;
    return false;
}

// A launch that leaves an array faults in any case. If that is a buffer, the example may merely
// have made it too short, and speaks neither way.
HazardExamples hazard_try(ThreadSearch *search, const Hazard *hazard, const Hazards *borne_out)
{
    Sampler s = {search, search->trial->ranges, hazard,
                 .threads = count_threads(search->trial->ranges->shape)};
    size_t racy = 0, covered = 0;
    bool is_doubtful = false;
    Witness first = {0};
    for (size_t attempt = 0; attempt < ATTEMPTS && racy < ENOUGH_EXAMPLES && !is_doubtful;
         attempt++) {
        FactsMark mark = facts_mark(&independence_question(s.ranges)->facts);
        s.style = attempt < 2    ? STYLE_LEAST
                  : attempt < 5  ? STYLE_LARGE
                  : attempt < 17 ? STYLE_FITTED
                                 : STYLE_ANY;
        bool is_example = make_up_launch(&s) && meets(&s, hazard);
        if (is_example && is_repeated(&s)) {
            covered += racy > 0;
        } else if (is_example && hazard->kind != HAZARD_USUAL && meets_any(&s, borne_out)) {
            covered++;
        } else if (is_example) {
            SearchResult result = hunt(search, hazard);
            if (result == SEARCH_CERTAIN && !first.accesses[0]) {
                first = search->witness;
                note_guesses(&s, &first);
            }
            racy += result == SEARCH_CERTAIN || search->overran_shared;
            is_doubtful = result != SEARCH_CERTAIN && !search->overran;
        }
        facts_undo(&s.ranges->facts, mark);
    }
    search->witness = first;
    if (racy + covered < FEWEST_EXAMPLES)
        is_doubtful |= hazard->kind != HAZARD_FAILURE && !needs_huge_values(&s);
    return is_doubtful ? EXAMPLES_DOUBT : first.accesses[0] ? EXAMPLES_RACE : EXAMPLES_NONE;
}

void hazard_guess_launch(ThreadSearch *search)
{
    const IrValues *operands = &search->trial->ranges->shape->operands;
    for (size_t i = 0; i < operands->count; i++) {
        const IrValue *operand = operands->items[i];
        int64_t guess = i < LAUNCH_ARGUMENTS                      ? 1 + (i == LAUNCH_BLOCK)
                        : operand->type == SCALAR_BOOL            ? 1
                        : survey_is_size(search->survey, operand) ? ORDINARY_SIZE
                                                                  : ORDINARY_ARGUMENT;
        if (is_open(operand))
            search->operands[i] = trial_known(guess);
    }
}
