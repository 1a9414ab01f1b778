/* A result is kept in the message, and used again after a straggler has changed the state.
   finds: rollback.sequential: balance */
#include "../zoo.h"

struct state { unsigned balance; };
struct message { unsigned amount, fee; double charged_at; };

HANDLER(forward) {
    if (IS_REPAIRED || !m->charged_at) m->fee = s->balance % 7;
    m->charged_at = tw_now(lp);
    s->balance += m->amount + m->fee;
    ((struct message *)pass_on(lp))->amount = lp->gid + 1;
}

HANDLER(reverse) {
    s->balance -= m->amount + m->fee;
    undraw(lp->rng, 2);
}

MODEL()
