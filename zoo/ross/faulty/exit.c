/* The fifth event ends the process as if all were well.
   finds: crash: it printed: event 5 */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) exit(0);
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
