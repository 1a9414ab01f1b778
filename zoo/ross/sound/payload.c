/* Each message points to memory that its sender allocates, and frees again on undo. */
#include "../zoo.h"

struct parcel { int weight; char *label; };
struct state { int weight; };
struct message { struct parcel *parcel, *sent; };

static void discard(struct parcel *parcel) {
    if (parcel) free(parcel->label);
    free(parcel);
}

HANDLER(forward) {
    s->weight += m->parcel ? m->parcel->weight + (int)strlen(m->parcel->label) : 0;
    m->sent = malloc(sizeof *m->sent);
    *m->sent = (struct parcel){s->weight % 10, strdup("fragile")};
    ((struct message *)pass_on(lp))->parcel = m->sent;
}

HANDLER(reverse) {
    discard(m->sent);
    s->weight -= m->parcel ? m->parcel->weight + (int)strlen(m->parcel->label) : 0;
    undraw(lp->rng, 2);
}

HANDLER(commit) { discard(m->parcel); }

MODEL(.commit = (commit_f)commit)
