/* As one-deep.c, with all of the state behind a pointer.
   finds: rollback.redo: account->total */
#include "../zoo.h"

struct account { long total, previous; };
struct state { struct account *account; };
struct message { long saved; };

static void init(struct state *s, tw_lp *lp) { s->account = calloc(1, sizeof *s->account); }

HANDLER(forward) {
    *(IS_REPAIRED ? &m->saved : &s->account->previous) = s->account->total;
    s->account->total += 3;
    pass_on(lp);
}

HANDLER(reverse) {
    s->account->total = IS_REPAIRED ? m->saved : s->account->previous;
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init)
