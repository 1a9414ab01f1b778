/* The fifth event aborts.
   finds: crash: a call of abort */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) abort();
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
