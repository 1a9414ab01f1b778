/* A ring, a stack and a table of flagged slots in the state itself, none of them wiped by undo. */
#include "../zoo.h"

enum { ROOM = 8 };
struct slot { bool is_used; double since; };
struct state {
    int ring[ROOM], head, length;
    struct { int size; double at; } stack[ROOM];
    int top;
    struct slot table[ROOM];
    long committed;
};
struct message { int item, taken; double at, since; };

static void init(struct state *s, tw_lp *lp) { s->top = -1; }

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->item = tw_rand_integer(lp->rng, 1, 99);
    if ((bf->c0 = s->length == ROOM || (s->length && m->item % 3 == 0))) {
        next->taken = m->taken = s->ring[s->head];
        s->head = (s->head + 1) % ROOM;
        s->length--;
    } else {
        s->ring[(s->head + s->length++) % ROOM] = m->item;
    }
    if ((bf->c1 = s->top == ROOM - 1 || (s->top >= 0 && m->item % 2))) {
        next->at = m->at = s->stack[s->top--].at;
    } else {
        s->stack[++s->top].at = tw_now(lp);
    }
    struct slot *slot = &s->table[m->item % ROOM];
    if ((slot->is_used = !slot->is_used)) slot->since = tw_now(lp);
    else next->since = m->since = slot->since;
}

HANDLER(reverse) {
    struct slot *slot = &s->table[m->item % ROOM];
    if ((slot->is_used = !slot->is_used)) slot->since = m->since;
    if (bf->c1) s->stack[++s->top].at = m->at;
    else s->top--;
    if (bf->c0) s->ring[s->head = (s->head + ROOM - 1) % ROOM] = m->taken;
    s->length += bf->c0 ? 1 : -1;
    undraw(lp->rng, 3);
}

HANDLER(commit) { s->committed += m->item % 5 == 0; }

MODEL(.init = (init_f)init, .commit = (commit_f)commit)
