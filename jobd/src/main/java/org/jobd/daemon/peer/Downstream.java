package org.jobd.daemon.peer;

import java.util.List;
import org.jobd.daemon.core.ToSubmitter;
import org.jobd.jsh.job.HostNames;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Message;

/** A frame from an executor to a submitter. */
sealed interface Downstream extends Message
    permits Hello, Downstream.ForCore, Downstream.OfJob, Downstream.Jobs, Downstream.Done {
  /** For the submitter's core. */
  record ForCore(ToSubmitter message) implements Downstream {
    @Override
    public void encode(Encoder out) {
      if (message instanceof ToSubmitter.Answer answer) {
        Listings.write(
            out.u8(1).u64(answer.ticket()).choice(answer.verdict()).u64(answer.leaseMillis()),
            answer.record());
      } else if (message instanceof ToSubmitter.Report report) {
        Listings.write(out.u8(2), report.record());
      } else if (message instanceof ToSubmitter.Beat beat) {
        out.u8(3).u64(beat.stampMillis()).u64(beat.wallMillis()).flag(beat.wantsEcho());
      } else if (message instanceof ToSubmitter.Seen seen) {
        out.u8(7).u64(seen.look()).directoryIdentity(seen.identity());
        out.flag(seen.hasToken()).flag(seen.declared()).flag(seen.barred()).text(seen.trouble());
      } else {
        ToSubmitter.Records records = (ToSubmitter.Records) message;
        out.u8(4).u64(records.cursor()).list(records.records(), Listings::write);
      }
    }
  }

  /** From the job that runs on a ticket. */
  record OfJob(long ticket, FromJob message) implements Downstream {
    @Override
    public void encode(Encoder out) {
      message.encode(out.u8(5).u64(ticket));
    }
  }

  /** Answers {@link Upstream.ListJobs}, in the order of asking. */
  record Jobs(List<JobStatus> jobs) implements Downstream {
    private static final int MOST = 10_000;

    @Override
    public void encode(Encoder out) {
      out.u8(6).list(jobs, Listings::write);
    }
  }

  /** Answers {@link Upstream.Drain}, in the order of asking. The trouble is empty if it obeyed. */
  record Done(String trouble) implements Downstream {
    @Override
    public void encode(Encoder out) {
      out.u8(8).text(trouble);
    }
  }

  static Downstream decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> Hello.decode(in);
      case 1 ->
          new ForCore(
              new ToSubmitter.Answer(
                  in.u64(),
                  in.choice(ToSubmitter.Verdict.values()),
                  in.u64(),
                  Listings.hostRecord(in)));
      case 2 -> new ForCore(new ToSubmitter.Report(Listings.hostRecord(in)));
      case 3 -> new ForCore(new ToSubmitter.Beat(in.u64(), in.u64(), in.flag()));
      case 4 ->
          new ForCore(
              new ToSubmitter.Records(
                  in.u64(), in.list(HostNames.MAX_HOSTS + 1, Listings::hearsay)));
      case 5 -> new OfJob(in.u64(), FromJob.decode(in));
      case 6 -> new Jobs(in.list(Jobs.MOST, Listings::jobStatus));
      case 7 ->
          new ForCore(
              new ToSubmitter.Seen(
                  in.u64(), in.directoryIdentity(), in.flag(), in.flag(), in.flag(), in.text()));
      case 8 -> new Done(in.text());
      default -> throw Decoder.unknownType(type);
    };
  }
}
