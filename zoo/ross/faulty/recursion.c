/* The fifth event overflows the stack.
   finds: crash: a stack overflow */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

static int descend(int depth) { return depth < 0 ? 0 : descend(depth + 1) + 1; }

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) s->events = descend(0);
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
