package org.jobd.tests;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;

/** Puts a lab's hosts, before they start, each in a network namespace of its own. */
final class Namespaces implements AutoCloseable {
  private static final String HUB = "hub";

  private final Lab lab;
  private final Shell shell;

  Namespaces(Lab lab) {
    Machine.needsRoot();
    Machine.needsPrograms("ip");
    this.lab = lab;
    this.shell = lab.on("a");
    String lines = "";
    for (Lab.Host host : lab.hosts()) {
      shell.out("ip netns add " + name(host.name));
      host.shell = host.shell.through("nsenter", "--net=/run/netns/" + name(host.name));
      host.configure("listen = \"" + address(host.name) + ":" + host.port + "\"");
      lines += host.line.replace("127.0.0.1", address(host.name));
    }
    for (Lab.Host host : lab.hosts()) {
      host.trust(lines);
    }
    shell.out("ip netns add " + name(HUB));
  }

  private String name(String host) {
    return lab.root.getFileName() + host;
  }

  private static String address(String host) {
    return "192.0.2." + (host.charAt(0) - 'a' + 1);
  }

  /** Returns a command that runs its arguments in the host's namespace. */
  String enter(String host) {
    return "nsenter --net=/run/netns/" + name(host);
  }

  Shell in(String host) {
    return shell.through("nsenter", "--net=/run/netns/" + name(host));
  }

  /** Joins the hosts to a bridge. Whatever goes to or from host a is delayed this long. */
  void connect(int delayMillis) {
    Shell hub = in(HUB);
    hub.out("ip link add hub up type bridge");
    for (Lab.Host host : lab.hosts()) {
      boolean delayed = delayMillis > 0 && host.name.equals("a");
      hub.out(
          "ip link add to-" + host.name + " up type veth peer name eth0 netns " + name(host.name));
      if (delayed) {
        delay(delayMillis);
      }
      hub.out("ip link set to-" + host.name + " master " + (delayed ? "far" : "hub"));
      in(host.name)
          .out(
              "ip address add "
                  + address(host.name)
                  + "/24 dev eth0; ip link set eth0 up; ip link set lo up");
    }
  }

  /** Makes a second bridge, behind VDE's wirefilter, since not every kernel has netem. */
  private void delay(int millis) {
    Machine.needsPrograms("vde_switch", "wirefilter");
    Shell hub = in(HUB);
    hub.out(
        "set -e; ip link add far up type bridge; for end in far hub; do ip tuntap add $end-tap mode tap; ip link set $end-tap up master $end; done");
    Path socket = lab.root.resolve("vde");
    hub.start("sleep infinity | vde_switch --hub --tap far-tap --sock " + socket);
    Wait.until("vde_switch listens", () -> Files.exists(socket.resolve("ctl")));
    hub.start("sleep infinity | wirefilter -v " + socket + ":tap://hub-tap -d " + millis);
  }

  /** Drops all that comes to a host. */
  void deafen(String host) {
    Machine.needsPrograms("nft");
    in(host)
        .out(
            "nft add table inet cut; nft add chain inet cut in '{ type filter hook input priority 0; policy drop; iifname lo accept; }'");
  }

  void heal(String host) {
    in(host).out("nft flush ruleset");
  }

  double roundTripMillis(String from, String to) {
    Machine.needsPrograms("ping");
    return Double.parseDouble(
        in(from).out("ping -q -c 20 -i 0.03 " + address(to) + " | awk -F/ '/^rtt/ { print $5 }'"));
  }

  /** Returns how many bytes the host has sent and received, with their headers. */
  long bytesMoved(String host) {
    JsonNode counts = in(host).json("ip -json -stats link show eth0").get(0).get("stats64");
    return counts.get("rx").get("bytes").asLong() + counts.get("tx").get("bytes").asLong();
  }

  @Override
  public void close() {
    lab.hosts().forEach(host -> shell.run("ip netns delete " + name(host.name)));
    shell.run("ip netns delete " + name(HUB));
  }
}
