/* Warns of what can be computed and is probably a mistake. */
#ifndef DEBYE_JOB_FRAMES_INSPECT_H
#define DEBYE_JOB_FRAMES_INSPECT_H

#include "base/listener.h"
#include "model/structure.h"

/* Atoms that overlap, lengths in nm unless they have been `scaled`, and a model of C-alphas. */
debye_status inspect_atoms(const structure *atoms, const char *name, bool scaled,
                           const listener *caller, debye_error *error);

/* A periodic box that is full, or that splits a molecule. */
debye_status inspect_box(const structure *atoms, const char *name, size_t frame,
                         const listener *caller, bool *warned, debye_error *error);

#endif
