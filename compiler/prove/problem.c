// Whether two accesses collide, as a system with two copies of each varying atom, one for each
// iteration: both accesses run, their indices are inside the array and agree, and the iterations
// differ.
#include "prove/collision.h"

enum {
    MAX_GUARDS = 48, // of one access, innermost first
    MAX_CHOICES = 6, // split on at once
    // Larger ends of an interval come from a type, and would only multiply the rows.
    LARGEST_BOUND = 1 << 24,
};

// ---- Stating the problem -----------------------------------------------------------------------

Poly problem_in_iteration(const Problem *p, Poly poly, AtomId which)
{
    return which & ATOM_SECOND ? poly_second(p->arena, poly) : poly;
}

Poly problem_across(const Problem *p, Poly first, Poly second)
{
    return poly_subtract(p->arena, first, poly_second(p->arena, second));
}

static bool has_atom(const Problem *p, AtomId id)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        if (p->atoms[i] == id)
            return true;
    }
    return false;
}

static void include_fact(Problem *p, Poly poly, Relation relation)
{
    problem_mention(p, poly);
    system_add(&p->system, poly, relation);
}

void problem_include_facts(Problem *p, const Fact *fact, const Fact *end, AtomId which)
{
    for (size_t count = 0; fact && fact != end && count < MAX_GUARDS; fact = fact->older, count++)
        include_fact(p, problem_in_iteration(p, fact->poly, which), fact->relation);
}

static void include_range(Problem *p, AtomId id, Wide largest)
{
    Interval range = facts_atom(p->facts, id)->range;
    Poly self = poly_atom(p->arena, id);
    if (range.low >= -largest && range.low <= largest)
        system_add(&p->system, poly_shift(p->arena, self, (int64_t)-range.low), IS_NOT_NEGATIVE);
    if (range.high >= -largest && range.high <= largest)
        system_add(&p->system,
                   poly_subtract(p->arena, poly_constant(p->arena, (int64_t)range.high), self),
                   IS_NOT_NEGATIVE);
}

static void include_atom(Problem *p, AtomId id)
{
    p->atoms[p->atom_count++] = id;
    const Atom *atom = facts_atom(p->facts, id);
    include_range(p, id, LARGEST_BOUND);
    problem_include_facts(p, atom->definition, NULL, id);
    for (const Fact *fact = atom->consequences; fact; fact = fact->older)
        problem_mention(p, problem_in_iteration(p, fact->poly, id));
    for (const Fact *fact = atom->premises; fact; fact = fact->older)
        problem_mention(p, problem_in_iteration(p, fact->poly, id));
}

// What is known of the atoms that do not vary is in the facts already.
void problem_mention(Problem *p, Poly poly)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        if (atom_varies(id) && p->atom_count < MAX_ATOMS && !has_atom(p, id))
            include_atom(p, id);
    }
}

// An access whose check fails does not happen. Saying so of an index with run-time strides would
// multiply the cases, only to tell one fault from another.
static void include_index(Problem *p, Poly index, Poly size)
{
    problem_mention(p, index);
    if (!poly_is_linear(index) ||
        (poly_varies(index) && !poly_is_linear(facts_atom(p->facts, poly_top(index))->unwrapped)))
        return;
    system_add(&p->system, index, IS_NOT_NEGATIVE);
    include_fact(p, poly_complement(p->arena, poly_subtract(p->arena, index, size)),
                 IS_NOT_NEGATIVE);
}

static void add_variable(Problem *p, Poly variable)
{
    p->variables[p->axes++] = variable;
    problem_mention(p, variable);
    problem_mention(p, poly_second(p->arena, variable));
}

static bool mentions(const Problem *p, Poly position)
{
    return has_atom(p, poly_top(position)) || has_atom(p, poly_top(position) | ATOM_SECOND);
}

// Where the accesses know nothing but a `global_idx` that is an atom, the system is far simpler
// without the two indices that make it up. An axis with one thread or one block has no variable.
static void include_thread_axis(Problem *p, size_t axis, bool names_threads)
{
    const Ranges *r = p->ranges;
    Poly thread = r->threads[THREAD_THREAD_IDX][axis], block = r->threads[THREAD_BLOCK_IDX][axis];
    Poly global = r->threads[THREAD_GLOBAL_IDX][axis], size = r->threads[THREAD_BLOCK_DIM][axis];
    bool in_one_block = p->rivals->rivalry == RIVAL_THREADS;
    bool is_used = block.count > 0 && !poly_is_constant(size) && mentions(p, global);
    if (is_used && !names_threads && !mentions(p, thread) && !mentions(p, block)) {
        p->global_axes |= 1U << axis;
        p->block_sizes[p->axes] = size;
        add_variable(p, global);
        for (int sign = -1; sign <= 1 && in_one_block; sign += 2) {
            Poly gap = poly_combine(p->arena, problem_across(p, global, global), sign, size, -1);
            system_add(&p->system, poly_complement(p->arena, gap), IS_NOT_NEGATIVE);
        }
        return;
    }
    if ((in_one_block ? thread : block).count > 0)
        add_variable(p, in_one_block ? thread : block);
    Poly sum = poly_add(p->arena, poly_multiply(p->arena, block, size), thread);
    for (AtomId which = 0; which < 2 && is_used; which++)
        include_fact(p, problem_in_iteration(p, poly_subtract(p->arena, sum, global), which),
                     IS_ZERO);
}

static void include_later_trip(Problem *p)
{
    const Meeting *meeting = &p->rivals->meeting;
    const Frame *frame = p->rivals->accesses[0]->frame;
    while (frame->owner != meeting->wraps)
        frame = frame->outer;
    Poly trips = facts_poly(p->facts, frame->trips);
    include_fact(p, poly_complement(p->arena, problem_across(p, trips, trips)),
                 meeting->is_next_trip ? IS_ZERO : IS_NOT_NEGATIVE);
    if (meeting->is_next_trip)
        problem_include_facts(p, p->rivals->advance, NULL, 0);
}

void problem_state(Problem *p, Ranges *ranges, const Rivals *rivals, bool names_threads)
{
    *p = (Problem){ranges, &ranges->facts, &ranges->scratch, rivals,
                   .system = {.facts = &ranges->facts}};
    for (size_t axis = 0; !rivals->survey && axis < ranges->frame->sweep_count; axis++)
        p->variables[p->axes++] = facts_poly(p->facts, ranges->frame->sweeps[axis].atom);
    for (AtomId which = 0; which < 2; which++) {
        for (size_t axis = 0; axis < p->axes; axis++)
            problem_mention(p, problem_in_iteration(p, p->variables[axis], which));
    }
    for (AtomId which = 0; which < 2; which++) {
        const Access *access = rivals->accesses[which];
        for (size_t axis = 0; axis < access->axes; axis++)
            include_index(p, problem_in_iteration(p, access->indices[axis], which),
                          problem_in_iteration(p, access->sizes[axis], which));
    }
    p->index_atom_count = p->atom_count;
    for (AtomId which = 0; which < 2; which++)
        problem_include_facts(p, rivals->accesses[which]->path, ranges->kernel_path, which);
    if (rivals->meeting.wraps)
        include_later_trip(p);
    for (size_t axis = 0; rivals->survey && axis < MAX_FORALL_AXES; axis++)
        include_thread_axis(p, axis, names_threads);
}

void problem_include_wrapping(Problem *p, AtomId id)
{
    const Atom *atom = facts_atom(p->facts, id);
    if (atom->wrap_bits == 0 || atom->wrap_bits > 32 || !poly_is_linear(atom->unwrapped))
        return;
    include_range(p, id, UINT32_MAX);
    Atom *turns = facts_new_atom(p->facts, (Interval){-WIDE_INFINITY, WIDE_INFINITY}, true);
    Poly turned = poly_combine(p->arena, poly_atom(p->arena, id), 1,
                               poly_atom(p->arena, turns->id | (id & ATOM_SECOND)),
                               (int64_t)1 << atom->wrap_bits);
    system_add(&p->system,
               poly_subtract(p->arena, turned, problem_in_iteration(p, atom->unwrapped, id)),
               IS_ZERO);
}

bool problem_did_not_wrap(const Problem *p, AtomId id)
{
    const Atom *atom = facts_atom(p->facts, id);
    for (size_t i = 0; i < p->unwrapped_count; i++) {
        if (p->unwrapped[i] == id)
            return true;
    }
    if (!atom_varies(id))
        return facts_prove_within(p->facts, atom->unwrapped, atom->range);
    Poly excess = poly_subtract(p->arena, facts_poly(p->facts, atom), atom->unwrapped);
    return rows_hold(p->system.rows, &(Row){ROW_ZERO, .poly = problem_in_iteration(p, excess, id)});
}

void problem_assume(Problem *p, Poly poly, Relation relation)
{
    size_t known = p->atom_count;
    include_fact(p, poly, relation);
    for (size_t i = known; i < p->atom_count; i++)
        problem_include_wrapping(p, p->atoms[i]);
}

static void add_implication(System *system, Poly premise, Poly conclusion)
{
    system_add_row(system, (Row){ROW_IMPLIES, .poly = premise, .other = conclusion});
}

// A bitwise atom, in the terms of the iteration that it belongs to.
typedef struct {
    Poly result;
    Poly operand;
} Bitwise;

// Flipping the same bits is one to one, and its own inverse.
static void relate_flips(const Problem *p, System *system, Bitwise a, Bitwise b)
{
    Poly of_a[] = {a.result, a.operand};
    Poly of_b[] = {b.result, b.operand};
    for (size_t k = 0; k < 4; k++)
        add_implication(system, poly_subtract(p->arena, of_a[k / 2], of_b[k % 2]),
                        poly_subtract(p->arena, of_a[1 - k / 2], of_b[1 - k % 2]));
}

// For two ANDs: a number whose masked bits have been cleared shows none of them, and one in which
// they have been set shows them all.
static void relate_ands(const Problem *p, System *system, Bitwise a, Bitwise b, Poly mask)
{
    Poly cleared = poly_subtract(p->arena, a.operand, a.result);
    Poly beyond = poly_subtract(p->arena, b.operand, cleared);
    add_implication(system, beyond, b.result);
    add_implication(system, poly_subtract(p->arena, beyond, mask),
                    poly_subtract(p->arena, b.result, mask));
}

// What holds between two bitwise atoms with one mask, whatever its value. Constant masks are left
// to the divisions that stand for them.
static void relate_bitwise(const Problem *p, System *system, AtomId first, AtomId second)
{
    const Atom *x = facts_atom(p->facts, first), *y = facts_atom(p->facts, second);
    Poly mask = x->mask;
    Bitwise a = {poly_atom(p->arena, first), problem_in_iteration(p, x->operand, first)};
    Bitwise b = {poly_atom(p->arena, second), problem_in_iteration(p, y->operand, second)};
    if (x->op == IR_XOR && y->op == IR_XOR && !(first & ATOM_SECOND) && (second & ATOM_SECOND))
        relate_flips(p, system, a, b);
    if (x->op != IR_AND || poly_is_constant(mask))
        return;
    if (y->op == IR_AND && (first & ATOM_SECOND) != (second & ATOM_SECOND)) {
        relate_ands(p, system, a, b, mask);
    } else if (y->op != IR_AND && poly_equal(a.operand, b.operand)) {
        Poly sum = poly_add(p->arena, a.operand, mask);
        Poly same = poly_combine(p->arena, sum, 1, a.result, y->op == IR_OR ? -1 : -2);
        system_add(system, poly_subtract(p->arena, b.result, same), IS_ZERO);
    }
}

static void add_bitwise(const Problem *p, System *system)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        const Atom *a = facts_atom(p->facts, p->atoms[i]);
        if (!a->is_bitwise || !lockstep_agree(p, a->mask))
            continue;
        for (size_t j = 0; j < p->atom_count; j++) {
            const Atom *b = facts_atom(p->facts, p->atoms[j]);
            if (b->is_bitwise && poly_equal(a->mask, b->mask))
                relate_bitwise(p, system, p->atoms[i], p->atoms[j]);
        }
    }
}

static Poly flat_index(const Problem *p, const Access *access)
{
    Poly index = {0};
    for (size_t axis = 0; axis < access->axes; axis++)
        index = poly_add(p->arena, poly_multiply(p->arena, index, access->sizes[axis]),
                         access->indices[axis]);
    return index;
}

bool accesses_share_a_shape(const Access *a, const Access *b)
{
    bool same = a->axes == b->axes;
    for (size_t axis = 1; same && axis < a->axes; axis++)
        same = poly_equal(a->sizes[axis], b->sizes[axis]) && !poly_varies(a->sizes[axis]);
    return same;
}

// The newest atoms go first, since they may be made from older ones.
static void unwrap_shared(const Problem *p, System *system)
{
    for (size_t i = 0; i < p->unwrapped_count; i++)
        system_substitute(system, p->unwrapped[i],
                          facts_atom(p->facts, p->unwrapped[i])->unwrapped);
}

Polys problem_index_gaps(const Problem *p)
{
    if (p->digit_gaps.count > 0)
        return p->digit_gaps;
    const Access *a = p->rivals->accesses[0];
    const Access *b = p->rivals->accesses[1];
    bool by_axis = accesses_share_a_shape(a, b);
    Polys gaps = {0};
    if (!by_axis)
        vec_push(p->arena, &gaps, problem_across(p, flat_index(p, a), flat_index(p, b)));
    for (size_t axis = 0; by_axis && axis < a->axes; axis++)
        vec_push(p->arena, &gaps, problem_across(p, a->indices[axis], b->indices[axis]));
    return gaps;
}

System problem_with_one_element(const Problem *p)
{
    Polys gaps = problem_index_gaps(p);
    System system = system_copy(&p->system);
    for (size_t i = 0; i < gaps.count; i++)
        system_add(&system, gaps.items[i], IS_ZERO);
    add_bitwise(p, &system);
    lockstep_unify(p, &system);
    unwrap_shared(p, &system);
    return system;
}

// ---- Solving it --------------------------------------------------------------------------------

size_t problem_way_count(const Problem *p)
{
    const Rivals *rivals = p->rivals;
    return p->axes * (rivals->accesses[0] == rivals->accesses[1] && !rivals->meeting.wraps ? 1 : 2);
}

System problem_with_way(const Problem *p, const System *system, size_t way)
{
    size_t axis = way % p->axes;
    Poly gap = problem_across(p, p->variables[axis], p->variables[axis]);
    gap = poly_scale(p->arena, gap, way < p->axes ? 1 : -1);
    System apart = system_with(system, poly_complement(p->arena, gap), IS_NOT_NEGATIVE);

    // Threads of blocks that agree on an axis may differ in `global_idx` there, and if the blocks
    // differ, the later thread is beyond the first block.
    bool across_blocks = p->rivals->rivalry == RIVAL_BLOCKS;
    for (size_t earlier = 0; earlier < axis; earlier++) {
        if (!across_blocks || p->block_sizes[earlier].count == 0)
            system_add(&apart, problem_across(p, p->variables[earlier], p->variables[earlier]),
                       IS_ZERO);
    }
    if (across_blocks && p->block_sizes[axis].count > 0) {
        Poly later = problem_in_iteration(p, p->variables[axis], way < p->axes);
        system_add(&apart, poly_subtract(p->arena, later, p->block_sizes[axis]), IS_NOT_NEGATIVE);
    }
    return apart;
}

static bool is_among(const Polys *polys, Poly poly)
{
    for (size_t i = 0; i < polys->count; i++) {
        if (poly_equal(polys->items[i], poly))
            return true;
    }
    return false;
}

// Threads that store the same value do not race, so something that decides it must differ too.
bool problem_may_collide(const Problem *p, Cases *cases)
{
    Polys gaps = {0};
    bool may_agree = lockstep_value_gaps(p, &gaps);
    if (may_agree && gaps.count == 0)
        return false;
    System system = problem_with_one_element(p);
    bool found = false;
    for (size_t way = 0; way < problem_way_count(p) && (cases || !found); way++) {
        System apart = problem_with_way(p, &system, way);
        Poly variable = p->variables[way % p->axes];
        if (!may_agree || is_among(&gaps, problem_across(p, variable, variable))) {
            found |= system_solve(&apart, cases);
            continue;
        }
        for (size_t i = 0; i < gaps.count && (cases || !found); i++) {
            System unequal = system_with(&apart, gaps.items[i], IS_NOT_ZERO);
            found |= system_solve(&unequal, cases);
        }
    }
    return found;
}

bool problem_may_hold(const Problem *p, Cases *cases)
{
    System system = system_copy(&p->system);
    unwrap_shared(p, &system);
    return system_solve(&system, cases);
}

Problem problem_with_choice(const Problem *p, AtomId id, const Choice *choice)
{
    Poly value = problem_in_iteration(p, choice->value, id);
    Problem arm = *p;
    arm.system =
        system_with(&p->system, poly_subtract(p->arena, poly_atom(p->arena, id), value), IS_ZERO);
    problem_mention(&arm, value);
    problem_include_facts(&arm, choice->guards, choice->end, id);
    for (size_t i = p->atom_count; i < arm.atom_count; i++)
        problem_include_wrapping(&arm, arm.atoms[i]);
    arm.choices_made++;
    return arm;
}

// The choices for a loop's result take its atoms to stand for the last trip. They cannot if the
// access is in that loop, as it may be when the result is carried on to a later trip of another.
bool problem_has_choices(const Problem *p, AtomId id)
{
    const Atom *atom = facts_atom(p->facts, id);
    if (atom->choice_count == 0 || p->leaves_out[id & ATOM_SECOND])
        return false;
    const IrInst *loop = ir_defined_by(atom->value, IR_LOOP);
    const Frame *frame = p->rivals->accesses[id & ATOM_SECOND]->frame;
    while (frame && frame->owner != loop)
        frame = frame->outer;
    return !frame;
}

void problem_ask_by_choices(const Problem *p, Question *ask, size_t next, size_t end, Cases *cases)
{
    while (next < end && !problem_has_choices(p, p->atoms[next]))
        next++;
    if (next == end || p->choices_made == MAX_CHOICES) {
        ask(p, cases);
        return;
    }
    if (!ask(p, NULL))
        return;
    const Atom *atom = facts_atom(p->facts, p->atoms[next]);
    for (size_t k = 0; k < atom->choice_count; k++) {
        Problem arm = problem_with_choice(p, p->atoms[next], &atom->choices[k]);
        problem_ask_by_choices(&arm, ask, next + 1, end == p->atom_count ? arm.atom_count : end,
                               cases);
    }
}
