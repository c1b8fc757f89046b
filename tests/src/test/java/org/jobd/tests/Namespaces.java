package org.jobd.tests;

/** Puts a lab's hosts a and b, before they start, each in a network namespace of its own. */
final class Namespaces implements AutoCloseable {
  private final Lab lab;
  private final Shell shell;

  Namespaces(Lab lab) {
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
  }

  String name(String host) {
    return lab.root.getFileName() + host;
  }

  static String address(String host) {
    return "192.0.2." + (host.charAt(0) - 'a' + 1);
  }

  Shell in(String host) {
    return shell.through("nsenter", "--net=/run/netns/" + name(host));
  }

  /** Joins the two directly. */
  void connect() {
    in("a").out("ip link add eth0 type veth peer name eth0 netns " + name("b"));
    lab.hosts().forEach(host -> raise(host.name));
  }

  void raise(String host) {
    in(host)
        .out(
            "ip address add "
                + address(host)
                + "/24 dev eth0; ip link set eth0 up; ip link set lo up");
  }

  @Override
  public void close() {
    lab.hosts().forEach(host -> shell.run("ip netns delete " + name(host.name)));
  }
}
