/* A flag among bit fields is restored to a constant.
   finds: rollback.undo: flags.busy: 0, was 1 */
#include "../zoo.h"

struct state { struct { unsigned colour : 3, busy : 1, size : 9; } flags; };
struct message { int unused; };

HANDLER(forward) {
    bf->c0 = s->flags.busy;
    s->flags.busy = 1;
    pass_on(lp);
}

HANDLER(reverse) {
    s->flags.busy = IS_REPAIRED && bf->c0;
    undraw(lp->rng, 2);
}

MODEL()
