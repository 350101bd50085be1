package engine

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// keeperVariable holds the engine's folder, and makes a test binary its keeper.
const keeperVariable = "DROVER_TEST_ENGINE_KEEPER"

func init() {
	dir := os.Getenv(keeperVariable)
	if dir == "" {
		return
	}
	// Only the end of its input ends the keeper, so that it always cleans up.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	k := keeper{dir: dir}
	if err := errors.Join(k.serve(), k.cleanUp()); err != nil {
		fmt.Printf("%q\n", err)
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

func keeperCommand(dir string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = []string{keeperVariable + "=" + dir, "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
	return cmd, nil
}

// keeper holds an engine's namespaces, and is the ancestor of all its processes.
type keeper struct {
	dir     string
	dockerd *exec.Cmd
}

func (k *keeper) data() string   { return filepath.Join(k.dir, "data") }
func (k *keeper) cgroup() string { return filepath.Base(k.dir) }

func (k *keeper) serve() error {
	if err := k.isolate(); err != nil {
		return err
	}
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		obey := k.start
		if orders.Text() == orderStop {
			obey = k.stop
		}
		if err := obey(); err != nil {
			return err
		}
		fmt.Println(answerDone)
	}
	return nil
}

func (k *keeper) isolate() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopting orphans: %w", err)
	}
	// First no mount may get out to the machine. Then containers may share ours.
	for _, propagation := range []uintptr{unix.MS_SLAVE, unix.MS_SHARED} {
		if err := unix.Mount("", "/", "", unix.MS_REC|propagation, ""); err != nil {
			return fmt.Errorf("parting from the machine's mounts: %w", err)
		}
	}
	// The engine's fixed paths are covered, or it would find the machine's containerd.
	for _, path := range []string{k.data(), "/run/containerd", "/run/docker", "/etc/docker"} {
		if err := errors.Join(os.MkdirAll(path, 0o755), unix.Mount("tmpfs", path, "tmpfs", 0, "mode=755")); err != nil {
			return fmt.Errorf("covering %s: %w", path, err)
		}
	}
	if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("raising loopback: %w: %s", err, output)
	}
	return nil
}

func (k *keeper) start() error {
	log, err := os.Create(filepath.Join(k.dir, logName))
	if err != nil {
		return err
	}
	defer log.Close()
	k.dockerd = exec.Command("dockerd",
		"--host", "unix://"+filepath.Join(k.dir, socketName),
		"--data-root", filepath.Join(k.data(), "root"),
		"--exec-root", filepath.Join(k.data(), "run"),
		"--pidfile", filepath.Join(k.data(), "pid"),
		"--exec-opt", "native.cgroupdriver=cgroupfs", "--cgroup-parent", "/"+k.cgroup(),
		"--iptables=false", "--ip6tables=false", "--live-restore")
	k.dockerd.Env = []string{"PATH=" + os.Getenv("PATH")}
	k.dockerd.Stdout, k.dockerd.Stderr = log, log
	return k.dockerd.Start()
}

func (k *keeper) stop() error {
	return errors.Join(k.dockerd.Process.Signal(unix.SIGTERM), k.dockerd.Wait())
}
