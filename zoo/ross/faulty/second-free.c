/* The fifth event frees a block twice.
   finds: crash: a second free of 4 bytes */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) for (s->nowhere = malloc(4); s->events--;) free(s->nowhere);
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
