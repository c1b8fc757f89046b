package org.jobd.daemon.peer;

import java.util.Map;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.HostConfig;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.ResourceCodec;

/** Encodes and decodes the host records and leases that links carry. */
final class HostRecordCodec {
  private HostRecordCodec() {}

  static void write(Encoder out, HostRecord record) {
    HostRecord.Load load = record.load();
    out.text(record.name())
        .u64(record.boot())
        .u64(record.sequence())
        .u64(record.gossipVersion())
        .flag(record.draining())
        .flag(record.ownerActive());
    out.u32(load.cpus())
        .u32(Math.round(load.speed() * 100))
        .u32(Math.round(load.average() * 100))
        .u32(load.otherProcesses());
    out.u64(load.memoryTotalBytes()).u64(load.memoryFreeBytes()).u64(load.memoryForJobsBytes());
    out.u32(record.slots())
        .u32(record.usedSlots())
        .list(record.types().entrySet(), HostRecordCodec::write);
    out.list(
        record.resources().entrySet(),
        (to, resource) ->
            to.text(resource.getKey())
                .u32(resource.getValue().items())
                .u32(resource.getValue().used()));
    ResourceCodec.write(out, record.attributes());
    out.choice(record.views().status()).text(record.views().architecture());
  }

  private static void write(Encoder out, Map.Entry<String, HostRecord.TypeUse> type) {
    HostRecord.TypeUse use = type.getValue();
    out.text(type.getKey()).u32(use.slots()).u32(use.usedSlots()).u64(use.memoryBytes());
    ResourceCodec.write(out, use.template());
  }

  static HostRecord hostRecord(Decoder in) {
    return new HostRecord(
        in.text(),
        in.u64(),
        in.u64(),
        in.u64(),
        in.flag(),
        in.flag(),
        new HostRecord.Load(
            in.u32(), in.u32() / 100f, in.u32() / 100f, in.u32(), in.u64(), in.u64(), in.u64()),
        in.u32(),
        in.u32(),
        in.map(HostConfig.MAX_TYPES, HostRecordCodec::type),
        in.map(Items.MAX_RESOURCES, from -> new HostRecord.ItemUse(from.u32(), from.u32())),
        ResourceCodec.attributes(in),
        new ViewSupport(in.choice(ViewSupport.Status.values()), in.text()));
  }

  private static HostRecord.TypeUse type(Decoder in) {
    return new HostRecord.TypeUse(in.u32(), in.u32(), in.u64(), ResourceCodec.template(in));
  }

  static void write(Encoder out, ToSubmitter.RelayedRecord relayed) {
    write(out, relayed.record());
    out.u64(relayed.ageMillis());
  }

  static ToSubmitter.RelayedRecord relayed(Decoder in) {
    return new ToSubmitter.RelayedRecord(hostRecord(in), in.u64());
  }

  static void write(Encoder out, Lease lease) {
    out.u64(lease.stampMillis()).u64(lease.millis());
  }

  static Lease lease(Decoder in) {
    return new Lease(in.u64(), in.u64());
  }
}
