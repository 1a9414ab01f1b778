/* A float sum is undone by subtraction, behind a counter that is not restored.
   finds: rollback.undo: waited: */
#include "../zoo.h"

struct state { int parked; double waited; };
struct message { double wait, saved; };

HANDLER(forward) {
    if ((bf->c0 = m->wait == 0)) s->parked--;
    m->saved = s->waited;
    s->waited += m->wait;
    struct message *next = pass_on(lp);
    next->wait = tw_now(lp) > 20 && bf->c0 ? tw_now(lp) / 7 : 0;
}

HANDLER(reverse) {
    if (bf->c0) s->parked += IS_REPAIRED;
    s->waited = IS_REPAIRED ? m->saved : s->waited - m->wait;
    undraw(lp->rng, 2);
}

MODEL()
