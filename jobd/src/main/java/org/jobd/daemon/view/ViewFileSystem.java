package org.jobd.daemon.view;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jobd.daemon.fuse.Attributes;
import org.jobd.daemon.fuse.FileSystem;
import org.jobd.daemon.fuse.FuseReply;
import org.jobd.daemon.view.tree.ScratchFile;
import org.jobd.daemon.view.tree.ViewDirectory;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewFile;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.daemon.view.tree.ViewTree;
import org.jobd.jsh.job.ViewExit;

/**
 * Answers the kernel for one mount. Its root holds one folder for each job, which is that job's
 * root. A request that needs the caller's files is answered later, and holds up no other.
 */
final class ViewFileSystem implements FileSystem {
  private static final Attributes ROOT_ATTRIBUTES = new Attributes(ROOT, 040111, 2, 0, 0, 0, 0, 0);

  private interface Operation {
    void run(ViewSession session, ViewTree tree, ViewNode node)
        throws ViewExitException, IOException;
  }

  private final ViewMount mount;

  ViewFileSystem(ViewMount mount) {
    this.mount = mount;
  }

  /**
   * Runs an operation in the job that has the node. A shared file belongs to every job that has
   * looked it up. Any of them can read it, and all must start again if one has tried to change it.
   */
  private void withNode(FuseReply reply, long id, Operation operation) {
    Collection<ViewSession> candidates =
        (id & ViewFile.SHARED_ID) != 0
            ? List.copyOf(mount.sessions())
            : Stream.ofNullable(mount.session(ViewSession.numberOf(id))).toList();
    for (ViewSession session : candidates) {
      ViewTree tree = session.tree();
      ViewNode node = tree == null ? null : tree.node(id);
      if (tree != null
          && node != null
          && session.attempt(() -> operation.run(session, tree, node))) {
        return;
      }
    }
    reply.error(FuseReply.EIO);
  }

  @Override
  public void lookUp(FuseReply reply, long directory, String name) {
    if (directory == ROOT) {
      long rootId = name.matches("[0-9]{1,9}") ? ViewSession.firstId(Long.parseLong(name)) : 0;
      withNode(reply, rootId, (session, tree, root) -> reply.entry(rootId, tree.attributes(root)));
      return;
    }
    withNode(
        reply,
        directory,
        (session, tree, node) -> {
          ViewDirectory parent = (ViewDirectory) node;
          Optional<String> unknown = tree.lookUp(parent, name);
          if (unknown.isPresent()
              && !session.names.find(
                  parent,
                  name,
                  unknown.get(),
                  session.retryLater(() -> lookUp(reply, directory, name)))) {
            return;
          }
          ViewNode child = parent.child(name);
          if (child == null) {
            reply.absent();
          } else {
            reply.entry(child.id(), tree.attributes(child));
          }
        });
  }

  @Override
  public void getAttributes(FuseReply reply, long id) {
    if (id == ROOT) {
      reply.attributes(ROOT_ATTRIBUTES);
    } else {
      withNode(reply, id, (session, tree, node) -> reply.attributes(tree.attributes(node)));
    }
  }

  @Override
  public void setAttributes(FuseReply reply, long id, Change change) {
    withNode(
        reply,
        id,
        (session, tree, node) -> {
          tree.setAttributes(node, change);
          reply.attributes(tree.attributes(node));
        });
  }

  @Override
  public void readLink(FuseReply reply, long id) {
    withNode(reply, id, (session, tree, node) -> reply.text(((ViewFile) node).target()));
  }

  @Override
  public void read(FuseReply reply, long id, long offset, int size) {
    withNode(
        reply,
        id,
        (session, tree, node) -> {
          ViewFile file = (ViewFile) node;
          Optional<ScratchFile> scratch = file.scratch();
          if (scratch.isPresent()) {
            reply.data(
                size,
                out -> {
                  scratch.get().read(offset, out);
                  return true;
                });
            return;
          }
          ViewNode.Origin origin = file.readOrigin();
          if (!reply.data(
              size,
              out ->
                  offset >= origin.entry().size()
                      || mount.store.read(mount.key(origin.entry()), offset, out))) {
            mount.download(session, origin, () -> read(reply, id, offset, size));
          }
        });
  }

  @Override
  public void write(FuseReply reply, long id, long offset, ByteBuffer data) {
    int size = data.remaining();
    withNode(
        reply,
        id,
        (session, tree, node) -> {
          tree.write((ViewFile) node, offset, data);
          reply.written(size);
        });
  }

  @Override
  public void list(FuseReply reply, long id, long offset, int size) {
    withNode(
        reply,
        id,
        (session, tree, node) -> {
          ViewDirectory directory = (ViewDirectory) node;
          if (session.names.isListed(
              directory, session.retryLater(() -> list(reply, id, offset, size)))) {
            tree.willList(directory);
            reply.entries(size, directory.entries(offset));
          }
        });
  }

  @Override
  public void create(FuseReply reply, long id, String name, int mode, String target) {
    withNode(
        reply,
        id,
        (session, tree, directory) -> {
          ViewNode made = tree.create((ViewDirectory) directory, name, mode, target);
          if (made instanceof ViewDirectory madeDirectory) {
            session.names.allowMerge(madeDirectory);
          }
          reply.entry(made.id(), tree.attributes(made));
        });
  }

  @Override
  public void link(FuseReply reply, long fileId, long id, String name) {
    withNode(
        reply,
        id,
        (session, tree, directory) -> {
          ViewFile file = (ViewFile) requireNonNull(tree.node(fileId));
          if (ViewTree.onOneFileSystem(file, directory)) {
            tree.link(file, (ViewDirectory) directory, name);
            reply.entry(file.id(), tree.attributes(file));
          } else {
            reply.error(FuseReply.EXDEV);
          }
        });
  }

  @Override
  public void remove(FuseReply reply, long id, String name) {
    withNode(
        reply,
        id,
        (session, tree, directory) -> {
          if (tryRemove(
              reply,
              session,
              tree,
              (ViewDirectory) directory,
              name,
              () -> remove(reply, id, name))) {
            reply.done();
          }
        });
  }

  /**
   * Returns false if it has answered with an error, or if the request is to be tried again later.
   */
  private static boolean tryRemove(
      FuseReply reply,
      ViewSession session,
      ViewTree tree,
      ViewDirectory directory,
      String name,
      Runnable again)
      throws ViewExitException {
    if (directory.child(name) instanceof ViewDirectory removed) {
      if (!session.names.isListed(removed, session.retryLater(again))) {
        return false;
      } else if (!removed.isEmpty()) {
        reply.error(FuseReply.ENOTEMPTY);
        return false;
      }
    }
    tree.remove(directory, name);
    return true;
  }

  @Override
  public void rename(FuseReply reply, long id, String name, long toId, String toName) {
    withNode(
        reply,
        id,
        (session, tree, from) -> {
          ViewDirectory to = (ViewDirectory) requireNonNull(tree.node(toId));
          if (!ViewTree.onOneFileSystem(from, to)) {
            reply.error(FuseReply.EXDEV);
          } else if (to.child(toName) == null
              || tryRemove(
                  reply, session, tree, to, toName, () -> rename(reply, id, name, toId, toName))) {
            tree.rename((ViewDirectory) from, name, to, toName);
            reply.done();
          }
        });
  }

  @Override
  public void lock(FuseReply reply, long id, OptionalLong owner) {
    withNode(
        reply,
        id,
        (session, tree, node) -> {
          if (!(node instanceof ViewFile file) || owner.isEmpty()) {
            throw new ViewExitException(ViewExit.Cause.LOCK, node.describe());
          }
          file.lock(owner.getAsLong());
          reply.done();
        });
  }
}
