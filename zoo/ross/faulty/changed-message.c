/* The forward handler changes its message, which only the event that it sends shows.
   finds: rollback.redo: sent[0].hops */
#include "../zoo.h"

struct state { int unused; };
struct message { int hops; };

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->hops = ++m->hops;
}

HANDLER(reverse) {
    m->hops -= IS_REPAIRED;
    undraw(lp->rng, 2);
}

MODEL()
