/* The fifth event calls tw_error.
   finds: crash: tw_error: too many: 5 */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) tw_error(TW_LOC, "too many: %d", s->events);
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
