/* A queue of jobs in a linked list, with all but its reverse handler. */
#include "zoo.h"

struct job { int size; struct job *next; };
struct state { struct job *head; int length; };
struct message { int size, served; };

static void insert(struct job **place, int size) {
    struct job *job = malloc(sizeof *job);
    *job = (struct job){size, *place};
    *place = job;
}

static int extract(struct job **place) {
    struct job job = **place;
    free(*place);
    *place = job.next;
    return job.size;
}

static struct job **nth(struct state *s, int index) {
    struct job **place = &s->head;
    while (index--) place = &(*place)->next;
    return place;
}

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->size = tw_rand_integer(lp->rng, 1, 99);
    if ((bf->c0 = s->length > 3 || (s->length && m->size % 2))) {
        next->served = m->served = extract(&s->head);
        s->length--;
    } else {
        insert(nth(s, s->length++), m->size);
    }
}
