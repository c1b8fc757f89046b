package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.resource.JobOrigin;

/** The hosts that jobd.hosts trusts, indexed by name and by key. */
public final class Trust {
  private final Map<String, KnownHost> byName = new HashMap<>();
  private final Map<HostKey, List<KnownHost>> byKey = new HashMap<>();
  private final String self;
  private final HostKey ownKey;

  public Trust(List<KnownHost> hosts, String self, HostKey ownKey) {
    this.self = self;
    this.ownKey = ownKey;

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

  boolean lists(String name) {
    return byName.containsKey(name);
  }

  /**
   * Applies jobd.hosts to the host that a controller's job was submitted on, so that no host gains
   * rights here by going through a controller.
   */
  Accounts.AccountChoice confirmOrigin(
      JobOrigin origin, Accounts.Account account, Accounts accounts) {
    KnownHost host = byName.get(origin.host());
    if (host == null) {
      return new Accounts.Refusal("its jobd.hosts does not list " + origin.host());
    }
    return origin.host().equals(self)
            || accounts.choose(host, origin.isSystem(), account.user()).equals(account)
        ? account
        : new Accounts.Refusal(
            "its jobd.hosts does not let " + origin.host() + " run jobs as " + account.user());
  }

  boolean lists(KnownHost host) {
    return host.equals(byName.get(host.name()));
  }

  /**
   * Returns the listed host that has this key and announces this name. Hosts that share a key are
   * told apart by their exact names.
   */
  public Optional<KnownHost> identify(String announced, HostKey key) {
    KnownHost named = byName.get(announced);
    if (named != null) {
      return named.key().equals(key) && !announced.equals(self)
          ? Optional.of(named)
          : Optional.empty();
    }
    List<KnownHost> holders = byKey.getOrDefault(key, List.of());
    return holders.size() == 1 && !key.equals(ownKey)
        ? Optional.of(holders.get(0)).filter(host -> host.matchesName(announced))
        : Optional.empty();
  }
}
