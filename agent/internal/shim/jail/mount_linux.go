package jail

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const inert = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

func mount(source, target, system string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, system, flags, options); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

// bindRestricted takes only the options from m. No device works through the mount
// unless it is the source itself, as a task that runs as root can make its own.
func bindRestricted(source, target string, m Mount) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	var flags uintptr = unix.MS_NOSUID
	if info.Mode()&fs.ModeDevice == 0 {
		flags |= unix.MS_NODEV
	}
	if m.ReadOnly {
		flags |= unix.MS_RDONLY
	}
	// Before Linux 5.12 a tree cannot be restricted whole, so the mounts within are left out.
	if unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{}) != nil {
		err = inOrder(
			func() error { return mount(source, target, "", unix.MS_BIND, "") },
			func() error { return addFlags(target, flags) },
		)
	} else if err = mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err == nil {
		// These three flags have the same values as attributes.
		attributes := &unix.MountAttr{Attr_set: uint64(flags)}
		err = os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, attributes))
	}
	if err != nil || m.Follow {
		return err
	}
	return mount("", target, "", unix.MS_REC|unix.MS_PRIVATE, "")
}

// addFlags restricts one mount further.
func addFlags(path string, flags uintptr) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return fmt.Errorf("statfs %s: %w", path, err)
	}
	kept := uintptr(stat.Flags) & (inert | unix.MS_RDONLY)
	return mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|kept|flags, "")
}

func seal(path string) error { return addFlags(path, unix.MS_RDONLY) }

// mountScratch mounts an empty folder that is writable until the root is built.
func (b *builder) mountScratch(target string) error {
	if err := mount("tmpfs", target, "tmpfs", inert, "mode=755,size=4m"); err != nil {
		return err
	}
	held, err := b.hold(target)
	b.toSeal = append(b.toSeal, held)
	return err
}
