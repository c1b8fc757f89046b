package org.jobd.tests;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws the latencies as bars on a logarithmic scale, for docs/reference/performance.md. */
final class Chart {
  private static final int LEFT = 170;
  private static final int DECADE = 150;
  private static final int ROW = 30;

  private Chart() {}

  static String svg(Map<String, Stopwatch.Times> rows) {
    int bottom = 44 + ROW * rows.size();
    StringBuilder svg = new StringBuilder();
    svg.append(
        String.format(
            Locale.ROOT,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 %d' font-family='sans-serif' font-size='14'>%n",
            bottom + 30));
    svg.append("<rect width='100%' height='100%' fill='white'/>\n");
    svg.append(
        "<text x='12' y='24' font-weight='bold'>One no-op command: median time, on a logarithmic scale</text>\n");
    for (String millis : List.of("0.1", "1", "10", "100")) {
      double x = x(Double.parseDouble(millis));
      svg.append(
          String.format(
              Locale.ROOT,
              "<path d='M%.0f 38V%d' stroke='#ddd'/><text x='%.0f' y='%d' text-anchor='middle' fill='#666'>%s ms</text>%n",
              x,
              bottom,
              x,
              bottom + 18,
              millis));
    }
    int y = 44;
    for (Map.Entry<String, Stopwatch.Times> row : rows.entrySet()) {
      double median = row.getValue().median();
      svg.append(
          String.format(
              Locale.ROOT,
              "<text x='%d' y='%d' text-anchor='end'>%s</text>",
              LEFT - 8,
              y + 15,
              row.getKey()));
      svg.append(
          String.format(
              Locale.ROOT,
              "<rect x='%d' y='%d' width='%.0f' height='20' fill='%s'/>",
              LEFT,
              y,
              x(median) - LEFT,
              row.getKey().startsWith("jsh") ? "#1f6fd0" : "#aab"));
      svg.append(
          String.format(
              Locale.ROOT,
              "<text x='%.0f' y='%d'>%.3g ms</text>%n",
              x(median) + 6,
              y + 15,
              median));
      y += ROW;
    }
    return svg.append("</svg>\n").toString();
  }

  private static double x(double millis) {
    return LEFT + DECADE * (Math.log10(millis) + 1);
  }
}
