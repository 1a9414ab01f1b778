/* ROSS's settings and set-up calls, linked into each model. The engine does all the rest. */
#define _GNU_SOURCE
#include <setjmp.h>

#include "ross.h"

/* A model may define a name that its release of ROSS did not have. */
#define WEAK __attribute__((weak))
#define CALLER __builtin_return_address(0)

struct opfuzz_host opfuzz_host;

static tw_event no_event;
static tw_pe the_pe = {.cur_event = &no_event};
static unsigned synch, seeds[4];

tw_synch g_tw_synchronization_protocol;
tw_lp_map g_tw_mapping;
map_custom_f g_tw_custom_initial_mapping;
map_local_f g_tw_custom_lp_global_to_local_map;
tw_typemap_f g_tw_lp_typemap = map_onetype;
tw_lptype *g_tw_lp_types;
tw_lp **g_tw_lp;
tw_kp **g_tw_kp;
tw_pe *g_tw_pe = &the_pe;
tw_lpid g_tw_nlp, g_tw_total_lps, g_tw_lp_offset, g_tw_rng_default = 1;
tw_kpid g_tw_nkp = 1;
tw_peid g_tw_mynode, g_tw_masternode;
tw_seed g_tw_rng_seed;
double g_tw_ts_end = 100000, g_tw_lookahead = 0.005;
size_t g_tw_msg_sz;
unsigned g_tw_nRNG_per_lp = 1, g_tw_nRNG_core_per_lp = 1, g_tw_events_per_pe = 2048,
         g_tw_events_per_pe_extra, g_tw_mblock = 16, g_tw_gvt_interval = 16, g_tw_sim_started;
unsigned long long g_tw_max_opt_lookahead = ULLONG_MAX, g_tw_clock_rate = 1000000000;
FILE *g_tw_csv;
MPI_Comm MPI_COMM_ROSS = MPI_COMM_WORLD;
st_model_types *g_st_model_types;
int g_st_ev_trace, g_st_model_stats, g_st_engine_stats, g_st_use_analysis_lps;
WEAK unsigned nkp_per_pe = 16;
WEAK tw_peid g_tw_npe = 1;
WEAK unsigned g_tw_memory_nqueues;

/* The compilers' own jump costs a third as much, where both have one. */
#ifdef __x86_64__
typedef void *jump_buffer[5];
#define SET_JUMP __builtin_setjmp
#define JUMP __builtin_longjmp
#else
typedef sigjmp_buf jump_buffer;
#define SET_JUMP(buffer) sigsetjmp(buffer, 0)
#define JUMP siglongjmp
#endif

struct way_out {
    void (*take)(struct way_out *);
    jump_buffer buffer;
};

static void take(struct way_out *way) { JUMP(way->buffer, 1); }

/* Calls `function`, and returns -1 if the engine jumps out of it. */
#ifndef __clang__
__attribute__((optimize("O2")))
#endif
long opfuzz_guard(void *a, void *b, void *c, void *d, int (*function)(void *, void *, void *, void *),
                  struct way_out **exit) {
    /* A handler that overruns a local array writes to the cushion first. */
    struct { char cushion[3900]; struct way_out way; } here;
    here.way.take = take;
    if (SET_JUMP(here.way.buffer)) return -1;
    __atomic_store_n(exit, &here.way, __ATOMIC_RELEASE);
    return (unsigned)function(a, b, c, d);
}

NORETURN static void stop(const char *format, ...) {
    char why[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(why, sizeof why, format, values);
    va_end(values);
    opfuzz_host.stop(why);
}

static void *zeroed(size_t size, size_t count, void *caller) {
    size_t bytes;
    if (__builtin_mul_overflow(size, count, &bytes)) bytes = SIZE_MAX;
    return opfuzz_host.reallocate(NULL, bytes, 0, caller);
}

/* Setting up */

/* An option with no help only tunes ROSS's own scheduler. */
#define UNUSED(name) {TWOPTTYPE_CHAR, name, NULL, NULL}
static const tw_optdef kernel_options[] = {
    TWOPT_GROUP("Kernel"),
    TWOPT_UINT("synch", synch, "run only this mode: 1 sequential, 4 undo all, 6 rollback check"),
    TWOPT_DOUBLE("end", g_tw_ts_end, "the end time"),
    TWOPT_UINT("nkp", nkp_per_pe, "kernel processes"),
    TWOPT_DOUBLE("cons-lookahead", g_tw_lookahead, "g_tw_lookahead"),
    TWOPT_UINT("rng-seed1", seeds[0], "the first of four seeds"),
    TWOPT_UINT("rng-seed2", seeds[1], "the second"),
    TWOPT_UINT("rng-seed3", seeds[2], "the third"),
    TWOPT_UINT("rng-seed4", seeds[3], "the fourth"),
    {TWOPTTYPE_ARGSFILE, "args-file", "a file of more options", NULL},
    UNUSED("batch"), UNUSED("extramem"), UNUSED("buddy-size"), UNUSED("lz4-knob"),
    UNUSED("max-opt-lookahead"), UNUSED("avl-size"), UNUSED("gvt-interval"), UNUSED("clock-rate"),
    UNUSED("report-interval"), UNUSED("read-buffer"), UNUSED("send-buffer"),
    UNUSED("core-rng-seed1"), UNUSED("core-rng-seed2"), UNUSED("core-rng-seed3"),
    UNUSED("core-rng-seed4"), TWOPT_END()};

void tw_init(int *argc, char ***argv) {
    tw_opt_add(kernel_options);
    opfuzz_host.parse_options(argc, argv);
    int given = !!seeds[0] + !!seeds[1] + !!seeds[2] + !!seeds[3];
    if (given % 4) stop("--rng-seed1 to --rng-seed4 must be given together");
    if (given) g_tw_rng_seed = (int32_t *)seeds;
    /* Some models save what an undo needs only if this says so. */
    g_tw_synchronization_protocol = synch == SEQUENTIAL ? SEQUENTIAL : OPTIMISTIC;
    g_tw_csv = opfuzz_host.open("/dev/null", "w");
}

void opfuzz_place_kp(tw_kpid id) {
    if (id >= g_tw_nkp) stop("tw_kp_onpe: there is no KP %lu", id);
    if (!g_tw_kp[id]) g_tw_kp[id] = zeroed(sizeof(tw_kp), 1, CALLER);
    g_tw_kp[id]->id = id;
    g_tw_kp[id]->pe = g_tw_pe;
}

void opfuzz_place_lp(tw_lpid id, tw_lpid gid) {
    if (id >= g_tw_nlp) stop("tw_lp_onpe: there is no LP %" PRIu64, id);
    g_tw_lp[id] = zeroed(sizeof(tw_lp), 1, CALLER);
    *g_tw_lp[id] = (tw_lp){.id = id, .gid = gid, .pe = g_tw_pe};
}

void tw_lp_onkp(tw_lp *lp, tw_kp *kp) {
    lp->kp = kp;
    kp->lp_count++;
}

void opfuzz_define_lps(tw_lpid count, size_t message_size) {
    if (!count) stop("tw_define_lps: a model needs at least one LP");
    g_tw_nlp = g_tw_total_lps = count;
    g_tw_msg_sz = message_size;
    if (g_tw_nkp <= 1) g_tw_nkp = ROSS_MAX(nkp_per_pe, 1);
    g_tw_kp = zeroed(sizeof *g_tw_kp, g_tw_nkp, CALLER);
    g_tw_lp = zeroed(sizeof *g_tw_lp, count, CALLER);
    if (g_tw_mapping == CUSTOM) {
        if (!g_tw_custom_initial_mapping) stop("a CUSTOM mapping needs g_tw_custom_initial_mapping");
        g_tw_custom_initial_mapping();
    } else {
        tw_lpid in_each = (count + g_tw_nkp - 1) / g_tw_nkp;
        for (tw_kpid kp = 0; kp < g_tw_nkp; kp++) opfuzz_place_kp(kp);
        for (tw_lpid id = 0; id < count; id++) {
            opfuzz_place_lp(id, id);
            tw_lp_onkp(g_tw_lp[id], g_tw_kp[g_tw_mapping == LINEAR ? id / in_each : id % g_tw_nkp]);
        }
    }
    for (tw_lpid id = 0; id < count && g_tw_rng_default; id++) opfuzz_init_streams(tw_getlp(id));
}

tw_lp *tw_getlp(tw_lpid id) {
    if (!g_tw_lp || id >= g_tw_nlp || !g_tw_lp[id]) stop("LP %" PRIu64 " is not defined", id);
    return g_tw_lp[id];
}

tw_lp *tw_getlocal_lp(tw_lpid gid) {
    return g_tw_mapping == CUSTOM ? g_tw_custom_lp_global_to_local_map(gid) : tw_getlp(gid);
}

tw_kp *tw_getkp(tw_kpid id) {
    if (!g_tw_kp || id >= g_tw_nkp || !g_tw_kp[id]) stop("KP %lu is not defined", id);
    return g_tw_kp[id];
}

tw_lpid map_onetype(tw_lpid gid) { return (void)gid, 0; }

void tw_lp_settype(tw_lpid id, tw_lptype *type) { tw_getlp(id)->type = type; }

void tw_lp_setup_types(void) {
    if (!g_tw_lp_types) stop("tw_lp_setup_types: g_tw_lp_types is not set");
    for (tw_lpid id = 0; id < g_tw_nlp; id++)
        tw_lp_settype(id, g_tw_lp_types + g_tw_lp_typemap(tw_getlp(id)->gid));
}

void tw_run(void) {
    if (!g_tw_lp) stop("tw_run was called before tw_define_lps");
    for (tw_lpid id = 0; id < g_tw_nlp; id++)
        if (!tw_getlp(id)->type) stop("LP %" PRIu64 " has no type", id);
    g_tw_sim_started = 1;
    opfuzz_host.run(&(struct opfuzz_setup){g_tw_lp, g_tw_nlp, g_tw_msg_sz, g_tw_nRNG_per_lp,
                                           g_tw_ts_end, &the_pe.cur_event, synch});
}

void tw_end(void) {}
void tw_comm_set(MPI_Comm comm) { MPI_COMM_ROSS = comm; }

/* In handlers */

void tw_lp_suspend(tw_lp *lp, int needs_reverse, int error) {
    (void)lp, opfuzz_host.suspend(needs_reverse, error);
}

void tw_snapshot(tw_lp *lp, size_t size) { opfuzz_host.snapshot(lp->cur_state, size, 0); }
long tw_snapshot_delta(tw_lp *lp, size_t size) { return (void)lp, (long)size; }
void tw_snapshot_restore(tw_lp *lp, size_t size) { opfuzz_host.snapshot(lp->cur_state, size, 1); }

/* Random streams */

void opfuzz_seed(tw_rng_stream *stream, tw_lpid number, const int32_t *from) {
    stream->is_reseeded = 1;
    opfuzz_host.seed(stream, number, from);
}

void opfuzz_init_streams(tw_lp *lp) {
    lp->rng_count = g_tw_nRNG_per_lp;
    lp->rng = zeroed(sizeof *lp->rng, lp->rng_count, NULL);
    for (size_t index = 0; index < lp->rng_count; index++)
        opfuzz_host.seed(lp->rng + index, lp->gid * lp->rng_count + index, g_tw_rng_seed);
}

double opfuzz_last_draw(const tw_rng_stream *stream) {
    return opfuzz_host.draw((tw_rng_stream *)stream, OPFUZZ_LAST_DRAW, 0, 0);
}

double tw_rand_normal_sd(tw_rng_stream *stream, double mean, double deviation, unsigned *draws) {
    unsigned long before = stream->count;
    double value = opfuzz_host.draw(stream, OPFUZZ_NORMAL, mean, deviation);
    *draws = stream->count - before;
    return value;
}

double tw_rand_normal01(tw_rng_stream *stream, unsigned *draws) {
    return tw_rand_normal_sd(stream, 0, 1, draws);
}

double tw_rand_lognormal(tw_rng_stream *stream, double mean, double deviation, unsigned *draws) {
    return exp(tw_rand_normal_sd(stream, mean, deviation, draws));
}

void rng_get_state(tw_rng_stream *stream, uint32_t *parts) { opfuzz_host.parts(stream, parts); }

void rng_write_state(tw_rng_stream *stream, FILE *file) {
    uint32_t parts[4];
    rng_get_state(stream, parts);
    fprintf(file, "%u %u %u %u\n", parts[0], parts[1], parts[2], parts[3]);
}

/* Utilities */

#define FORMATTED(text)                          \
    char text[900];                              \
    va_list values;                              \
    va_start(values, format);                    \
    vsnprintf(text, sizeof text, format, values); \
    va_end(values)

int tw_output(tw_lp *lp, const char *format, ...) {
    FORMATTED(text);
    opfuzz_host.output(text);
    return (void)lp, (int)strlen(text);
}

void tw_printf(const char *file, int line, const char *format, ...) {
    FORMATTED(text);
    printf("%s:%d: %s\n", file, line, text);
}

void tw_warning(const char *file, int line, const char *format, ...) {
    FORMATTED(text);
    printf("%s:%d: warning: %s\n", file, line, text);
}

void tw_error(const char *file, int line, const char *format, ...) {
    FORMATTED(text);
    (void)file, (void)line, stop("tw_error: %s", text);
}

void tw_net_abort(void) { stop("a call of tw_net_abort"); }

void *tw_calloc(const char *file, int line, const char *purpose, size_t size, size_t count) {
    (void)file, (void)line, (void)purpose;
    return size && count ? zeroed(size, count, CALLER) : NULL;
}

void tw_fprint_binary_array(FILE *file, const char *prefix, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at++)
        fprintf(file, "%s%02X%c", at % 16 ? "" : prefix, ((const unsigned char *)bytes)[at],
                at % 16 == 15 || at + 1 == size ? '\n' : ' ');
}

tw_clock tw_clock_read(void) { return (tw_clock)(MPI_Wtime() * 1e9); }
void tw_wall_now(tw_wtime *now) { gettimeofday(now, NULL); }
void tw_wall_sub(tw_wtime *gap, tw_wtime *later, tw_wtime *earlier) { timersub(later, earlier, gap); }
double tw_wall_to_double(tw_wtime *time) { return time->tv_sec + time->tv_usec / 1e6; }

/* MPI */

int MPI_Init(int *argc, char ***argv) { return (void)argc, (void)argv, MPI_SUCCESS; }
int MPI_Finalize(void) { return MPI_SUCCESS; }
int MPI_Abort(MPI_Comm comm, int status) { (void)comm, stop("a call of MPI_Abort(%d)", status); }
int MPI_Comm_rank(MPI_Comm comm, int *rank) { return (void)comm, *rank = 0, MPI_SUCCESS; }
int MPI_Comm_size(MPI_Comm comm, int *size) { return (void)comm, *size = 1, MPI_SUCCESS; }
int MPI_Barrier(MPI_Comm comm) { return (void)comm, MPI_SUCCESS; }

double MPI_Wtime(void) {
    tw_wtime now;
    tw_wall_now(&now);
    return tw_wall_to_double(&now);
}

int opfuzz_collect(const void *from, void *to, int count, MPI_Datatype size) {
    if (from != MPI_IN_PLACE) memmove(to, from, (size_t)count * size);
    return MPI_SUCCESS;
}

#include "opfuzz-hooks.h"
