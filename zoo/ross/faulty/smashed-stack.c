/* The fifth event writes far past a local array.
   finds: crash: past the end of a local array */
#include "../zoo.h"

struct state { int events; int *nowhere; };
struct message { int unused; };

static void fill(size_t size) {
    char name[8];
    puts(memset(name, 0, size));
}

HANDLER(forward) {
    printf("event %d\n", ++s->events);
    if (s->events == 5 && !IS_REPAIRED) fill(200 + s->events);
    pass_on(lp);
}

HANDLER(reverse) {
    s->events--;
    undraw(lp->rng, 2);
}

MODEL()
