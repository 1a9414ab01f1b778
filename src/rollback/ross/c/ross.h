/* The part of ROSS's interface that models use, on opfuzz's engine. There is one rank. */
#ifndef INC_ross_h
#define INC_ross_h

#include <assert.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>
/* Models from before ROSS included this may define `bool` themselves. */
#ifndef OPFUZZ_NO_STDBOOL
#include <stdbool.h>
#endif

#include "mpi.h"

#define ROSS_VERSION "opfuzz"
#define USE_RAND_TIEBREAKER
#define RAND_NORMAL
#define NORETURN __attribute__((__noreturn__))
#define TW_LOC __FILE__, __LINE__
#define ROSS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROSS_MIN(a, b) ((a) < (b) ? (a) : (b))

/* Numbers and times */

typedef double tw_stime;
typedef uint64_t tw_lpid, tw_clock;
typedef unsigned long tw_peid, tw_kpid;
typedef unsigned long long tw_stat;
typedef unsigned tw_eventid;
typedef long tw_node;
typedef int32_t *tw_seed;
typedef struct timeval tw_wtime;

#define TW_STIME_MAX DBL_MAX
#define TW_STIME_CRT(time) (time)
#define TW_STIME_DBL(time) (time)
#define TW_STIME_ADD(a, b) ((a) + (b))
#define TW_STIME_CMP(a, b) (((a) > (b)) - ((a) < (b)))
#define MPI_TYPE_TW_STIME MPI_DOUBLE

typedef enum tw_synch_e {
    NO_SYNCH, SEQUENTIAL, CONSERVATIVE, OPTIMISTIC, OPTIMISTIC_DEBUG, OPTIMISTIC_REALTIME,
    SEQUENTIAL_ROLLBACK_CHECK
} tw_synch;

typedef enum tw_lp_map { LINEAR, ROUND_ROBIN, CUSTOM } tw_lp_map;

/* LPs and events. bridge.rs mirrors the start of each structure that the engine reads. */

typedef struct tw_lp tw_lp;
typedef struct tw_rng tw_rng;

typedef struct tw_bf {
    unsigned c0 : 1, c1 : 1, c2 : 1, c3 : 1, c4 : 1, c5 : 1, c6 : 1, c7 : 1, c8 : 1, c9 : 1,
        c10 : 1, c11 : 1, c12 : 1, c13 : 1, c14 : 1, c15 : 1, c16 : 1, c17 : 1, c18 : 1, c19 : 1,
        c20 : 1, c21 : 1, c22 : 1, c23 : 1, c24 : 1, c25 : 1, c26 : 1, c27 : 1, c28 : 1, c29 : 1,
        c30 : 1, c31 : 1;
} tw_bf;

/* A copy holds the whole stream, so a model can save one and put it back. */
typedef struct tw_rng_stream {
    unsigned long count;
    uint32_t origin[4];
    int64_t position;
    uint64_t spare_normal, is_reseeded;
} tw_rng_stream;

typedef struct tw_event_sig {
    tw_stime recv_ts;
    double priority;
} tw_event_sig;

/* Its message follows it. */
typedef struct tw_event {
    tw_lpid dest_lpid;
    tw_stime recv_ts, offset_ts;
    double priority;
    tw_lp *src_lp;
    tw_bf cv;
    unsigned is_sent;
    uint64_t for_the_engine[4];
} tw_event;

typedef struct tw_pe {
    tw_peid id;
    tw_event *cur_event;
    tw_rng *rng;
    /* These stay at 0, which is always a lower bound. */
    tw_stime GVT;
    tw_event_sig GVT_sig;
} tw_pe;

typedef struct tw_kp {
    tw_kpid id;
    tw_pe *pe;
    int lp_count;
} tw_kp;

typedef void (*init_f)(void *, tw_lp *);
typedef init_f pre_run_f, final_f;
typedef void (*event_f)(void *, tw_bf *, void *, tw_lp *);
typedef event_f revent_f, commit_f;
typedef tw_peid (*map_f)(tw_lpid);
typedef tw_lp *(*map_local_f)(tw_lpid);
typedef void (*map_custom_f)(void);
typedef tw_lpid (*tw_typemap_f)(tw_lpid);

typedef struct tw_lptype {
    init_f init;
    pre_run_f pre_run;
    event_f event;
    revent_f revent;
    commit_f commit;
    final_f final;
    map_f map;
    size_t state_sz;
} tw_lptype;

struct tw_lp {
    tw_lpid id, gid;
    void *cur_state;
    tw_lptype *type;
    tw_rng_stream *rng;
    size_t rng_count;
    tw_pe *pe;
    tw_kp *kp;
};

/* Options */

typedef enum tw_opttype {
    TWOPTTYPE_GROUP = 1, TWOPTTYPE_ULONG, TWOPTTYPE_ULONGLONG, TWOPTTYPE_UINT, TWOPTTYPE_STIME,
    TWOPTTYPE_DOUBLE, TWOPTTYPE_CHAR, TWOPTTYPE_FLAG, TWOPTTYPE_ARGSFILE
} tw_opttype;

typedef struct tw_optdef {
    tw_opttype type;
    const char *name, *help;
    void *value;
} tw_optdef;

#define OPFUZZ_OPTION(type, name, variable, help) {TWOPTTYPE_##type, name, help, (void *)&(variable)}
#define TWOPT_ULONG(...) OPFUZZ_OPTION(ULONG, __VA_ARGS__)
#define TWOPT_ULONGLONG(...) OPFUZZ_OPTION(ULONGLONG, __VA_ARGS__)
#define TWOPT_UINT(...) OPFUZZ_OPTION(UINT, __VA_ARGS__)
#define TWOPT_STIME(...) OPFUZZ_OPTION(STIME, __VA_ARGS__)
#define TWOPT_DOUBLE(...) OPFUZZ_OPTION(DOUBLE, __VA_ARGS__)
#define TWOPT_CHAR(...) OPFUZZ_OPTION(CHAR, __VA_ARGS__)
#define TWOPT_FLAG(...) OPFUZZ_OPTION(FLAG, __VA_ARGS__)
#define TWOPT_ARGSFILE(...) OPFUZZ_OPTION(ARGSFILE, __VA_ARGS__)
#define TWOPT_GROUP(title) {TWOPTTYPE_GROUP, NULL, title, NULL}
#define TWOPT_END() {(tw_opttype)0, NULL, NULL, NULL}

/* Checkpoints */

typedef void (*save_checkpoint_state_f)(void *into, const void *from);
typedef void (*clean_checkpoint_state_f)(void *);
typedef _Bool (*check_states_f)(void *saved, const void *state);
typedef void (*print_lpstate_f)(FILE *, const char *prefix, void *);
typedef print_lpstate_f print_checkpoint_state_f;
typedef void (*print_event_f)(FILE *, const char *prefix, void *state, void *message);

typedef struct crv_checkpointer {
    tw_lptype *lptype;
    size_t sz_storage;
    save_checkpoint_state_f save_lp;
    clean_checkpoint_state_f clean_lp;
    check_states_f check_lps;
    print_lpstate_f print_lp;
    print_checkpoint_state_f print_checkpoint;
    print_event_f print_event;
} crv_checkpointer;

/* Instrumentation, which is accepted and never called */

typedef void (*ev_trace_f)(void *, tw_lp *, char *, int *);
typedef void (*model_stat_f)(void *, tw_lp *, char *);
typedef void (*sample_event_f)(void *, tw_bf *, tw_lp *, void *);
typedef sample_event_f sample_revent_f;

typedef struct st_model_types {
    ev_trace_f ev_trace;
    size_t ev_sz;
    model_stat_f model_stat_fn;
    size_t mstat_sz;
    sample_event_f sample_event_fn;
    sample_revent_f sample_revent_fn;
    size_t sample_struct_sz;
} st_model_types;

extern st_model_types *g_st_model_types;
extern int g_st_ev_trace, g_st_model_stats, g_st_engine_stats, g_st_use_analysis_lps;
#define st_model_settype(id, types) ((void)(id), (void)(types))

/* Settings */

extern tw_synch g_tw_synchronization_protocol;
extern tw_lp_map g_tw_mapping;
extern map_custom_f g_tw_custom_initial_mapping;
extern map_local_f g_tw_custom_lp_global_to_local_map;
extern tw_typemap_f g_tw_lp_typemap;
extern tw_lptype *g_tw_lp_types;
extern tw_lp **g_tw_lp;
extern tw_kp **g_tw_kp;
extern tw_pe *g_tw_pe;
extern tw_lpid g_tw_nlp, g_tw_total_lps, g_tw_lp_offset, g_tw_rng_default;
extern tw_kpid g_tw_nkp;
extern tw_peid g_tw_mynode, g_tw_masternode;
extern tw_seed g_tw_rng_seed;
extern double g_tw_ts_end, g_tw_lookahead;
extern size_t g_tw_msg_sz;
extern unsigned g_tw_nRNG_per_lp, g_tw_nRNG_core_per_lp, g_tw_events_per_pe,
    g_tw_events_per_pe_extra, g_tw_mblock, g_tw_gvt_interval, g_tw_sim_started;
extern unsigned long long g_tw_max_opt_lookahead, g_tw_clock_rate;
extern FILE *g_tw_csv;
extern MPI_Comm MPI_COMM_ROSS;

#include "opfuzz-host.h"

/* Setting up. The macros also take the arguments of older releases. */

void tw_init(int *argc, char ***argv);
void tw_run(void);
void tw_end(void);
void tw_comm_set(MPI_Comm);
void tw_lp_settype(tw_lpid id, tw_lptype *);
void tw_lp_setup_types(void);
void tw_lp_onkp(tw_lp *, tw_kp *);
tw_lpid map_onetype(tw_lpid gid);
void opfuzz_define_lps(tw_lpid count, size_t message_size);
void opfuzz_place_lp(tw_lpid id, tw_lpid gid);
void opfuzz_place_kp(tw_kpid id);
#define OPFUZZ_FIRST(first, ...) first
#define tw_define_lps(count, ...) opfuzz_define_lps(count, OPFUZZ_FIRST(__VA_ARGS__, 0))
#define tw_lp_onpe(id, pe, gid) ((void)(pe), opfuzz_place_lp(id, gid))
#define tw_kp_onpe(id, pe) ((void)(pe), opfuzz_place_kp(id))
#define tw_opt_add(options) opfuzz_host.add_options(options)
#define crv_add_custom_state_checkpoint(hooks) opfuzz_host.add_checkpointer(hooks)

tw_lp *tw_getlp(tw_lpid id);
tw_lp *tw_getlocal_lp(tw_lpid gid);
tw_kp *tw_getkp(tw_kpid id);
static inline unsigned tw_nnodes(void) { return 1; }
static inline int tw_ismaster(void) { return 1; }
static inline void *tw_getstate(tw_lp *lp) { return lp->cur_state; }

/* Names that ROSS has dropped */

enum { TW_FALSE, TW_TRUE };
extern tw_peid g_tw_npe;
extern unsigned g_tw_memory_nqueues;
static inline tw_pe *tw_getpe(tw_peid id) { return (void)id, g_tw_pe; }
static inline tw_pe *tw_pe_next(tw_pe *last) { return last ? NULL : g_tw_pe; }

/* In handlers */

static inline tw_stime tw_now(const tw_lp *lp) { return lp->pe->cur_event->recv_ts; }
static inline tw_event_sig tw_now_sig(const tw_lp *lp) {
    return (tw_event_sig){tw_now(lp), lp->pe->cur_event->priority};
}
static inline tw_event *tw_event_new_user_prio(tw_lpid to, tw_stime delay, tw_lp *lp, double order) {
    return opfuzz_host.new_event(to, delay, lp, order);
}
static inline tw_event *tw_event_new(tw_lpid to, tw_stime delay, tw_lp *lp) {
    return opfuzz_host.new_event(to, delay, lp, 1);
}
static inline void *tw_event_data(tw_event *event) { return &event[1]; }
static inline void tw_event_send(tw_event *event) { opfuzz_host.send(event, event->is_sent++); }

void tw_lp_suspend(tw_lp *, int needs_reverse, int error);
void tw_snapshot(tw_lp *, size_t size);
long tw_snapshot_delta(tw_lp *, size_t size);
void tw_snapshot_restore(tw_lp *, size_t size);

/* Random streams */

#define tw_opi 6.28318530718
#define OPFUZZ_DRAW(type, name, kind, a, b, ...)                  \
    static inline type tw_rand_##name(__VA_ARGS__) {              \
        return (type)opfuzz_host.draw(stream, OPFUZZ_##kind, a, b); \
    }
OPFUZZ_DRAW(double, exponential, EXPONENTIAL, mean, 0, tw_rng_stream *stream, double mean)
OPFUZZ_DRAW(double, pareto, PARETO, shape, scale, tw_rng_stream *stream, double shape, double scale)
OPFUZZ_DRAW(double, gamma, GAMMA, shape, scale, tw_rng_stream *stream, double shape, double scale)
OPFUZZ_DRAW(double, weibull, WEIBULL, mean, shape, tw_rng_stream *stream, double mean, double shape)
OPFUZZ_DRAW(long, binomial, BINOMIAL, trials, odds, tw_rng_stream *stream, long trials, double odds)
OPFUZZ_DRAW(long, geometric, GEOMETRIC, odds, 0, tw_rng_stream *stream, double odds)
OPFUZZ_DRAW(long, poisson, POISSON, mean, 0, tw_rng_stream *stream, double mean)

/* As it is pure, an optimiser drops the call where a reverse handler ignores the value. */
double opfuzz_last_draw(const tw_rng_stream *) __attribute__((pure));
static inline double rng_gen_val(tw_rng_stream *stream) { return opfuzz_host.uniform(stream); }
static inline double rng_gen_reverse_val(tw_rng_stream *stream) {
    stream->count--, stream->position--;
    return opfuzz_last_draw(stream);
}
#define tw_rand_unif(stream) rng_gen_val(stream)
#define tw_rand_reverse_unif(stream) rng_gen_reverse_val(stream)

static inline long tw_rand_integer(tw_rng_stream *stream, long low, long high) {
    return opfuzz_host.integer(stream, low, high);
}
static inline unsigned long tw_rand_ulong(tw_rng_stream *stream, unsigned long low, unsigned long high) {
    return opfuzz_host.natural(stream, low, high);
}
double tw_rand_normal01(tw_rng_stream *, unsigned *draws);
double tw_rand_normal_sd(tw_rng_stream *, double mean, double deviation, unsigned *draws);
double tw_rand_lognormal(tw_rng_stream *, double mean, double deviation, unsigned *draws);
void rng_get_state(tw_rng_stream *, uint32_t *parts);
void rng_write_state(tw_rng_stream *, FILE *);
void opfuzz_seed(tw_rng_stream *, tw_lpid number, const int32_t *seeds);
void opfuzz_init_streams(tw_lp *);
#define tw_rand_initial_seed(stream, ...) opfuzz_seed(stream, OPFUZZ_FIRST(__VA_ARGS__, 0), g_tw_rng_seed)
#define rng_set_seed(stream, ...) opfuzz_seed(stream, 0, (int32_t *)OPFUZZ_FIRST(__VA_ARGS__, 0))
#define tw_rand_init_streams(lp, ...) opfuzz_init_streams(lp)

/* Utilities */

int tw_output(tw_lp *, const char *format, ...);
void tw_printf(const char *file, int line, const char *format, ...);
void tw_warning(const char *file, int line, const char *format, ...);
void tw_error(const char *file, int line, const char *format, ...) NORETURN;
void tw_net_abort(void) NORETURN;
void *tw_calloc(const char *file, int line, const char *purpose, size_t size, size_t count);
void tw_fprint_binary_array(FILE *, const char *prefix, const void *bytes, size_t size);
tw_clock tw_clock_read(void);
void tw_wall_now(tw_wtime *);
void tw_wall_sub(tw_wtime *difference, tw_wtime *later, tw_wtime *earlier);
double tw_wall_to_double(tw_wtime *);

#endif
