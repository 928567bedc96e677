#include "statistics.h"

#include <stdlib.h>

static int compare(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_percentile(double *values, size_t count, size_t percent) {
    qsort(values, count, sizeof *values, compare);
    size_t rank = (count * percent + 99) / 100;
    return values[rank > 0 ? rank - 1 : 0];
}

double bench_fit_line(double *values, size_t count) {
    double middle = (double)(count - 1) / 2;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += values[i] / (double)count;
    }
    double covariance = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        double x = (double)i - middle;
        covariance += x * (values[i] - mean);
        variance += x * x;
    }
    double slope = covariance / variance;
    for (size_t i = 0; i < count; i++) {
        double residual = values[i] - mean - slope * ((double)i - middle);
        values[i] = residual < 0 ? -residual : residual;
    }
    return slope;
}
