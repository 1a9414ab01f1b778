/* An entry is left in a table on the heap, which shows once its event is cancelled or delayed.
   finds: rollback: senders.heard */
#include "../zoo.h"

struct senders { char heard[64]; };
struct state { struct senders *senders; };
struct message { int from, is_known; };

static void init(struct state *s, tw_lp *lp) { s->senders = calloc(1, sizeof *s->senders); }

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->from = tw_rand_integer(lp->rng, 0, 31) * 2 + !(m->from % 2);
    next->is_known = s->senders->heard[m->from ^ 1];
    bf->c0 = s->senders->heard[m->from];
    s->senders->heard[m->from] = 1;
}

HANDLER(reverse) {
    if (IS_REPAIRED) s->senders->heard[m->from] = bf->c0;
    undraw(lp->rng, 3);
}

MODEL(.init = (init_f)init)
