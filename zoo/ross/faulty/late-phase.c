/* Undo is right only one event deep, and only after 20,000 events.
   finds: rollback.undo: events in order */
#include "../zoo.h"

struct state { double latest; };
struct message { double saved; };
static double saved[64];

HANDLER(forward) {
    if (tw_now(lp) < 3500 || IS_REPAIRED) m->saved = s->latest;
    else saved[lp->gid] = s->latest;
    s->latest = tw_now(lp);
    pass_on(lp);
}

HANDLER(reverse) {
    s->latest = tw_now(lp) < 3500 || IS_REPAIRED ? m->saved : saved[lp->gid];
    undraw(lp->rng, 2);
}

MODEL()
