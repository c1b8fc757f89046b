package org.jobd.daemon.view.tree;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jobd.daemon.fuse.FuseReply;
import org.jspecify.annotations.Nullable;

/** A directory, with those of its names that the job has looked up, listed or made. */
public final class ViewDirectory extends ViewNode {
  /** One name in a listing from the caller's host. The type is as in struct dirent. */
  public record Listed(String name, int type, long inode) {}

  /** One name: what the caller has there, and what the job has there now. Null is nothing. */
  static final class Child {
    final @Nullable ViewNode original;
    @Nullable ViewNode current;

    Child(@Nullable ViewNode original) {
      this.original = original;
      this.current = original;
    }
  }

  /**
   * Where its names are on the caller's host. For a directory that the job has made, that is where
   * it was made, since another job may make it too. Null if it has replaced something of the
   * caller's.
   */
  final @Nullable String callerPath;

  /** The job has made it, and then listed or moved it, so no other job's may take its place. */
  boolean mustBeNew;

  final Map<String, Child> children = new LinkedHashMap<>();

  /**
   * Every name that it has had since it was listed. A name keeps its place, so readers keep theirs.
   */
  private @Nullable List<Listed> listing;

  private final Set<String> listedNames = new HashSet<>();

  ViewDirectory(long id, Origin origin) {
    super(id, origin);
    this.callerPath = origin.path();
  }

  ViewDirectory(long id, long device, int mode, long nowNanos, @Nullable String callerPath) {
    super(id, device, mode, nowNanos);
    this.callerPath = callerPath;
    this.links = 2;
  }

  public static String join(String directory, String name) {
    return directory.equals("/") ? "/" + name : directory + "/" + name;
  }

  /** Returns the path that the caller must list before this directory can be, if there is one. */
  public Optional<String> unlistedPath() {
    return listing == null && origin != null ? Optional.of(origin.path()) : Optional.empty();
  }

  /** Returns where the job has made this directory, if the caller had nothing there. */
  public Optional<String> newPath() {
    return origin == null ? Optional.ofNullable(callerPath) : Optional.empty();
  }

  boolean wasListed() {
    return listing != null;
  }

  void setListing(List<Listed> fromCaller) {
    listing = new ArrayList<>();
    fromCaller.forEach(this::addToListing);
    children.keySet().forEach(name -> addToListing(new Listed(name, 0, 0)));
  }

  private void addToListing(Listed entry) {
    if (listing != null && listedNames.add(entry.name)) {
      listing.add(entry);
    }
  }

  void put(String name, @Nullable ViewNode node, long nowNanos) {
    Child child = requireNonNull(children.get(name));
    // Some file systems give every directory one link, and then keep it so.
    links +=
        links < 2
            ? 0
            : (node instanceof ViewDirectory ? 1 : 0)
                - (child.current instanceof ViewDirectory ? 1 : 0);
    child.current = node;
    modifiedNanos = nowNanos;
    addToListing(new Listed(name, 0, 0));
  }

  public @Nullable ViewNode child(String name) {
    Child child = children.get(name);
    return child == null ? null : child.current;
  }

  /** Returns its entries from an offset on. {@link #unlistedPath} must be empty. */
  public Iterator<FuseReply.Entry> entries(long offset) {
    if (listing == null) {
      setListing(List.of(new Listed(".", 4, 0), new Listed("..", 4, 0)));
    }
    List<Listed> names = requireNonNull(listing);
    return IntStream.range((int) Math.min(offset, names.size()), names.size())
        .mapToObj(index -> entry(index, names.get(index)))
        .filter(Objects::nonNull)
        .iterator();
  }

  private FuseReply.@Nullable Entry entry(int index, Listed listed) {
    Child child = children.get(listed.name);
    if (child == null) {
      return new FuseReply.Entry(index + 1, inode(device, listed.inode), listed.type, listed.name);
    }
    ViewNode node = child.current;
    return node == null
        ? null
        : new FuseReply.Entry(index + 1, node.inode(), node.mode >> 12, listed.name);
  }

  /** {@link #unlistedPath} must be empty. */
  public boolean isEmpty() {
    return children.values().stream().allMatch(child -> child.current == null)
        && listedNames.stream()
            .allMatch(name -> name.equals(".") || name.equals("..") || children.containsKey(name));
  }

  @Override
  long size() {
    return origin != null ? origin.entry().size() : 4096;
  }
}
