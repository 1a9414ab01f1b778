/* An undone job is unlinked and not freed.
   finds: rollback.leak: queue.h:9 in insert */
#include "../queue.h"

HANDLER(reverse) {
    if (bf->c0) insert(&s->head, m->served), s->length++;
    else if (IS_REPAIRED) extract(nth(s, --s->length));
    else *nth(s, --s->length) = NULL;
    undraw(lp->rng, 3);
}

MODEL()
