package org.jobd.daemon.local;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.Job;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Launch;

/** The files of {@code --put} and {@code --get}. */
record FileCargo(Launch launch, Freight.Files files) implements Cargo {
  @Override
  public Launch granted(Job job, Job.Grant grant) {
    return launch;
  }

  @Override
  public void load(Shipment shipment) {
    shipment.send(files, List.of(), piece -> Optional.empty());
  }
}
