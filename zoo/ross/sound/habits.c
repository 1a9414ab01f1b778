/* Writes state on commit, relies on cleared flags, saves only when optimistic, spoils its
   padding, holds a NaN, counts in a global, and prints all the time. */
#include "../zoo.h"

struct pair { char tag; double value; };
struct state { char kind; long committed; struct pair latest; double mean; int odd; FILE *log; };
struct message { struct pair pair, saved; };
static long handled;

static void init(struct state *s, tw_lp *lp) {
    s->mean = NAN;
    s->log = fopen("/dev/null", "w");
}

static void set(struct pair *pair, char tag, double value) {
    memset(pair, ++handled, sizeof *pair);
    pair->tag = tag;
    pair->value = value;
}

HANDLER(forward) {
    printf("forward %ld at %p\n", handled, (void *)m);
    if (g_tw_synchronization_protocol == OPTIMISTIC) m->saved = s->latest;
    set(&s->latest, m->pair.tag, m->pair.value);
    if (m->pair.tag % 2) bf->c3 = 1;
    s->odd += bf->c3;
    set(&((struct message *)pass_on(lp))->pair, s->odd, tw_now(lp));
}

HANDLER(reverse) {
    fprintf(stderr, "reverse\n");
    set(&s->latest, m->saved.tag, m->saved.value);
    s->odd -= bf->c3;
    s->mean = -s->mean;
    bf->c3 = 1;
    undraw(lp->rng, 2);
}

HANDLER(commit) { fprintf(s->log, "%ld\n", ++s->committed); }
static void finish(struct state *s, tw_lp *lp) { fclose(s->log); }

MODEL(.init = (init_f)init, .commit = (commit_f)commit, .final = (final_f)finish)
