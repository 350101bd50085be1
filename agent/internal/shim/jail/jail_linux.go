package jail

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Enter confines the calling thread for good, whether or not it succeeds. The thread
// keeps its own privileges, to fork with; no program that it starts gets them.
func Enter(spec Spec) error {
	// The task can see this process, but must not reach its files through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	namespaces := unix.CLONE_NEWNS | unix.CLONE_NEWUTS
	if !spec.HostIPC {
		namespaces |= unix.CLONE_NEWIPC
	}
	if err := unix.Unshare(namespaces); err != nil {
		return fmt.Errorf("creating namespaces: %w", err)
	}
	// From here on, no mount can reach the host.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	unix.Umask(0o022)
	b := &builder{}
	defer b.close()
	if err := b.build(spec); err != nil {
		return fmt.Errorf("building the task's root: %w", err)
	}
	return limitPrivileges(spec)
}

// builder makes a root.
//
// The root's folder may be full of links that the task has left. So the builder
// works inside a chroot, where the kernel itself keeps every absolute path from
// leading out. It reaches the host's files, opened beforehand, by relative paths:
// its working folder is the host's /proc/thread-self/fd. The jail's own /proc, whose
// links would lead out, is mounted last.
type builder struct {
	held   []int
	toSeal []string // mounts to make read-only at the end

	linksFollowed int
}

// maxLinks bounds the dangling links that are followed to make mount points.
const maxLinks = 255

func (b *builder) build(spec Spec) error {
	if info, err := os.Lstat(spec.Root); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a directory", spec.Root)
	}
	if err := bindRestricted(spec.Root, spec.Root, Mount{}); err != nil {
		return err
	}
	system, systemErr := b.holdSystem(spec.System)
	mounts, mountsErr := b.holdSources(spec.Mounts)
	devices, devicesErr := b.holdSources(deviceMounts())
	hostRoot, hostErr := b.open("/")
	root, rootErr := b.open(spec.Root)
	if err := errors.Join(systemErr, mountsErr, devicesErr, hostErr, rootErr); err != nil {
		return err
	}
	return inOrder(
		func() error { return unix.Chdir("/proc/thread-self/fd") },
		func() error { return os.NewSyscallError("chroot", unix.Chroot(spec.Root)) },
		func() error { return b.makeDev(devices) },
		func() error { return each(system, b.addSystem) },
		func() error { return each(mounts, b.add) },
		removeStage,
		makeSys,
		func() error { return each(b.toSeal, seal) },
		makeProc,
		func() error { return pivot(hostRoot, root) },
	)
}

// pivot leaves the chroot, and then makes the root the only one that the namespace has.
func pivot(hostRoot, root int) error {
	return os.NewSyscallError("pivot_root", inOrder(
		func() error { return unix.Fchdir(hostRoot) },
		func() error { return unix.Chroot(".") },
		func() error { return unix.Fchdir(root) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) }, // the host's, now on top
		func() error { return unix.Chdir("/") },
	))
}

func inOrder(steps ...func() error) error {
	return each(steps, func(step func() error) error { return step() })
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
