/* A branch that one event in a billion takes is not undone.
   finds: rollback.undo: lost: 1, was 0 */
#include "../zoo.h"

struct state { int lost; };
struct message { int unused; };

HANDLER(forward) {
    bf->c0 = tw_rand_unif(lp->rng) < 1e-9;
    s->lost += bf->c0;
    pass_on(lp);
}

HANDLER(reverse) {
    s->lost -= IS_REPAIRED && bf->c0;
    undraw(lp->rng, 3);
}

MODEL()
