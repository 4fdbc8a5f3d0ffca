// Records which launches of a `gpu fn` are proved free of races, for a host that launches its
// module and so has no test from size_checks.c.
#include "prove/checks.h"

// A formula's factors are the scalar parameters, then the grid and the block.
static bool find_factor(const LaunchShape *shape, const IrValue *value, uint32_t *factor)
{
    *factor = 0;
    for (size_t i = 0; i < shape->operands.count; i++) {
        const IrValue *operand =
            shape->operands.items[(LAUNCH_ARGUMENTS + i) % shape->operands.count];
        if (operand == value)
            return true;
        *factor += !operand->array;
    }
    return false;
}

static bool write_sum(Arena *arena, const Facts *facts, const LaunchShape *shape, Poly poly,
                      IrSum *sum)
{
    for (uint32_t i = 0; i < poly.count; i++) {
        gpuc_formula term = {.known = true, .scale = poly.terms[i].coefficient};
        POLY_FOR_EACH_ATOM (id, ((Poly){&poly.terms[i], 1, false})) {
            if (!find_factor(shape, facts_atom(facts, id)->value,
                             &term.factors[term.factor_count++]))
                return false;
        }
        vec_push(arena, sum, term);
    }
    return true;
}

// A row that cannot be written is left out, which only widens its hazard.
void guarantees_add(IrModule *module, const Facts *facts, IrKernel *kernel,
                    const LaunchShape *shape, const Verdicts *verdicts)
{
    Arena *arena = module->arena;
    IrGuarantee guarantee = {0};
    for (size_t i = 0; i < shape->operands.count; i++) {
        IrValue *operand = shape->operands.items[i];
        if (!operand->array)
            vec_push(arena, &guarantee.constants, operand->is_constant ? operand : NULL);
    }
    for (size_t v = 0; v < verdicts->count; v++) {
        const Hazards *hazards = &verdicts->items[v].hazards;
        for (size_t h = 0; h < hazards->count; h++) {
            Rows rows = hazards->items[h].rows;
            IrSums sums = {0};
            for (size_t i = 0; i < rows.count; i++) {
                IrSum sum = {0};
                if (rows.items[i].kind == ROW_NOT_NEGATIVE &&
                    write_sum(arena, facts, shape, rows.items[i].poly, &sum))
                    vec_push(arena, &sums, sum);
            }
            vec_push(arena, &guarantee.unless, sums);
        }
    }
    vec_push(arena, &kernel->race_free, guarantee);
}
