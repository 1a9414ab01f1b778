/* A counter in an array behind a pointer is not decremented.
   finds: rollback.redo: visits[2] */
#include "../zoo.h"

struct state { int *visits; };
struct message { int unused; };

static void init(struct state *s, tw_lp *lp) { s->visits = calloc(4, sizeof *s->visits); }

HANDLER(forward) {
    s->visits[2]++;
    pass_on(lp);
}

HANDLER(reverse) {
    s->visits[2] -= IS_REPAIRED;
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init)
