/* What the engine does for a model. bridge.rs has the same table. Included by ross.h. */

enum opfuzz_distribution {
    OPFUZZ_EXPONENTIAL, OPFUZZ_PARETO, OPFUZZ_GAMMA, OPFUZZ_WEIBULL, OPFUZZ_BINOMIAL,
    OPFUZZ_GEOMETRIC, OPFUZZ_POISSON, OPFUZZ_NORMAL, OPFUZZ_LAST_DRAW
};

struct opfuzz_setup {
    tw_lp **lps;
    size_t lp_count, message_size, streams;
    double end;
    tw_event **current_event;
    unsigned synch;
};

extern struct opfuzz_host {
    tw_event *(*new_event)(tw_lpid to, tw_stime delay, tw_lp *, double priority);
    void (*send)(tw_event *, unsigned times_sent);
    void (*output)(const char *);
    void (*suspend)(int needs_reverse, int error);
    void (*snapshot)(void *state, size_t size, int restore);

    double (*uniform)(tw_rng_stream *);
    long (*integer)(tw_rng_stream *, long low, long high);
    unsigned long (*natural)(tw_rng_stream *, unsigned long low, unsigned long high);
    double (*draw)(tw_rng_stream *, enum opfuzz_distribution, double, double);
    void (*seed)(tw_rng_stream *, tw_lpid number, const int32_t *seeds);
    void (*parts)(tw_rng_stream *, uint32_t *parts);

    void *(*reallocate)(void *old, size_t size, size_t alignment, void *caller);
    void (*release)(void *);
    FILE *(*open)(const char *path, const char *mode);
    int (*close)(FILE *);

    void (*stop)(const char *why) NORETURN;
    void (*edge)(void *caller);
    void (*compare)(uint64_t, uint64_t);
    void (*access)(const void *, size_t size, int is_write);

    void (*add_options)(const tw_optdef *);
    void (*parse_options)(int *argc, char ***argv);
    void (*add_checkpointer)(crv_checkpointer *);
    void (*run)(const struct opfuzz_setup *);
} opfuzz_host;
