package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.HostKey;
import org.jobd.daemon.core.KnownHost;

/** Who jobd.hosts lets in. */
public final class Trust {
  private final Map<String, KnownHost> byName = new HashMap<>();
  private final Map<HostKey, List<KnownHost>> byKey = new HashMap<>();
  private final String self;
  private final HostKey ownKey;
  private final String account;

  /** The account is the one that jobs run as here. */
  public Trust(List<KnownHost> hosts, String self, HostKey ownKey, String account) {
    this.self = self;
    this.ownKey = ownKey;
    this.account = account;
    for (KnownHost host : hosts) {
      byName.put(host.name(), host);
      byKey.computeIfAbsent(host.key(), key -> new ArrayList<>()).add(host);
    }
  }

  public String self() {
    return self;
  }

  KnownHost listed(String name) {
    return requireNonNull(byName.get(name), name);
  }

  /** Returns the listed host that has this key and announces this name, if it may call us. */
  public Optional<KnownHost> admit(String announced, HostKey key) {
    return identify(announced, key)
        .filter(host -> host.account().isEmpty() || host.account().equals(account));
  }

  /** Hosts that share a key are told apart by their exact names; a key of its own says enough. */
  Optional<KnownHost> identify(String announced, HostKey key) {
    KnownHost named = byName.get(announced);
    if (named != null) {
      return named.key().equals(key) && !announced.equals(self)
          ? Optional.of(named)
          : Optional.empty();
    }
    List<KnownHost> holders = byKey.getOrDefault(key, List.of());
    return holders.size() == 1 && !key.equals(ownKey)
        ? Optional.of(holders.get(0)).filter(host -> host.answersTo(announced))
        : Optional.empty();
  }
}
