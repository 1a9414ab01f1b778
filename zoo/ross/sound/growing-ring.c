/* A ring of pointers is copied to a new buffer when it is full, and undo leaves it there. */
#include "../zoo.h"

struct ring { double **items; int head, length, room; };
struct state { struct ring *ring; };
struct message { int coin; double *taken, at; };

static void init(struct state *s, tw_lp *lp) { s->ring = calloc(1, sizeof *s->ring); }

static void grow(struct ring *ring) {
    int room = 2 * ring->room + 2;
    double **items = malloc(room * sizeof *items);
    for (int at = 0; at < ring->length; at++) items[at] = ring->items[(ring->head + at) % ring->room];
    free(ring->items);
    *ring = (struct ring){items, 0, ring->length, room};
}

HANDLER(forward) {
    struct ring *ring = s->ring;
    struct message *next = pass_on(lp);
    next->coin = tw_rand_integer(lp->rng, 0, 20);
    if ((bf->c0 = m->coin < ring->length)) {
        m->taken = ring->items[ring->head];
        next->at = *m->taken;
        ring->head = (ring->head + 1) % ring->room;
        ring->length--;
        return;
    }
    if (ring->length == ring->room) grow(ring);
    double *item = malloc(sizeof *item);
    *item = tw_now(lp);
    ring->items[(ring->head + ring->length++) % ring->room] = item;
}

HANDLER(reverse) {
    struct ring *ring = s->ring;
    if (bf->c0) {
        ring->items[ring->head = (ring->head + ring->room - 1) % ring->room] = m->taken;
        ring->length++;
    } else {
        free(ring->items[(ring->head + --ring->length) % ring->room]);
    }
    undraw(lp->rng, 3);
}

HANDLER(commit) {
    if (bf->c0) free(m->taken);
}

MODEL(.init = (init_f)init, .commit = (commit_f)commit)
