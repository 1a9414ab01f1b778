/* A maximum behind a pointer is not restored, and only the final handler reads it.
   finds: rollback.undo: changes what the final handler reports */
#include "../zoo.h"

struct statistics { double latest; };
struct state { struct statistics *statistics; };
struct message { double saved; };

static void init(struct state *s, tw_lp *lp) { s->statistics = calloc(1, sizeof *s->statistics); }
static void finish(struct state *s, tw_lp *lp) { printf("%f\n", s->statistics->latest); }

HANDLER(forward) {
    m->saved = s->statistics->latest;
    s->statistics->latest = ROSS_MAX(m->saved, tw_now(lp));
    pass_on(lp);
}

HANDLER(reverse) {
    if (IS_REPAIRED) s->statistics->latest = m->saved;
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init, .final = (final_f)finish)
