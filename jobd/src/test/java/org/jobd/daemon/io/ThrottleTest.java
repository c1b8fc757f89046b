package org.jobd.daemon.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private final List<String> started = new ArrayList<>();

  private Throttle.Permit request(Throttle throttle, long weight, String name) {
    return throttle.request(weight, permit -> started.add(name));
  }

  @Test
  void workStartsInItsOrderAndAPermitIsReleasedOnce() {
    Throttle throttle = new Throttle(2);
    Throttle.Permit first = request(throttle, 1, "a");
    request(throttle, 1, "b");
    request(throttle, 1, "withdrawn").release();
    request(throttle, 1, "c");
    request(throttle, 1, "d");
    first.release();
    first.release();
    assertThat(started).containsExactly("a", "b", "c");
  }

  @Test
  void workThatIsTooHeavyRunsAlone() {
    Throttle throttle = new Throttle(10);
    Throttle.Permit light = request(throttle, 1, "light");
    request(throttle, 50, "heavy");
    request(throttle, 1, "later");
    light.release();
    assertThat(started).containsExactly("light", "heavy");
  }

  @Test
  void aLongQueueOfWorkThatEndsAtOnceIsWorkedOff() {
    Throttle throttle = new Throttle(1);
    Throttle.Permit first = request(throttle, 1, "first");
    IntStream.range(0, 50_000).forEach(n -> throttle.request(Throttle.Permit::release));
    request(throttle, 1, "last");
    first.release();
    assertThat(started).containsExactly("first", "last");
  }
}
