package org.jobd.jsh.report;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jobd.jsh.text.Text;

/** A text table. Cells are escaped, so that they cannot move the cursor or start a line. */
public final class Table {
  private final List<Boolean> rightAligned = new ArrayList<>();
  private final List<String> cells = new ArrayList<>();

  /** A heading that starts with {@code >} aligns its column to the right. */
  public Table(String... headings) {
    for (String heading : headings) {
      rightAligned.add(heading.startsWith(">"));
      cells.add(heading.replace(">", ""));
    }
  }

  /** Adds cells, starting a new row whenever a row is full. */
  public void cells(Object... values) {
    for (Object value : values) {
      cells.add(Text.printable(value.toString()));
    }
  }

  public String render() {
    int columns = rightAligned.size();
    int[] widths = new int[columns];
    for (int i = 0; i < cells.size(); i++) {
      widths[i % columns] = Math.max(widths[i % columns], cells.get(i).length());
    }
    StringBuilder text = new StringBuilder();
    for (int first = 0; first < cells.size(); first += columns) {
      StringJoiner row = new StringJoiner("  ");
      for (int column = 0; column < columns; column++) {
        String cell = cells.get(first + column);
        String padding = " ".repeat(widths[column] - cell.length());
        row.add(rightAligned.get(column) ? padding + cell : cell + padding);
      }
      text.append(row.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }
}
