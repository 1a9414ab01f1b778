/* Nodes of a stack come from a pool that grows as it must, and undo returns them to it. */
#include "../zoo.h"

struct node { double at; struct node *next; };
struct state { struct node *top, *spare; int height; };
struct message { double at; };

static void push(struct state *s, double at) {
    struct node *node = s->spare ? s->spare : calloc(1, sizeof *node);
    s->spare = node->next;
    *node = (struct node){at, s->top};
    s->top = node;
    s->height++;
}

static double pop(struct state *s) {
    struct node *node = s->top;
    s->top = node->next;
    node->next = s->spare;
    s->spare = node;
    s->height--;
    return node->at;
}

HANDLER(forward) {
    struct message *next = pass_on(lp);
    bf->c0 = tw_rand_integer(lp->rng, 0, 5) < s->height;
    if (bf->c0) next->at = m->at = pop(s);
    else push(s, tw_now(lp));
}

HANDLER(reverse) {
    if (bf->c0) push(s, m->at);
    else pop(s);
    undraw(lp->rng, 3);
}

MODEL()
