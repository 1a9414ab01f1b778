/* A served job goes back at the wrong end of a linked list.
   finds: rollback.redo: head-> */
#include "../queue.h"

HANDLER(reverse) {
    if (bf->c0) insert(nth(s, IS_REPAIRED ? 0 : s->length), m->served), s->length++;
    else extract(nth(s, --s->length));
    undraw(lp->rng, 3);
}

MODEL()
