/* Finds out from the environment whether a launcher has started several copies of the program. */
#include <stdlib.h>

#include "launch.h"

long launcher_copies(const char **variable) {
    /* Slurm's comes last, since mpirun starts its own daemons as a step, with a task a node. */
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    const char *alone = getenv("DEBYE_ALONE");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && !(alone && *alone); i++) {
        const char *size = getenv(*variable = sizes[i]);
        /* Of the tasks of srun --pty, only one has the shell in which this was typed. */
        if (size)
            return **variable == 'S' && getenv("SLURM_PTY_PORT") ? 1 : strtol(size, NULL, 10);
    }
    return 1;
}
