/* As rare-branch.c, for one number in the middle of a billion.
   finds: rollback.undo: lost: 1, was 0 */
#include "../zoo.h"

struct state { int lost; };
struct message { int unused; };

HANDLER(forward) {
    if (tw_rand_integer(lp->rng, 1, 1000000000) == 271828182) bf->c0 = 1;
    s->lost += bf->c0;
    pass_on(lp);
}

HANDLER(reverse) {
    s->lost -= IS_REPAIRED && bf->c0;
    undraw(lp->rng, 3);
}

MODEL()
