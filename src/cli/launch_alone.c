/* The start of `debye`, which is one process. */
#include "launch.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI may change them */
debye_status launch_begin(int *argc, char ***argv, debye_transport *transport, debye_error *error) {
    (void)argc, (void)argv, (void)error;
    *transport = (debye_transport){.ranks = 1};
    return DEBYE_OK;
}

debye_status launch_check(debye_error *error) {
    const char *variable = NULL;
    const long copies = launcher_copies(&variable);
    if (copies <= 1)
        return DEBYE_OK;
    (void)snprintf(error->message, sizeof error->message,
                   "a launcher has started %ld copies of debye (%s), and each would do the whole "
                   "job; start debye-mpi to share it, or set DEBYE_ALONE=1 if each copy has a job "
                   "of its own",
                   copies, variable);
    return DEBYE_BAD_INPUT;
}

bool launch_share(bool flag) {
    return flag;
}

void launch_print_version(FILE *stream) {
    (void)stream;
}

void launch_end(debye_status status) {
    (void)status;
}
