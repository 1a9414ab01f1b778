/* As late-commit.c, with all of the state behind a pointer.
   finds: rollback.sequential: books->total */
#include "../zoo.h"

struct books { int level, total; };
struct state { struct books *books; };
struct message { int level; };

static void init(struct state *s, tw_lp *lp) { s->books = calloc(1, sizeof *s->books); }

HANDLER(forward) {
    m->level = ++s->books->level;
    pass_on(lp);
}

HANDLER(reverse) {
    s->books->level--;
    undraw(lp->rng, 2);
}

HANDLER(commit) { s->books->total += IS_REPAIRED ? m->level : s->books->level; }

MODEL(.init = (init_f)init, .commit = (commit_f)commit)
