#include "prove/stretches.h"

#include "analysis/loops.h"

// The kernel's body, or a region of a branch or loop that holds a barrier. Only the barriers that
// every way passes are counted.
typedef struct {
    const IrInst *owner;
    const BarrierStretch *before; // the one that leads to the owner
    const IrInst *loop;           // the innermost that it is part of
    uint32_t depth;
    uint32_t barriers;
    bool every_trip_waits; // if the owner is a loop
} Level;

struct BarrierStretch {
    const Level *level;
    const BarrierStretch *next;
    uint32_t position;
    uint32_t barriers_before; // in its level
};

typedef struct {
    Arena *arena;
    Map holders; // barriers, and the instructions around them
    Map stretches;
} Cutter;

// ---- Cutting -----------------------------------------------------------------------------------

static void find_holders(Cutter *c, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        for (IrInst *holder = inst->op == IR_BARRIER ? inst : NULL; holder;
             holder = holder->parent->owner) {
            void **slot = map_slot(c->arena, &c->holders, (const void *)&holder, sizeof holder);
            if (*slot)
                break;
            *slot = holder;
        }
    }
}

static void place(Cutter *c, const IrInst *inst, BarrierStretch *stretch)
{
    if (ir_is_access(inst->op))
        *map_slot(c->arena, &c->stretches, (const void *)&inst, sizeof inst) = stretch;
    for (size_t i = 0; i < inst->region_count; i++) {
        for (const IrInst *inner = inst->regions[i]->first; inner; inner = inner->next)
            place(c, inner, stretch);
    }
}

static void cut_region(Cutter *c, const IrRegion *region, Level *level);

// Gives whether every way through the instruction passes a barrier.
static bool cut_holder(Cutter *c, const IrInst *holder, const BarrierStretch *before)
{
    if (holder->op == IR_BARRIER)
        return true;
    const Level *outer = before->level;
    Level *levels = arena_array(c->arena, Level, holder->region_count);
    for (size_t i = 0; i < holder->region_count; i++) {
        levels[i] = (Level){holder, before, holder->op == IR_LOOP ? holder : outer->loop,
                            .depth = outer->depth + 1};
        cut_region(c, holder->regions[i], &levels[i]);
    }
    if (holder->op == IR_IF)
        return levels[IR_THEN].barriers > 0 && levels[IR_ELSE].barriers > 0;

    bool waits = levels[IR_HEADER].barriers + levels[IR_BODY].barriers > 0;
    levels[IR_HEADER].every_trip_waits = levels[IR_BODY].every_trip_waits = waits;
    TripCount trips = loop_trip_count(holder);
    return levels[IR_HEADER].barriers > 0 || (waits && trips.is_exact && trips.most > 0);
}

static void cut_region(Cutter *c, const IrRegion *region, Level *level)
{
    BarrierStretch *stretch = arena_new(c->arena, BarrierStretch);
    stretch->level = level;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (!map_get(&c->holders, (const void *)&inst, sizeof inst)) {
            place(c, inst, stretch);
            continue;
        }
        level->barriers += cut_holder(c, inst, stretch);
        BarrierStretch *next = arena_new(c->arena, BarrierStretch);
        *next = (BarrierStretch){level, NULL, stretch->position + 1, level->barriers};
        stretch->next = next;
        stretch = next;
    }
}

Map stretches_find(Arena *arena, const IrRegion *body)
{
    Cutter c = {.arena = arena};
    find_holders(&c, body);
    cut_region(&c, body, arena_new(arena, Level));
    return c.stretches;
}

// ---- Meeting -----------------------------------------------------------------------------------

// An access as a level around it sees it.
typedef struct {
    const Level *inner; // the region just inside that holds it; null if it is in this one
    const BarrierStretch *entry;
    const BarrierStretch *exit;
    bool open_before; // it can be reached from `entry` without a barrier
    bool open_after;  // and `exit` from it
} Spot;

static Spot step_out(Spot spot)
{
    const Level *level = spot.entry->level;
    return (Spot){level, level->before, level->before->next,
                  spot.open_before && spot.entry->barriers_before == 0,
                  spot.open_after && spot.exit->barriers_before == level->barriers};
}

static bool leads_to(Spot from, Spot to)
{
    return from.open_after && to.open_before && from.exit->position <= to.entry->position &&
           from.exit->barriers_before == to.entry->barriers_before;
}

static void meet_in_one_trip(Arena *arena, Meetings *meetings, Spot a, Spot b)
{
    if (!a.inner || !b.inner || a.inner->owner != b.inner->owner) {
        if (leads_to(a, b) || leads_to(b, a))
            vec_push(arena, meetings, (Meeting){.in_step = a.entry->level->loop});
    } else if (a.inner->owner->op == IR_LOOP) {
        bool a_is_header = a.inner < b.inner;
        if (a_is_header ? a.open_after && b.open_before : b.open_after && a.open_before)
            vec_push(arena, meetings, (Meeting){.in_step = a.inner->owner});
    }
}

static void meet_across_trips(Arena *arena, Meetings *meetings, Spot a, Spot b)
{
    if (!a.inner || !b.inner || a.inner->owner != b.inner->owner || a.inner->owner->op != IR_LOOP)
        return;
    Meeting meeting = {a.entry->level->loop, a.inner->owner, a.inner->every_trip_waits, false};
    if (a.open_after && b.open_before)
        vec_push(arena, meetings, meeting);
    meeting.second_is_earlier = true;
    if (b.open_after && a.open_before)
        vec_push(arena, meetings, meeting);
}

Meetings stretches_meet(Arena *arena, const BarrierStretch *first, const BarrierStretch *second)
{
    Spot a = {NULL, first, first, true, true}, b = {NULL, second, second, true, true};
    while (a.entry->level != b.entry->level) {
        if (a.entry->level->depth > b.entry->level->depth)
            a = step_out(a);
        else
            b = step_out(b);
    }
    Meetings meetings = {0};
    meet_in_one_trip(arena, &meetings, a, b);
    meet_across_trips(arena, &meetings, a, b);
    while (a.entry->level->owner) {
        a = step_out(a);
        b = step_out(b);
        meet_across_trips(arena, &meetings, a, b);
    }
    return meetings;
}
