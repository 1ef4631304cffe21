/* The start of `debye-mpi`, and the library's transport over MPI. A fault in MPI itself ends every
   rank, by MPI's default handler. */
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "launch.h"

/* A wait gives its core to any thread that is computing, which MPI's own would not, and sleeps
   between its tests once it has lasted this long. */
static const double eager_seconds = 0.02;
enum { NAP_NANOSECONDS = 50000, FORWARDING_NANOSECONDS = 200000000 };

static void nap_until_done(MPI_Request request) {
    const double began = MPI_Wtime();
    for (int done = 0;;) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        if (MPI_Wtime() - began < eager_seconds)
            (void)sched_yield();
        else
            (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

static void send_to(int to, const void *bytes, size_t size, void *context) {
    (void)context;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(bytes, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &request);
    nap_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_from(int from, void *bytes, size_t size, void *context) {
    (void)context;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(bytes, (int)size, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
    nap_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void broadcast(void *bytes, size_t size, void *context) {
    (void)context;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    nap_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int find_sender(void *context) {
    (void)context;
    int found = 0;
    MPI_Status status;
    /* The first probe may only fetch a message, for the second to find. */
    for (int probes = 0; probes < 2 && !found; probes++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    return found ? status.MPI_SOURCE : -1;
}

/* "Open MPI v4.1.4" or "MPICH Version: 4.0.2". */
static const char *library_name(char name[MPI_MAX_LIBRARY_VERSION_STRING]) {
    int length = 0;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, ",\n")] = '\0';
    for (char *tab = strchr(name, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return name;
}

debye_status launch_begin(int *argc, char ***argv, debye_transport *transport, debye_error *error) {
    int level = MPI_THREAD_SINGLE;
    *transport = (debye_transport){.send = send_to,
                                   .find_sender = find_sender,
                                   .receive = receive_from,
                                   .broadcast = broadcast};
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &transport->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &transport->ranks);
    if (level >= MPI_THREAD_SERIALIZED)
        return DEBYE_OK;
    (void)snprintf(error->message, sizeof error->message,
                   "this MPI was built without threads, and MPI_THREAD_SERIALIZED is needed");
    return DEBYE_FAILED;
}

debye_status launch_check(debye_error *error) {
    const char *variable = NULL;
    const long copies = launcher_copies(&variable);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > 1 || copies <= 1)
        return DEBYE_OK;
    char name[MPI_MAX_LIBRARY_VERSION_STRING];
    (void)snprintf(error->message, sizeof error->message,
                   "a launcher has started %ld copies of debye-mpi (%s), and they cannot see each "
                   "other: the launcher does not belong to this MPI (%.100s); use the mpirun that "
                   "came with this MPI, or srun with one of the plugins of srun --mpi=list",
                   copies, variable, library_name(name));
    return DEBYE_BAD_INPUT;
}

bool launch_share(bool flag) {
    broadcast(&flag, sizeof flag, NULL);
    return flag;
}

void launch_print_version(FILE *stream) {
    char name[MPI_MAX_LIBRARY_VERSION_STRING];
    (void)fprintf(stream, "MPI: %s\n", library_name(name));
}

void launch_end(debye_status status) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* Once MPICH's mpirun, which sets this, has passed a signal on, it exits 0 whatever the ranks
       do. It still reports an abort. */
    const bool would_be_lost = status == DEBYE_STOPPED && getenv("MPI_LOCALNRANKS");
    if (would_be_lost || (status != DEBYE_OK && rank > 0)) {
        /* An abort can overtake the last message. */
        (void)nanosleep(&(struct timespec){.tv_nsec = FORWARDING_NANOSECONDS}, NULL);
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    }
    MPI_Finalize();
}
