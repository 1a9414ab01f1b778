/* A doubly linked queue whose nodes are freed and made anew. Its tail dangles when it is empty. */
#include "../zoo.h"

struct job { int size; struct job *next, *previous; };
struct state { struct job *head, *tail; };
struct message { int size, served; };

HANDLER(forward) {
    struct message *next = pass_on(lp);
    next->size = tw_rand_integer(lp->rng, 1, 99);
    struct job *job = s->head;
    if ((bf->c0 = job && m->size % 5 < 3)) {
        next->served = m->served = job->size;
        if ((s->head = job->next)) s->head->previous = NULL;
        free(job);
    } else {
        job = malloc(sizeof *job);
        *job = (struct job){m->size, NULL, s->head ? s->tail : NULL};
        s->tail = *(s->head ? &s->tail->next : &s->head) = job;
    }
}

HANDLER(reverse) {
    struct job *job = bf->c0 ? malloc(sizeof *job) : s->tail;
    if (bf->c0) {
        *job = (struct job){m->served, s->head, NULL};
        s->head = *(s->head ? &s->head->previous : &s->tail) = job;
    } else {
        s->tail = job->previous;
        *(s->tail ? &s->tail->next : &s->head) = NULL;
        free(job);
    }
    undraw(lp->rng, 3);
}

MODEL()
