package org.jobd.daemon.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.text.Text;

/**
 * One entry of {@code resources} in jobd.conf: its items, and where a job finds those that it
 * holds.
 */
public record NamedResource(List<String> items, Optional<String> variable) {
  static Map<String, NamedResource> read(Section root) throws SetupException {
    Map<String, NamedResource> resources = new TreeMap<>();
    for (String name : root.section("resources").map(Section::keys).orElse(List.of())) {
      Section all = root.section("resources").orElseThrow();
      if (!Requirement.KEY.matcher(name).matches() || resources.size() == Items.MAX_RESOURCES) {
        throw all.error(
            name,
            Text.quote(name)
                + " cannot name a resource; there may be "
                + Items.MAX_RESOURCES
                + ", of up to 64 letters, digits, '-' and '_'");
      }
      Section resource = all.section(name).orElseThrow().allowing("items", "variable");
      List<String> items = resource.list("items", NamedResource::item);
      if (items.isEmpty()
          || items.size() > Items.MAX_ITEMS
          || Set.copyOf(items).size() < items.size()) {
        throw all.error(
            name,
            "resources."
                + name
                + " needs from 1 to "
                + Items.MAX_ITEMS
                + " different items; write items = [\"0\", \"1\"]");
      }
      resources.put(
          name, new NamedResource(items, resource.text("variable", NamedResource::variable)));
    }
    return resources;
  }

  private static String item(String text) {
    if (!Requirement.VALUE.matcher(text).matches()) {
      throw new IllegalArgumentException(
          Text.quote(text)
              + " cannot name an item; use up to 64 letters, digits and _ . : / @ + -");
    }
    return text;
  }

  private static String variable(String text) {
    if (!text.matches("[A-Za-z_][A-Za-z0-9_]{0,63}")) {
      throw new IllegalArgumentException(
          Text.quote(text) + " cannot name a variable; use letters, digits and '_'");
    }
    return text;
  }
}
