/* An item of an array is overwritten and not restored. Nothing reads it.
   finds: rollback.undo: heard[ */
#include "../zoo.h"

struct state { int events; double heard[8]; };
struct message { int from; double saved; };

HANDLER(forward) {
    s->events++;
    m->saved = s->heard[m->from];
    s->heard[m->from] = tw_now(lp);
    ((struct message *)pass_on(lp))->from = lp->gid;
}

HANDLER(reverse) {
    s->events--;
    if (IS_REPAIRED) s->heard[m->from] = m->saved;
    undraw(lp->rng, 2);
}

MODEL()
