/* A counter is not decremented.
   finds: rollback.undo: served: 1, was 0 */
#include "../zoo.h"

struct state { char name; int served; };
struct message { int unused; };

HANDLER(forward) {
    s->served++;
    pass_on(lp);
}

HANDLER(reverse) {
    s->served -= IS_REPAIRED;
    undraw(lp->rng, 2);
}

MODEL()
