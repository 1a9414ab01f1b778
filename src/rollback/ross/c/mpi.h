/* MPI for one rank, where every collective is a copy. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED

typedef int MPI_Comm, MPI_Op;
/* A type is its size. */
typedef int MPI_Datatype;

enum { MPI_SUCCESS };
enum { MPI_COMM_NULL, MPI_COMM_WORLD, MPI_COMM_SELF };
enum { MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN, MPI_LAND, MPI_LOR, MPI_BAND, MPI_BOR, MPI_BXOR };
enum {
    MPI_BYTE = 1, MPI_CHAR = 1, MPI_SIGNED_CHAR = 1, MPI_UNSIGNED_CHAR = 1, MPI_C_BOOL = 1,
    MPI_INT8_T = 1, MPI_UINT8_T = 1, MPI_INT16_T = 2, MPI_UINT16_T = 2, MPI_SHORT = 2,
    MPI_UNSIGNED_SHORT = 2, MPI_INT32_T = 4, MPI_UINT32_T = 4, MPI_INT = 4, MPI_UNSIGNED = 4,
    MPI_FLOAT = 4, MPI_INT64_T = 8, MPI_UINT64_T = 8, MPI_DOUBLE = 8, MPI_LONG_LONG = 8,
    MPI_LONG_LONG_INT = 8, MPI_UNSIGNED_LONG_LONG = 8, MPI_LONG = sizeof(long),
    MPI_UNSIGNED_LONG = sizeof(long), MPI_LONG_DOUBLE = sizeof(long double)
};
#define MPI_IN_PLACE ((void *)-1)

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Abort(MPI_Comm, int status);
int MPI_Comm_rank(MPI_Comm, int *rank);
int MPI_Comm_size(MPI_Comm, int *size);
int MPI_Barrier(MPI_Comm);
double MPI_Wtime(void);

int opfuzz_collect(const void *from, void *to, int count, MPI_Datatype);
#define MPI_Bcast(data, count, type, root, comm) opfuzz_collect(MPI_IN_PLACE, data, count, type)
#define MPI_Reduce(from, to, count, type, op, root, comm) opfuzz_collect(from, to, count, type)
#define MPI_Allreduce(from, to, count, type, op, comm) opfuzz_collect(from, to, count, type)
#define MPI_Scan MPI_Allreduce
#define MPI_Allgather(from, count, type, to, ...) opfuzz_collect(from, to, count, type)
#define MPI_Gather MPI_Allgather

#endif
