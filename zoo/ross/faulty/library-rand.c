/* A handler draws from rand(), which cannot step back.
   finds: rollback.redo: state of rand() */
#include "../zoo.h"

struct state { int unused; };
struct message { int size; };

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->size = IS_REPAIRED ? tw_rand_integer(lp->rng, 0, 999) : rand() % 1000;
}

HANDLER(reverse) { undraw(lp->rng, 2 + IS_REPAIRED); }

MODEL()
