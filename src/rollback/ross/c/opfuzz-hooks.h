/* What the linker puts in place of the C library, and what instrumented code calls. Included by
   runtime.c. */

/* Memory, which the engine tracks */

void *__wrap_malloc(size_t size) { return zeroed(size, 1, CALLER); }
void *__wrap_calloc(size_t count, size_t size) { return zeroed(size, count, CALLER); }
void *__wrap_realloc(void *old, size_t size) { return opfuzz_host.reallocate(old, size, 0, CALLER); }
void __wrap_free(void *block) { opfuzz_host.release(block); }

void *__wrap_reallocarray(void *old, size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) return NULL;
    return opfuzz_host.reallocate(old, size, 0, CALLER);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return opfuzz_host.reallocate(NULL, size, alignment, CALLER);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    *block = opfuzz_host.reallocate(NULL, size, alignment, CALLER);
    return 0;
}

static char *copy_of(const char *text, size_t length, void *caller) {
    return memcpy(zeroed(length + 1, 1, caller), text, length);
}

char *__wrap_strdup(const char *text) { return copy_of(text, strlen(text), CALLER); }
char *__wrap_strndup(const char *text, size_t most) { return copy_of(text, strnlen(text, most), CALLER); }

/* The C library's own would pass the model's buffer to its own realloc. */
ssize_t __wrap_getdelim(char **line, size_t *room, int delimiter, FILE *file) {
    size_t length = 0;
    for (int next = ~delimiter; next != delimiter && (next = getc(file)) != EOF;) {
        if (!*line || length + 2 > *room)
            *line = opfuzz_host.reallocate(*line, *room = 2 * length + 120, 0, CALLER);
        (*line)[length++] = (char)next;
        (*line)[length] = 0;
    }
    return length ? (ssize_t)length : -1;
}

ssize_t __wrap___getdelim(char **line, size_t *room, int delimiter, FILE *file) {
    return __wrap_getdelim(line, room, delimiter, file);
}

ssize_t __wrap_getline(char **line, size_t *room, FILE *file) {
    return __wrap_getdelim(line, room, '\n', file);
}

/* Files, which each case must find as main left them */

FILE *__wrap_fopen(const char *path, const char *mode) {
    (void)*(const volatile char *)path;
    return opfuzz_host.open(path, mode);
}

FILE *__wrap_fopen64(const char *path, const char *mode) { return __wrap_fopen(path, mode); }
int __wrap_fclose(FILE *file) { return (void)ferror(file), opfuzz_host.close(file); }

/* The C library's generators, kept here so that they are reset with the model's globals */

struct {
    struct random_data random;
    int32_t table[32];
    struct drand48_data drand48;
} opfuzz_generators;

void __wrap_srandom(unsigned seed) {
    opfuzz_generators.random.state = NULL;
    initstate_r(seed, (char *)opfuzz_generators.table, sizeof opfuzz_generators.table,
                &opfuzz_generators.random);
}

long __wrap_random(void) {
    int32_t value;
    if (!opfuzz_generators.random.state) __wrap_srandom(1);
    return random_r(&opfuzz_generators.random, &value), value;
}

void __wrap_srand(unsigned seed) { __wrap_srandom(seed); }
int __wrap_rand(void) { return (int)__wrap_random(); }
void __wrap_srand48(long seed) { srand48_r(seed, &opfuzz_generators.drand48); }

double __wrap_drand48(void) {
    double value;
    return drand48_r(&opfuzz_generators.drand48, &value), value;
}

long __wrap_lrand48(void) {
    long value;
    return lrand48_r(&opfuzz_generators.drand48, &value), value;
}

long __wrap_mrand48(void) {
    long value;
    return mrand48_r(&opfuzz_generators.drand48, &value), value;
}

/* Ways to end the process */

void __wrap_exit(int status) { stop("a call of exit(%d)", status); }
void __wrap__exit(int status) { __wrap_exit(status); }
void __wrap__Exit(int status) { __wrap_exit(status); }
void __wrap_quick_exit(int status) { __wrap_exit(status); }
void __wrap_abort(void) { stop("a call of abort"); }
void __wrap___assert_fail(const char *claim) { stop("a failed assertion: %s", claim); }
void __wrap___stack_chk_fail(void) { stop("a write past the end of a local array"); }

#ifdef OPFUZZ_COVERAGE
void __sanitizer_cov_trace_pc(void) { opfuzz_host.edge(CALLER); }
void __sanitizer_cov_trace_cmpf(void) {}
void __sanitizer_cov_trace_cmpd(void) {}

void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
    for (uint64_t index = 0; index < cases[0]; index++) opfuzz_host.compare(value, cases[2 + index]);
}

#define COMPARISONS(bytes, type)                                                       \
    void __sanitizer_cov_trace_cmp##bytes(type a, type b) { opfuzz_host.compare(a, b); } \
    void __sanitizer_cov_trace_const_cmp##bytes(type a, type b) { opfuzz_host.compare(a, b); }
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, uint32_t)
COMPARISONS(8, uint64_t)
#endif

#ifdef OPFUZZ_SANITIZE
/* The compilers' kernel-address mode calls these at each access, and needs no library. */
#define ACCESSES(size)                                                            \
    void __asan_load##size##_noabort(void *at) { opfuzz_host.access(at, size, 0); } \
    void __asan_store##size##_noabort(void *at) { opfuzz_host.access(at, size, 1); }
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
void __asan_loadN_noabort(void *at, size_t size) { opfuzz_host.access(at, size, 0); }
void __asan_storeN_noabort(void *at, size_t size) { opfuzz_host.access(at, size, 1); }
void __asan_handle_no_return(void) {}

void *__real_memmove(void *, const void *, size_t), *__real_memset(void *, int, size_t);

void *__wrap_memmove(void *to, const void *from, size_t size) {
    opfuzz_host.access(from, size, 0), opfuzz_host.access(to, size, 1);
    return __real_memmove(to, from, size);
}

void *__wrap_memset(void *to, int byte, size_t size) {
    return opfuzz_host.access(to, size, 1), __real_memset(to, byte, size);
}

void *__wrap_memcpy(void *to, const void *from, size_t size) { return __wrap_memmove(to, from, size); }
char *__wrap_strcpy(char *to, const char *from) { return __wrap_memmove(to, from, strlen(from) + 1); }

#define UNDEFINED(check, words) \
    void __ubsan_handle_##check(void) { stop("undefined behaviour: " words); }
UNDEFINED(add_overflow, "a signed addition overflows")
UNDEFINED(sub_overflow, "a signed subtraction overflows")
UNDEFINED(mul_overflow, "a signed multiplication overflows")
UNDEFINED(negate_overflow, "a negation overflows")
UNDEFINED(divrem_overflow, "a division is by zero, or overflows")
UNDEFINED(shift_out_of_bounds, "a shift is out of range")
UNDEFINED(out_of_bounds, "an index is outside its array")
UNDEFINED(vla_bound_not_positive, "the length of an array is not positive")
UNDEFINED(float_cast_overflow, "a float does not fit the integer that it is converted to")
#endif
