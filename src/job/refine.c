/* The rounds of a fit. The pairs are counted again only when the values have left what they were
   counted for. */
#include "job/refine.h"

#include "job/free_sizes.h"

enum { MOST_ROUNDS = 4, MOST_WEIGHINGS = 4 };

/* What is done to each member in turn. */
typedef enum { COUNT_VARIED, CORRECT_SIZES, MAKE_EXACT, COUNT_FINAL } member_step;

static debye_status step_member(fit_member *member, const double *values, member_step step,
                                debye_error *error) {
    ensemble *frames = &member->model;
    if (step == MAKE_EXACT)
        return member_update(member, values, true, error);
    if ((step == CORRECT_SIZES && !ensemble_has_rough_sizes(frames)) ||
        (step == COUNT_FINAL && member->is_final))
        return DEBYE_OK;
    member->is_known = false;
    return step == CORRECT_SIZES ? ensemble_correct_sizes(frames, values, error)
                                 : ensemble_count(frames, values, step == COUNT_VARIED, error);
}

static debye_status step_members(const refinement *self, member_step step, debye_error *error) {
    const joint_model *joint = self->candidate->joint;
    for (size_t part = 0; part < joint->part_count; part++) {
        const held_part *held = &self->candidate->parts[part];
        for (size_t i = 0; i < held->member_count; i++) {
            const double share = self->whole.share / (double)joint->part_count;
            self->stage->share = share / (double)held->member_count;
            self->stage->done =
                self->whole.done + share * (double)part + self->stage->share * (double)i;
            TRY(joint_locate(joint, part, step_member(&held->members[i], held->values, step, error),
                             error));
        }
    }
    *self->stage = self->whole;
    return DEBYE_OK;
}

/* The curves that follow report this fraction to the caller. */
static debye_status watch_solver(void *context, double fraction, const double *values,
                                 debye_error *error) {
    refinement *self = context;
    self->stage->done = fraction;
    self->stage->share = 1 - fraction;
    return values ? resume_remember_step(self, values, fraction, error) : DEBYE_OK;
}

/* What holds for any of the members. */
typedef struct {
    bool has_rough_sizes, is_stale;
    unsigned effects;
} member_survey;

/* After MAKE_EXACT, it also marks the members whose curves are final. */
static member_survey survey_members(const refinement *self) {
    member_survey found = {0};
    for (size_t part = 0; part < self->candidate->joint->part_count; part++) {
        const held_part *held = &self->candidate->parts[part];
        for (fit_member *member = held->members; member < held->members + held->member_count;
             member++) {
            const curve_state state = ensemble_state(&member->model);
            member->is_final = state == CURVE_FINAL;
            found.is_stale |= state == CURVE_STALE;
            found.has_rough_sizes |= ensemble_has_rough_sizes(&member->model);
            found.effects |= member->model.effects;
        }
    }
    return found;
}

static debye_status solve(refinement *self, bool searches, debye_error *error) {
    const joint_model *joint = self->candidate->joint;
    fit_solution *solution = &self->candidate->found.solution;
    for (int n = 0; n == 0 || (n < MOST_WEIGHINGS && problem_weigh(self, true)); n++) {
        TRY(fit_solve(&self->problem, searches && n == 0, solution, error));
        if (joint->max_states > 0)
            TRY(fit_choose_terms(&self->problem, self->terms, self->candidate->parts->member_count,
                                 joint->max_states, solution, error));
        TRY(problem_take_solution(self, error));
    }
    return free_sizes_solve(self, error);
}

/* The instrument may have reached the end of its grid. */
static bool is_worth_a_round(const refinement *self, double chi2_before) {
    const fit_solution *solution = &self->candidate->found.solution;
    const member_survey members = survey_members(self);
    if (solution->converged)
        return members.is_stale;
    return !solution->ran_out && solution->chi2 < 0.99 * chi2_before && solution->met_no_curve &&
           members.effects & CHANGES_INSTRUMENT;
}

/* The uncertainties are of the values themselves, and the bounds those of their shares. */
static debye_status estimate_plainly(refinement *self, debye_error *error) {
    fit_solution *solution = &self->candidate->found.solution;
    const fit_estimate *searched = solution->parameters;
    solution->parameters = POOL_ARRAY(&self->candidate->memory, fit_estimate, self->problem.count);
    if (!solution->parameters)
        return OUT_OF_MEMORY(error);
    space_show(&self->space, false, self->problem.parameters, solution->parameters);
    TRY(fit_estimate_errors(&self->problem, solution, error));
    /* A fraction's share is all of what is left when the phases after it are absent. */
    for (size_t j = 0; j < self->problem.count; j++)
        if (self->candidate->joint->rows[self->space.row[j]].id != PARAM_FRACTION)
            solution->parameters[j].at_bound = searched[j].at_bound;
    return problem_take_solution(self, error);
}

/* The exact curves differ a little from those that were fitted, which must bring no state in. */
static void hold_unused_states(refinement *self) {
    const fit_candidate *candidate = self->candidate;
    for (size_t t = 0; candidate->joint->max_states > 0 && t < candidate->parts->member_count; t++)
        if (candidate->found.solution.factors[t].value == 0)
            self->terms[t] = (fit_term){0};
}

debye_status refine_parameters(refinement *self, bool searches, debye_error *error) {
    const fit_solution *solution = &self->candidate->found.solution;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const double before = round ? solution->chi2 : INFINITY;
        TRY(step_members(self, COUNT_VARIED, error));
        if (searches && round == 0) {
            TRY(problem_start_scales(self, error));
            TRY(resume_recall_steps(self, error));
        }
        TRY(solve(self, searches && round == 0, error));
        if (survey_members(self).has_rough_sizes && solution->converged) {
            TRY(step_members(self, CORRECT_SIZES, error));
            TRY(solve(self, false, error));
        }
        TRY(step_members(self, MAKE_EXACT, error));
        if (!is_worth_a_round(self, before))
            break;
    }
    return DEBYE_OK;
}

static debye_status refine_from_values(refinement *self, bool searches, debye_error *error) {
    space_show(&self->space, true, self->problem.parameters,
               self->candidate->found.solution.parameters);
    TRY(problem_take_solution(self, error));
    return refine_parameters(self, searches, error);
}

static debye_status find_minimum(refinement *self, debye_error *error) {
    fit_solution *solution = &self->candidate->found.solution;
    const bool moves = self->candidate->joint->parts->model.phases->movement.is_free;
    if (moves)
        TRY(positions_check(self->candidate, error));
    TRY(refine_from_values(self, true, error));
    bool has_new_bounds = false;
    if (survey_members(self).effects & CHANGES_CRYSTAL)
        TRY(space_renew_deltas(&self->space, &has_new_bounds, error));
    if (has_new_bounds)
        TRY(refine_from_values(self, false, error));
    if (moves)
        TRY(positions_refine(self, error));
    if (self->space.has_shares)
        TRY(estimate_plainly(self, error));
    TRY(free_sizes_estimate(self, error));
    TRY(step_members(self, COUNT_FINAL, error));
    self->is_exact = true;
    hold_unused_states(self);
    TRY(fit_solve_linear(&self->problem, solution, error));
    return estimates_list(self, error);
}

debye_status candidate_refine(fit_candidate *candidate, sum_options options, progress_span progress,
                              int max_iterations, debye_error *error) {
    progress_watch(&progress, &options);
    refinement self = {.candidate = candidate,
                       .problem.max_iterations = max_iterations,
                       .whole = progress,
                       .stage = &progress};
    self.problem.watch = candidate->saved ? watch_solver : NULL;
    TRY(free_sizes_check(candidate->joint, error));
    TRY(candidate_open(candidate, &options, error));
    TRY(problem_pose(&self, error));
    const debye_status status = find_minimum(&self, error);
    /* The progress ends with this call. */
    for (size_t part = 0; part < candidate->joint->part_count; part++) {
        const held_part *held = &candidate->parts[part];
        for (size_t i = 0; i < held->member_count; i++)
            held->members[i].model.calc.with.options = held->calc->with.options;
    }
    return status == FIT_NO_CURVE ? DEBYE_BAD_INPUT : status;
}
