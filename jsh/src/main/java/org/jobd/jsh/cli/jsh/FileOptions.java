package org.jobd.jsh.cli.jsh;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** Parses the options {@code --put} and {@code --get}. */
final class FileOptions {
  private static final int MAX_FILES = 1000;

  private FileOptions() {}

  static TransferSpec read(List<String> puts, List<String> gets) {
    return puts.isEmpty() && gets.isEmpty()
        ? TransferSpec.NONE
        : new TransferSpec.Files(items("--put", puts), items("--get", gets));
  }

  /** A file from outside the working directory goes at the top of the scratch directory. */
  private static List<TransferSpec.FileMapping> items(String option, List<String> paths) {
    Map<Bytes, TransferSpec.FileMapping> items = new LinkedHashMap<>();
    for (String path : paths) {
      String shown = option + " " + Text.quote(new Bytes(path).toString());
      if (path.matches("(?s)(.*/)?\\.{0,2}") || path.length() > 4000) {
        throw new UsageException(
            shown + " does not name a file; name one, or pack a directory with tar");
      }
      Bytes localPath = new Bytes(path.replaceAll("/(\\.?/)++", "/").replaceFirst("^\\./", ""));
      TransferSpec.FileMapping item =
          new TransferSpec.FileMapping(
              localPath, Paths.staysInside(localPath) ? localPath : localPath.basename());
      if (!items.computeIfAbsent(item.scratchPath(), scratchPath -> item).equals(item)) {
        throw new UsageException(
            shown + " would have the same path there as another file; rename one");
      }
    }
    if (items.size() > MAX_FILES) {
      throw new UsageException(option + " is over the limit of 1,000 files; pack them with tar");
    }
    return List.copyOf(items.values());
  }
}
