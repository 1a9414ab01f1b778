/* Serial numbers come from a global, which undo does not restore.
   finds: rollback.redo: global next_serial */
#include "../zoo.h"

struct state { int next_serial; };
struct message { int serial; };
static int next_serial;

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->serial = IS_REPAIRED ? s->next_serial++ : next_serial++;
}

HANDLER(reverse) {
    s->next_serial -= IS_REPAIRED;
    undraw(lp->rng, 2);
}

MODEL()
