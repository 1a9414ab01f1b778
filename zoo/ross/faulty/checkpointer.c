/* The model has a checkpointer, which leaves a cache out and sees the fault behind the pointer.
   finds: rollback.undo: saved: total = 0 */
#include "../zoo.h"

struct state { long cache; long *total; };
struct checkpoint { long *total; };
struct message { int size; };

static void init(struct state *s, tw_lp *lp) { s->total = calloc(1, sizeof *s->total); }

HANDLER(forward) {
    s->cache++;
    *s->total += 1;
    pass_on(lp);
}

HANDLER(reverse) {
    *s->total -= IS_REPAIRED;
    undraw(lp->rng, 2);
}

static void save(struct checkpoint *saved, const struct state *s) {
    saved->total = malloc(sizeof *saved->total);
    *saved->total = *s->total;
}

static void clean(struct checkpoint *saved) { free(saved->total); }
static bool check(struct checkpoint *saved, struct state *s) { return *saved->total == *s->total; }

static void print_state(FILE *out, const char *prefix, struct state *s) {
    fprintf(out, "%sso far = %ld\n", prefix, *s->total);
}

static void print_saved(FILE *out, const char *prefix, struct checkpoint *saved) {
    fprintf(out, "%stotal = %ld\n", prefix, *saved->total);
}

static void print_event(FILE *out, const char *prefix, struct state *s, struct message *m) {
    fprintf(out, "%sa parcel of %d\n", prefix, m->size);
}

#undef BEFORE_RUN
#define BEFORE_RUN                                                                             \
    crv_checkpointer hooks = {&type, sizeof(struct checkpoint), (save_checkpoint_state_f)save, \
        (clean_checkpoint_state_f)clean, (check_states_f)check, (print_lpstate_f)print_state,  \
        (print_checkpoint_state_f)print_saved, (print_event_f)print_event};                    \
    crv_add_custom_state_checkpoint(&hooks)

MODEL(.init = (init_f)init)
