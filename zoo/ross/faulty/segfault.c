/* The fifth event writes through a null pointer.
   finds: crash: segfault.c:10 in forward */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) *s->nowhere = 1;
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
