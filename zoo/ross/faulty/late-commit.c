/* The commit handler reads the state, which later events may have changed.
   finds: rollback.sequential: the commit handler for */
#include "../zoo.h"

struct state { int level, total; };
struct message { int level; };

HANDLER(forward) {
    m->level = ++s->level;
    pass_on(lp);
}

HANDLER(reverse) {
    s->level--;
    undraw(lp->rng, 2);
}

HANDLER(commit) { s->total += IS_REPAIRED ? m->level : s->level; }

MODEL(.commit = (commit_f)commit)
