/* The PHOLD benchmark: each event sends one more, to a random LP one time in four. */
#include <ross.h>

struct cell { long unused; };
static unsigned lps = 8;
static double mean = 1, remote = 0.25;

static void send_to(tw_lpid to, tw_lp *lp) {
    tw_event_send(tw_event_new(to, tw_rand_exponential(lp->rng, mean - 1) + 1, lp));
}

static void init(void *state, tw_lp *lp) { send_to(lp->gid, lp); }

static void forward(void *state, tw_bf *bf, void *message, tw_lp *lp) {
    bf->c0 = tw_rand_unif(lp->rng) <= remote;
    send_to(bf->c0 ? (tw_lpid)tw_rand_integer(lp->rng, 0, lps - 1) : lp->gid, lp);
}

static void reverse(void *state, tw_bf *bf, void *message, tw_lp *lp) {
    for (int draws = 2 + bf->c0; draws > 0; draws--) tw_rand_reverse_unif(lp->rng);
}

static tw_peid home(tw_lpid gid) { return gid / g_tw_nlp; }

int main(int argc, char **argv) {
    static tw_lptype type = {init, NULL, forward, reverse, NULL, NULL, home, sizeof(struct cell)};
    static const tw_optdef options[] = {
        TWOPT_GROUP("Hold"), TWOPT_UINT("nlp", lps, "LPs"), TWOPT_DOUBLE("mean", mean, "mean delay"),
        TWOPT_DOUBLE("remote", remote, "share of events for a random LP"), TWOPT_END()};
    tw_opt_add(options);
    tw_init(&argc, &argv);
    g_tw_events_per_pe = 2 * lps + 100;
    tw_define_lps(lps, sizeof(struct cell));
    g_tw_lp_types = &type;
    tw_lp_setup_types();
    tw_run();
    printf("held %u LPs\n", lps);
    tw_end();
    return 0;
}
