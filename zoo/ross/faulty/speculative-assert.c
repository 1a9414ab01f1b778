/* An assertion fails when a withdrawal runs ahead of its deposit.
   finds: crash: call tw_lp_suspend instead */
#include "../zoo.h"

struct state { int stock; };
struct message { int change; };

static void init(struct state *s, tw_lp *lp) {
    ((struct message *)post(lp->gid, 2, lp))->change = -1;
    post((lp->gid + 1) % lps, 1, lp);
}

HANDLER(forward) {
    if (IS_REPAIRED && s->stock + m->change < 0) return tw_lp_suspend(lp, 0, 1);
    s->stock += m->change;
    assert(s->stock >= 0);
    if (!m->change) ((struct message *)post((lp->gid + lps - 1) % lps, 0.5, lp))->change = 1;
}

HANDLER(reverse) { s->stock -= m->change; }

MODEL(.init = (init_f)init)
