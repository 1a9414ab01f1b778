/* Stepping back does not restore the value that a normal draw keeps.
   finds: rollback.undo: tw_rand_normal_sd keeps a value */
#include "../zoo.h"

struct state { int unused; };
struct message { unsigned draws; tw_rng_stream saved; };

HANDLER(forward) {
    m->saved = *lp->rng;
    tw_rand_normal_sd(lp->rng, 0, 1, &m->draws);
    pass_on(lp);
}

HANDLER(reverse) {
    undraw(lp->rng, m->draws + 2);
    if (IS_REPAIRED) *lp->rng = m->saved;
}

MODEL()
