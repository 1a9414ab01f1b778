/* A draw on the second stream is not reversed.
   finds: rollback.undo: stream 1: 1 draw too few undone */
#define STREAMS 2
#include "../zoo.h"

struct state { int unused; };
struct message { int unused; };

HANDLER(forward) {
    tw_rand_unif(&lp->rng[1]);
    pass_on(lp);
}

HANDLER(reverse) {
    undraw(&lp->rng[1], IS_REPAIRED);
    undraw(lp->rng, 2);
}

MODEL()
