/* Computes into a spare buffer and swaps. Undo restores the contents, and not the addresses. */
#include "../zoo.h"

enum { CELLS = 4 };
struct state { unsigned *cells, *spare; };
struct message { unsigned saved[CELLS], first; };

static void init(struct state *s, tw_lp *lp) {
    s->cells = calloc(CELLS, sizeof *s->cells);
    s->spare = calloc(CELLS, sizeof *s->spare);
}

HANDLER(forward) {
    unsigned *next = s->spare;
    memcpy(m->saved, s->cells, sizeof m->saved);
    for (int at = 0; at < CELLS; at++) next[at] = s->cells[(at + 1) % CELLS] + m->first + at;
    s->spare = s->cells;
    s->cells = next;
    ((struct message *)pass_on(lp))->first = next[0];
}

HANDLER(reverse) {
    memcpy(s->cells, m->saved, sizeof m->saved);
    undraw(lp->rng, 2);
}

MODEL(.init = (init_f)init)
