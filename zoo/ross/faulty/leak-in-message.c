/* Undo data is allocated, and freed only on commit.
   finds: rollback.leak: has run again */
#include "../zoo.h"

struct state { double latest; };
struct message { double *saved; };

HANDLER(forward) {
    m->saved = malloc(sizeof *m->saved);
    *m->saved = s->latest;
    s->latest = tw_now(lp);
    pass_on(lp);
}

HANDLER(reverse) {
    s->latest = *m->saved;
    if (IS_REPAIRED) free(m->saved);
    undraw(lp->rng, 2);
}

HANDLER(commit) { free(m->saved); }

MODEL(.commit = (commit_f)commit)
