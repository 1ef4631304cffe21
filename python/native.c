/* The calls of debye.h, one for one, as the module debye._native. Only the package calls them, with
   arrays of the right type and size, and never two at once on a job. A failure is returned as
   (status, message). */
#include "errand.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char capsule_name[] = "debye.job";

static void destroy(PyObject *capsule) {
    debye_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

/* For "O&". */
static int to_job(PyObject *capsule, void *job) {
    *(debye_job **)job = PyCapsule_GetPointer(capsule, capsule_name);
    return *(debye_job **)job != NULL;
}

static PyObject *text_of(const char *text) {
    return text ? PyUnicode_DecodeFSDefault(text) : Py_NewRef(Py_None);
}

static PyObject *outcome(debye_status status, const debye_error *error) {
    return Py_BuildValue("iN", (int)status, text_of(status == DEBYE_OK ? "" : error->message));
}

/* The characters of a tuple of bytes, in an array for PyMem_Free. */
static const char **strings_of(PyObject *tuple) {
    const char **strings = PyMem_Calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < PyTuple_Size(tuple); i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings[i])) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    }
    return strings;
}

static size_t doubles_in(const Py_buffer *buffer) {
    return (size_t)buffer->len / sizeof(double);
}

static void release(Py_buffer *buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        PyBuffer_Release(&buffers[i]);
}

#define CALL(name) static PyObject *name(__attribute__((unused)) PyObject *module, PyObject *args)

static PyObject *words_of(size_t setting) {
    PyObject *words = PyList_New(0);
    for (size_t i = 0; words && debye_setting_word(setting, i); i++) {
        PyObject *word = text_of(debye_setting_word(setting, i));
        if (!word || PyList_Append(words, word) != 0)
            Py_CLEAR(words);
        Py_XDECREF(word);
    }
    return words;
}

CALL(about) {
    (void)args;
    PyObject *settings = PyList_New(0);
    for (size_t i = 0; settings && debye_setting_at(i); i++) {
        const debye_setting *one = debye_setting_at(i);
        PyObject *row = Py_BuildValue("szssN", one->name, one->fallback, one->summary,
                                      debye_setting_type(i), words_of(i));
        if (!row || PyList_Append(settings, row) != 0)
            Py_CLEAR(settings);
        Py_XDECREF(row);
    }
    return Py_BuildValue("ssN", debye_version(), debye_back_ends(), settings);
}

CALL(create) {
    (void)args;
    debye_job *job = debye_create();
    PyObject *capsule = job ? PyCapsule_New(job, capsule_name, destroy) : PyErr_NoMemory();
    if (!capsule)
        debye_destroy(job);
    return capsule;
}

CALL(set_text) {
    debye_job *job = NULL;
    const char *name = NULL, *value = NULL;
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&sz", to_job, &job, &name, &value))
        return NULL;
    return outcome(debye_set(job, name, value, &error), &error);
}

CALL(set_numbers) {
    debye_job *job = NULL;
    const char *name = NULL;
    Py_buffer numbers;
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&sy*", to_job, &job, &name, &numbers))
        return NULL;
    const debye_status status =
        debye_set_numbers(job, name, numbers.buf, doubles_in(&numbers), &error);
    release(&numbers, 1);
    return outcome(status, &error);
}

CALL(set_strings) {
    debye_job *job = NULL;
    const char *name = NULL;
    PyObject *tuple = NULL;
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&sO!", to_job, &job, &name, &PyTuple_Type, &tuple))
        return NULL;
    const char **strings = strings_of(tuple);
    if (!strings)
        return NULL;
    const debye_status status =
        debye_set_strings(job, name, strings, (size_t)PyTuple_Size(tuple), &error);
    PyMem_Free((void *)strings);
    return outcome(status, &error);
}

/* For "O&": the data of an array, or NULL for None. They last while the call holds its arguments
   and the GIL. */
static int to_data(PyObject *array, void *data) {
    Py_buffer buffer = {0};
    if (array != Py_None && PyObject_GetBuffer(array, &buffer, PyBUF_SIMPLE) != 0)
        return 0;
    memcpy(data, (const void *)&buffer.buf, sizeof buffer.buf);
    PyBuffer_Release(&buffer);
    return 1;
}

/* For "O&": as strings_of, and NULL for an empty tuple. */
static int to_texts(PyObject *tuple, void *texts) {
    const bool is_empty = PyTuple_Size(tuple) == 0;
    *(const char ***)texts = is_empty || PyErr_Occurred() ? NULL : strings_of(tuple);
    return !PyErr_Occurred();
}

/* In the order of pack() in _structure.py. Free the texts after a failure too. */
static bool take_member(PyObject *member, debye_structure *atoms, debye_atom_details *details) {
    Py_ssize_t count = 0;
    int repeats[3], is_from_pdb = 0, has_types = 0;
    if (!PyArg_ParseTuple(
            member, "nO&O&O&O&O&O&O&O&O&O&O&O&O&O&ppppp", &count, to_data, &atoms->xyz, to_data,
            &atoms->types, to_data, &atoms->occupancy, to_data, &atoms->biso, to_data, &atoms->cell,
            to_data, &details->residue_numbers, to_data, &details->masses, to_data, &details->sites,
            to_data, &details->conformers, to_data, &details->insertions, to_texts, &atoms->labels,
            to_texts, &details->names, to_texts, &details->residues, to_texts, &details->chains,
            &repeats[0], &repeats[1], &repeats[2], &is_from_pdb, &has_types))
        return false;
    atoms->count = details->count = (size_t)count;
    while (atoms->labels && atoms->labels[atoms->type_count])
        atoms->type_count++;
    for (int axis = 0; axis < 3; axis++)
        atoms->is_open[axis] = !repeats[axis];
    details->is_from_pdb = is_from_pdb;
    details->labels_are_types = has_types;
    return true;
}

/* Of the phase that is named, or else of the job. One member that stands for several is a stack. */
CALL(set_batch) {
    debye_job *job = NULL;
    const char *phase = NULL;
    Py_ssize_t count = 0;
    PyObject *members = NULL;
    const double *cells = NULL;
    int are_frames = 0;
    if (!PyArg_ParseTuple(args, "O&znO!O&p", to_job, &job, &phase, &count, &PyTuple_Type, &members,
                          to_data, &cells, &are_frames))
        return NULL;
    const Py_ssize_t given = PyTuple_Size(members);
    debye_structure *atoms = PyMem_Calloc((size_t)given + 1, sizeof *atoms);
    debye_atom_details *details = PyMem_Calloc((size_t)given + 1, sizeof *details);
    bool is_sound = atoms && details;
    if (!is_sound)
        PyErr_NoMemory();
    Py_ssize_t taken = 0;
    for (; is_sound && taken < given; taken++)
        is_sound = take_member(PyTuple_GetItem(members, taken), &atoms[taken], &details[taken]);
    const debye_batch batch = {(size_t)count, atoms, details, given < count, cells, are_frames};
    debye_error error;
    PyObject *result = is_sound ? outcome(phase ? debye_set_phase_atoms(job, phase, &batch, &error)
                                                : debye_set_batch(job, &batch, &error),
                                          &error)
                                : NULL;
    for (Py_ssize_t i = 0; i < taken; i++) {
        PyMem_Free((void *)atoms[i].labels);
        PyMem_Free((void *)details[i].names);
        PyMem_Free((void *)details[i].residues);
        PyMem_Free((void *)details[i].chains);
    }
    PyMem_Free(atoms);
    PyMem_Free(details);
    return result;
}

/* Each curve is (x, y, sigma or None). */
CALL(set_curves) {
    debye_job *job = NULL;
    const char *name = NULL;
    PyObject *tuple = NULL;
    if (!PyArg_ParseTuple(args, "O&sO!", to_job, &job, &name, &PyTuple_Type, &tuple))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(tuple);
    debye_curve *curves = PyMem_Calloc((size_t)count + 1, sizeof *curves);
    if (!curves)
        return PyErr_NoMemory();
    bool is_sound = true;
    for (Py_ssize_t i = 0; is_sound && i < count; i++) {
        PyObject *x = NULL;
        is_sound = PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "OO&O&", &x, to_data, &curves[i].y,
                                    to_data, &curves[i].sigma) &&
                   to_data(x, (void *)&curves[i].x);
        curves[i].count = is_sound ? (size_t)PyObject_Length(x) : 0;
    }
    debye_error error;
    PyObject *result =
        is_sound ? outcome(debye_set_curves(job, name, curves, (size_t)count, &error), &error)
                 : NULL;
    PyMem_Free(curves);
    return result;
}

CALL(move_atoms) {
    debye_job *job = NULL;
    Py_buffer of[2];
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&y*z*", to_job, &job, &of[0], &of[1]))
        return NULL;
    const debye_status status =
        debye_move_atoms(job, doubles_in(&of[0]) / 3, of[0].buf, of[1].buf, &error);
    release(of, 2);
    return outcome(status, &error);
}

CALL(set_data) {
    debye_job *job = NULL;
    Py_buffer of[3];
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&z*z*z*", to_job, &job, &of[0], &of[1], &of[2]))
        return NULL;
    const debye_status status =
        debye_set_data(job, doubles_in(&of[0]), of[0].buf, of[1].buf, of[2].buf, &error);
    release(of, 3);
    return outcome(status, &error);
}

CALL(ask_for) {
    debye_job *job = NULL;
    const char *name = NULL;
    int wanted = 0;
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&sp", to_job, &job, &name, &wanted))
        return NULL;
    return outcome(debye_ask_for(job, name, wanted, &error), &error);
}

typedef struct {
    const char *name, *path;
    double seconds;
} work_task;

static debye_status do_task(debye_job *job, void *arguments, debye_error *error) {
    const work_task *task = arguments;
    if (strcmp(task->name, "read") == 0)
        return debye_read_run_file(job, task->path, error);
    if (strcmp(task->name, "describe") == 0)
        return debye_describe(job, error);
    if (strcmp(task->name, "validate") == 0)
        return debye_validate(job, task->seconds, NULL, error);
    return strcmp(task->name, "write") == 0 ? debye_write(job, NULL, error) : debye_run(job, error);
}

/* Gives the outcome and the notes, or raises what a signal or `progress` raised. */
CALL(work) {
    debye_job *job = NULL;
    work_task task = {0};
    errand self = {do_task, .arguments = &task};
    if (!PyArg_ParseTuple(args, "O&sOyd", to_job, &job, &task.name, &self.progress, &task.path,
                          &task.seconds))
        return NULL;
    PyObject *notes = errand_run(job, &self);
    return notes ? Py_BuildValue("NN", outcome(self.status, &self.error), notes) : NULL;
}

typedef struct {
    const char *name;
    Py_buffer weights;
    debye_derivatives into;
} gradient_task;

static debye_status do_gradient(debye_job *job, void *arguments, debye_error *error) {
    gradient_task *task = arguments;
    return debye_gradient(job, task->name, task->weights.buf, doubles_in(&task->weights),
                          &task->into, error);
}

/* As work, and gives the number of atoms too. Each of the three arrays is None or is written to. */
CALL(gradient) {
    debye_job *job = NULL;
    gradient_task task = {0};
    errand self = {do_gradient, .arguments = &task};
    Py_ssize_t count = 0;
    Py_buffer of[3];
    if (!PyArg_ParseTuple(args, "O&sOy*nz*z*z*", to_job, &job, &task.name, &self.progress,
                          &task.weights, &count, &of[0], &of[1], &of[2]))
        return NULL;
    task.into = (debye_derivatives){(size_t)count, of[0].buf, of[1].buf, of[2].buf};
    PyObject *notes = errand_run(job, &self);
    release(&task.weights, 1);
    release(of, 3);
    return notes ? Py_BuildValue("NNn", outcome(self.status, &self.error), notes,
                                 (Py_ssize_t)task.into.count)
                 : NULL;
}

typedef struct {
    const char *name;
    debye_arrays atoms;
    void *rows;
    Py_ssize_t row_count;
    debye_array_derivatives into;
} array_task;

static debye_status do_arrays(debye_job *job, void *arguments, debye_error *error) {
    const array_task *task = arguments;
    const size_t count = (size_t)task->row_count;
    if (task->into.positions || task->into.occupancy || task->into.biso)
        return debye_differentiate(job, task->name, &task->atoms, task->rows, count, &task->into,
                                   error);
    return debye_evaluate(job, task->name, &task->atoms, task->rows, count, error);
}

/* For "O&". */
static int to_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

/* As work. A negative GPU is the host. With no address for a derivative, it writes the values. */
CALL(on_arrays) {
    debye_job *job = NULL;
    array_task task = {0};
    debye_arrays *atoms = &task.atoms;
    errand self = {do_arrays, &task, .progress = Py_None};
    Py_ssize_t count = 0;
    int is_single = 0;
    if (!PyArg_ParseTuple(
            args, "O&spiO&nnO&O&O&O&O&O&O&", to_job, &job, &task.name, &is_single, &atoms->gpu,
            to_address, &atoms->stream, &count, &task.row_count, to_address, &task.rows, to_address,
            &atoms->positions, to_address, &atoms->occupancy, to_address, &atoms->biso, to_address,
            &task.into.positions, to_address, &task.into.occupancy, to_address, &task.into.biso))
        return NULL;
    atoms->count = (size_t)count;
    atoms->is_single = is_single;
    atoms->is_on_gpu = atoms->gpu >= 0;
    PyObject *notes = errand_run(job, &self);
    return notes ? Py_BuildValue("NN", outcome(self.status, &self.error), notes) : NULL;
}

/* A copy of each column by its name, or None. A negative frame stands for the mean. */
CALL(table) {
    debye_job *job = NULL;
    const char *name = NULL;
    Py_ssize_t frame = 0;
    if (!PyArg_ParseTuple(args, "O&sn", to_job, &job, &name, &frame))
        return NULL;
    const debye_table *found =
        frame < 0 ? debye_result(job, name) : debye_frame_result(job, name, (size_t)frame);
    PyObject *columns = found ? PyDict_New() : Py_NewRef(Py_None);
    for (size_t i = 0; found && columns && i < found->columns; i++) {
        PyObject *column = PyByteArray_FromStringAndSize(
            (const char *)found->column[i], (Py_ssize_t)(found->rows * sizeof(double)));
        if (!column || PyDict_SetItemString(columns, found->name[i], column) != 0)
            Py_CLEAR(columns);
        Py_XDECREF(column);
    }
    return columns;
}

CALL(frame_count) {
    debye_job *job = NULL;
    return PyArg_ParseTuple(args, "O&", to_job, &job) ? PyLong_FromSize_t(debye_frame_count(job))
                                                      : NULL;
}

CALL(copy_frames) {
    debye_job *job = NULL;
    const char *name = NULL;
    Py_ssize_t column = 0;
    Py_buffer values;
    debye_error error;
    if (!PyArg_ParseTuple(args, "O&snw*", to_job, &job, &name, &column, &values))
        return NULL;
    const debye_status status =
        debye_copy_frames(job, name, (size_t)column, values.buf, doubles_in(&values), &error);
    release(&values, 1);
    return outcome(status, &error);
}

/* The outcome, and the text of the "plot" or of a phase's "particle". */
CALL(text) {
    debye_job *job = NULL;
    const char *output = NULL, *phase = NULL;
    if (!PyArg_ParseTuple(args, "O&sz", to_job, &job, &output, &phase))
        return NULL;
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return PyErr_NoMemory();
    debye_error error;
    const debye_status status = strcmp(output, "plot") == 0
                                    ? debye_write_plot(job, stream, &error)
                                    : debye_write_particle(job, phase, stream, &error);
    PyObject *result = fclose(stream) == 0
                           ? Py_BuildValue("Ny#", outcome(status, &error), bytes, (Py_ssize_t)size)
                           : PyErr_NoMemory();
    free(bytes);
    return result;
}

CALL(report) {
    debye_job *job = NULL;
    return PyArg_ParseTuple(args, "O&", to_job, &job) ? text_of(debye_report(job)) : NULL;
}

#define METHOD(name)                                                                               \
    { #name, name, METH_VARARGS, NULL }
static PyMethodDef methods[] = {METHOD(about),
                                METHOD(create),
                                METHOD(set_text),
                                METHOD(set_numbers),
                                METHOD(set_strings),
                                METHOD(set_batch),
                                METHOD(set_curves),
                                METHOD(move_atoms),
                                METHOD(set_data),
                                METHOD(ask_for),
                                METHOD(work),
                                METHOD(gradient),
                                METHOD(table),
                                METHOD(frame_count),
                                METHOD(copy_frames),
                                METHOD(text),
                                METHOD(report),
                                METHOD(on_arrays),
                                {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "debye._native",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    return PyModule_Create(&definition);
}
