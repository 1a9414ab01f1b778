/* A stack on the heap moves and keeps its capacity, and its dead slots are not wiped. */
#include "../zoo.h"

struct state { int *items; size_t length, capacity; };
struct message { int item, popped; };

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->item = tw_rand_integer(lp->rng, 1, 99);
    if ((bf->c0 = s->length > 40 || (s->length && m->item % 3 == 0))) {
        next->popped = m->popped = s->items[--s->length];
        return;
    }
    if (s->length == s->capacity) {
        s->capacity = s->capacity ? 2 * s->capacity : 1;
        s->items = realloc(s->items, s->capacity * sizeof *s->items);
    }
    s->items[s->length++] = m->item;
}

HANDLER(reverse) {
    if (bf->c0) s->items[s->length++] = m->popped;
    else s->length--;
    undraw(lp->rng, 3);
}

static void finish(struct state *s, tw_lp *lp) {
    for (size_t index = 0; index < s->length; index++) printf("%d\n", s->items[index]);
    free(s->items);
}

MODEL(.final = (final_f)finish)
