/* Where to draw between two states, and how a correction fades. */
#include "client/predict/state.h"

#define LN_2 0.6931

float lockstep_predictor_alpha(const lockstep_predictor *predictor) {
    double alpha = predictor->position - predictor->head + 1;
    return (float)(alpha < 0 ? 0 : alpha > 1 ? 1 : alpha);
}

/* 2 to the power of -halvings, closely enough, and without the maths library. */
static double decay(double halvings) {
    double x = LN_2 * halvings;
    return 1 / (1 + x * (1 + x * (1.0 / 2 + x / 6)));
}

double lockstep_predictor_smooth(const lockstep_predictor *predictor, lockstep_smoother *smoother,
                                 double previous, double current) {
    double steps = (double)predictor->head - (double)smoother->frames;
    double elapsed_ms = (double)(predictor->render_ns - smoother->at_ns) / (double)LS_MS;
    double offset = smoother->offset;
    if (smoother->rollbacks != predictor->stats.rollbacks) {
        /* The correction is the last drawn value less its new version, estimated by the last step's motion.
         */
        offset += smoother->last - (current - (current - previous) * steps);
    }
    bool is_recent =
        smoother->frames > 0 && steps <= predictor->options.window && predictor->options.smoothing_ms > 0;
    *smoother =
        (lockstep_smoother){is_recent ? offset * decay(elapsed_ms / predictor->options.smoothing_ms) : 0,
                            current, predictor->render_ns, predictor->stats.rollbacks, predictor->head};
    return previous + (current - previous) * lockstep_predictor_alpha(predictor) + smoother->offset;
}
