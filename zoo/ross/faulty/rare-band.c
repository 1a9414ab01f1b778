/* As rare-branch.c, for a narrow band in the middle of the range.
   finds: rollback.undo: lost: 1, was 0 */
#include "../zoo.h"

struct state { int lost; };
struct message { int unused; };

HANDLER(forward) {
    double draw = tw_rand_unif(lp->rng);
    bf->c0 = draw > 0.37 && draw < 0.370000002;
    s->lost += bf->c0;
    pass_on(lp);
}

HANDLER(reverse) {
    s->lost -= IS_REPAIRED && bf->c0;
    undraw(lp->rng, 3);
}

MODEL()
