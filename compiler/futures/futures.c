#include "futures/futures.h"

#include "futures/deferral.h"

enum {
    MAX_EXPOSURES = 4 // so many levels of helpers and branches
};

void pass_defer_totals(IrModule *module)
{
    bool is_done = false;
    for (int exposures = 0; !is_done; exposures++) {
        Deferral d = {module, .arena = arena_scratch(module->arena)};
        deferral_survey(&d);
        is_done = !deferral_find_totals(&d);
        if (!is_done) {
            deferral_spread(&d);
            is_done = exposures == MAX_EXPOSURES || !deferral_expose(&d);
            if (is_done)
                deferral_rewrite(&d);
        }
        arena_destroy(&d.arena);
    }
}
