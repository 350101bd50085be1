package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// This file makes the folders through which a task sees the kernel.

// Where mounts are prepared.
const (
	stageDir  = "/dev/.folder"
	stageFile = "/dev/.file"
)

// deviceMounts are read-only, which stops a change of mode but not a write.
func deviceMounts() []Mount {
	var mounts []Mount
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		mounts = append(mounts, Mount{Source: "/dev/" + name, Target: "/dev/" + name, ReadOnly: true})
	}
	return mounts
}

// plainDir makes sure of a folder that is not a link.
func plainDir(path string) error {
	if err := os.Mkdir(path, 0o755); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return fmt.Errorf("%s in the task's directory must be a directory, or not exist", path[1:])
	}
	return nil
}

func mountFresh(system, target string, flags uintptr, options string) error {
	if err := plainDir(target); err != nil {
		return err
	}
	return mount(system, target, system, flags, options)
}

func (b *builder) makeDev(devices []source) error {
	links := [][2]string{{"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}, {"ptmx", "pts/ptmx"}}
	return inOrder(
		func() error { return plainDir("/dev") },
		func() error { return b.mountScratch("/dev") },
		func() error { return errors.Join(makeEmpty(stageDir, asFolder), makeEmpty(stageFile, asFile)) },
		func() error { return each(devices, b.add) },
		func() error { return mountFresh("tmpfs", "/dev/shm", inert, "mode=1777") },
		func() error {
			return mountFresh("devpts", "/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
		},
		func() error {
			return each(links, func(link [2]string) error { return os.Symlink(link[1], "/dev/"+link[0]) })
		},
	)
}

func removeStage() error { return errors.Join(os.Remove(stageDir), os.Remove(stageFile)) }

// makeSys gives runtimes their view of the processors. A task can do without it,
// and the kernel refuses it in some containers.
func makeSys() error {
	if err := mountFresh("sysfs", "/sys", inert|unix.MS_RDONLY, ""); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return unlessMissing(mount("tmpfs", "/sys/firmware", "tmpfs", inert|unix.MS_RDONLY, ""))
}

// makeProc guards the files that ask only for root's ID, and no capability.
func makeProc() error {
	protect := func(name string) error {
		path := "/proc/" + name
		if err := mount(path, path, "", unix.MS_BIND, ""); err != nil {
			return unlessMissing(err)
		}
		return seal(path)
	}
	hide := func(name string) error {
		return unlessMissing(mount("/dev/null", "/proc/"+name, "", unix.MS_BIND, ""))
	}
	return inOrder(
		func() error { return mountFresh("proc", "/proc", inert, "") },
		func() error {
			return each([]string{"acpi", "asound", "bus", "fs", "irq", "scsi", "sys", "sysrq-trigger"}, protect)
		},
		func() error {
			return each([]string{"kcore", "keys", "latency_stats", "sched_debug", "timer_list"}, hide)
		},
	)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
