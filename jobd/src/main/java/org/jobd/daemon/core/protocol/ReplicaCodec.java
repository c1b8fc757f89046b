package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Set;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;

/** Encodes and decodes the states of controllers, which pass between hosts and are stored. */
public final class ReplicaCodec {
  /** While controllers are being replaced, the old and the new are members together. */
  private static final int MAX_MEMBERS = 4 * ReplicaState.MAX_CONTROLLERS;

  private ReplicaCodec() {}

  public static void write(Encoder out, ReplicaState state) {
    write(out, state.self())
        .list(state.listed(), Encoder::text)
        .optional(state.group(), ReplicaCodec::write)
        .choice(state.role())
        .u32(state.term())
        .list(state.lags().entrySet(), (to, lag) -> to.text(lag.getKey()).u64(lag.getValue()))
        .error(state.error());
  }

  public static ReplicaState state(Decoder in) {
    return new ReplicaState(
        member(in),
        Set.copyOf(in.list(ReplicaState.MAX_CONTROLLERS, Decoder::text)),
        in.optional(ReplicaCodec::group),
        in.choice(ReplicaState.Role.values()),
        in.u32(),
        in.map(MAX_MEMBERS, Decoder::u64),
        in.error());
  }

  public static void write(Encoder out, ReplicaState.Group group) {
    write(out.u64(group.queue()), group.founders()).u64(group.index());
    write(write(out, group.members()), group.voters());
  }

  public static ReplicaState.Group group(Decoder in) {
    return new ReplicaState.Group(in.i64(), members(in), in.u64(), members(in), members(in));
  }

  public static Encoder write(Encoder out, ReplicaState.Member member) {
    return out.text(member.host()).u64(member.incarnation());
  }

  public static ReplicaState.Member member(Decoder in) {
    return new ReplicaState.Member(in.text(), in.i64());
  }

  public static Encoder write(Encoder out, List<ReplicaState.Member> members) {
    return out.list(members, ReplicaCodec::write);
  }

  public static List<ReplicaState.Member> members(Decoder in) {
    return in.list(MAX_MEMBERS, ReplicaCodec::member);
  }
}
