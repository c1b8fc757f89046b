package org.jobd.daemon.core.admission;

import org.jobd.daemon.core.protocol.ToExecutor;

/**
 * This host's speed, as a weighted geometric mean of the samples that submitters send. It is
 * published in steps, so that hosts of much the same speed count as equal and share the work.
 */
final class SpeedEstimate {
  /** The weight of the first guess, that the host is like the others. */
  private static final double FIRST_WEIGHT = 0.5;

  /** Older samples fade once they weigh this much together. */
  private static final double MAX_WEIGHT = 20;

  /** A job may have changed between two runs, so a sample is held to a factor of 16 either way. */
  private static final double MAX_DEVIATION = Math.log(16);

  /** The range of {@code speed} in jobd.conf. */
  private static final double MAX_LOG_SPEED = Math.log(100);

  /** Three steps double the speed. */
  private static final double STEP = Math.log(2) / 3;

  private double logSpeed;
  private double weight = FIRST_WEIGHT;
  private long publishedSteps;

  double speed() {
    return Math.exp(publishedSteps * STEP);
  }

  /** Returns whether {@link #speed} has changed. */
  boolean add(ToExecutor.SpeedSample sample) {
    double sampleWeight = Math.min(1, sample.weight());
    weight = Math.min(MAX_WEIGHT, weight + sampleWeight);
    double deviation = clamp(Math.log(sample.speed()) - logSpeed, MAX_DEVIATION);
    logSpeed = clamp(logSpeed + deviation * sampleWeight / weight, MAX_LOG_SPEED);
    // More than half a step, or an estimate between two steps would keep changing the record.
    if (Math.abs(logSpeed / STEP - publishedSteps) < 0.8) {
      return false;
    }
    publishedSteps = Math.round(logSpeed / STEP);
    return true;
  }

  private static double clamp(double value, double limit) {
    return Math.max(-limit, Math.min(limit, value));
  }
}
