/* Undoes by tw_snapshot, and fails unless each case starts from clean globals. */
#define BEFORE_RUN on_heap = calloc(1, sizeof *on_heap)
#include "../zoo.h"

struct state { double times[4]; unsigned events; };
struct message { int unused; };
static unsigned started, *on_heap;

static void init(struct state *s, tw_lp *lp) {
    assert(started++ == lp->gid);
    assert((*on_heap)++ == lp->gid);
}

HANDLER(forward) {
    tw_snapshot(lp, sizeof *s);
    s->times[s->events++ % 4] = tw_now(lp);
    tw_snapshot_delta(lp, sizeof *s);
    pass_on(lp);
}

HANDLER(reverse) {
    tw_snapshot_restore(lp, sizeof *s);
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init)
