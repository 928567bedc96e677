"""Whether a series of samples has levelled off."""
import statistics

WARM_UP_S = 180  # by when the replays have filled their space, and each fault has come three times
SMOOTHING_S = 60  # the sweeps' period, whose sawtooth would otherwise pass for a slope


def level_and_growth(samples: list[tuple[float, float]]) -> tuple[float, float]:
    """Of one process's (seconds since its start, value), after its warm-up: the mean, and the share of it by
    which a line through the one-minute means rises."""
    end = samples[-1][0]
    judged = [(time, value) for time, value in samples if time >= max(WARM_UP_S, end / 4)]
    starts = [time for time, _ in judged if time + SMOOTHING_S <= end]
    means = [statistics.fmean(value for time, value in judged if start <= time < start + SMOOTHING_S)
             for start in starts]
    level = statistics.fmean(means)
    return level, statistics.linear_regression(starts, means).slope * (end - judged[0][0]) / level
