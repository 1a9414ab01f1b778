/* Writes one item past a buffer, which only --sanitize sees. */
#include "zoo.h"

struct state { int *items; };
struct message { int unused; };

static void init(struct state *s, tw_lp *lp) { s->items = calloc(4, sizeof *s->items); }

HANDLER(forward) {
    s->items[4 - IS_REPAIRED]++;
    pass_on(lp);
}

HANDLER(reverse) {
    s->items[4 - IS_REPAIRED]--;
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init)
