package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// add makes a mount where no task can interfere, and moves it into place once it
// is restricted.
func (b *builder) add(s source) error {
	info, err := os.Stat(s.held)
	if err != nil {
		return err
	}
	stage := stageFile
	if info.IsDir() {
		stage = stageDir
	}
	err = inOrder(
		func() error { return b.makeMountPoint(s.Target, info.IsDir()) },
		func() error { return bindRestricted(s.held, stage, s.Mount) },
		func() error { return mount(stage, s.Target, "", unix.MS_MOVE, "") },
	)
	if err != nil {
		return fmt.Errorf("showing %s at %s: %w", s.Source, s.Target, err)
	}
	return nil
}

// addSystem is add, but lets what the root has at the target show through, such as a
// template rendered to etc/app.conf.
func (b *builder) addSystem(s source) error {
	if _, err := os.Readlink(s.Target); err == nil && filepath.Dir(s.Target) == "/" {
		if err := os.Remove(s.Target); err != nil { // an earlier run's
			return err
		}
	}
	if s.link != "" && os.Symlink(s.link, s.Target) == nil {
		return nil
	}
	if !isOwn(s.Target) {
		return b.add(s)
	}
	own, err := b.hold(s.Target)
	if err != nil {
		return err
	}
	if err := b.add(s); err != nil {
		return err
	}
	return b.unfold(s.Target, own)
}

// isOwn reports whether a folder has content, and belongs to the root's own mount.
func isOwn(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) > 0 && !errors.Is(unix.Access(dir, unix.W_OK), syscall.EROFS)
}

// The kinds of mount point.
const asFolder, asFile = true, false

// makeMountPoint makes an empty file or folder, and its parents, unless there is one.
func (b *builder) makeMountPoint(path string, isDir bool) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() != isDir:
		return errors.New("one is a directory and the other is not")
	case err == nil:
		if root, err := os.Stat("/"); err != nil || os.SameFile(root, info) {
			return errors.New("that is the task's root")
		}
		return nil
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	parent := filepath.Dir(path)
	if _, err := os.Stat(parent); err != nil {
		if err := b.makeMountPoint(parent, asFolder); err != nil {
			return err
		}
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return err
	}
	if link, err := os.Readlink(path); err == nil { // dangling, as /etc/resolv.conf often is here
		return b.followDangling(parent, link, isDir)
	}
	if err = makeEmpty(path, isDir); errors.Is(err, syscall.EROFS) && parent != "/" {
		if err = b.unfold(parent, ""); err == nil {
			err = makeEmpty(path, isDir)
		}
	}
	return err
}

func (b *builder) followDangling(dir, link string, isDir bool) error {
	if b.linksFollowed++; b.linksFollowed > maxLinks {
		return syscall.ELOOP
	}
	if filepath.IsAbs(link) {
		dir = "/"
	}
	return b.makeMountPoint(filepath.Join(dir, link), isDir)
}

func makeEmpty(path string, isDir bool) error {
	if isDir {
		return os.Mkdir(path, 0o755)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
}

// unfold makes room in a read-only folder, without touching the host's. It covers it
// with a scratch folder that shows the same entries, and those of extra, if not empty.
func (b *builder) unfold(dir, extra string) error {
	base, err := b.hold(dir)
	if err != nil {
		return err
	}
	if err := b.mountScratch(dir); err != nil {
		return err
	}
	return merge(dir, base, extra)
}

// merge fills an empty folder with the entries of two others. Those of extra win.
func merge(dir, base, extra string) error {
	var stat unix.Stat_t
	if err := unix.Stat(base, &stat); err != nil {
		return err
	}
	if err := errors.Join(unix.Chown(dir, int(stat.Uid), int(stat.Gid)), unix.Chmod(dir, stat.Mode&0o7777)); err != nil {
		return err
	}
	var extras []fs.DirEntry
	entries, err := os.ReadDir(base)
	if err == nil && extra != "" {
		extras, err = os.ReadDir(extra)
	}
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, entry := range extras {
		name := "/" + entry.Name()
		taken[entry.Name()] = true
		if info, statErr := os.Lstat(base + name); statErr != nil || !info.IsDir() || !entry.IsDir() {
			err = show(dir, extra, entry)
		} else if err = makeEmpty(dir+name, asFolder); err == nil {
			err = merge(dir+name, base+name, extra+name)
		}
		if err != nil {
			return err
		}
	}
	return each(entries, func(entry fs.DirEntry) error {
		if taken[entry.Name()] {
			return nil
		}
		return show(dir, base, entry)
	})
}

// show repeats an entry of one folder in another. A mount keeps its source's restrictions.
func show(dir, from string, entry fs.DirEntry) error {
	source, target := from+"/"+entry.Name(), dir+"/"+entry.Name()
	if link, err := os.Readlink(source); err == nil {
		return os.Symlink(link, target)
	}
	if err := makeEmpty(target, entry.IsDir()); err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}
