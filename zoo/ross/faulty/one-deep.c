/* The old value is kept in one place for each LP, so only the latest event can be undone.
   finds: rollback.undo: 2 events deep */
#include "../zoo.h"

struct state { double latest; };
struct message { double saved; };
static double saved[64];

HANDLER(forward) {
    *(IS_REPAIRED ? &m->saved : &saved[lp->gid]) = s->latest;
    s->latest = tw_now(lp);
    pass_on(lp);
}

HANDLER(reverse) {
    s->latest = IS_REPAIRED ? m->saved : saved[lp->gid];
    undraw(lp->rng, 2);
}

MODEL()
