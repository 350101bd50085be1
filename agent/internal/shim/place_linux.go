package shim

import (
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover-sched/drover/agent/internal/cgroup"
	"github.com/drover-sched/drover/agent/internal/shim/jail"
)

// place is what the launcher's thread needs to put a process where the task runs.
type place struct {
	spec     Spec
	door     *cgroup.Door // nil if there is no cgroup
	oomScore *os.File     // the shim's own
}

// enterPlace changes the calling thread for good.
func enterPlace(spec Spec) (*place, error) {
	p := &place{spec: spec}
	var err error
	if p.oomScore, err = os.OpenFile("/proc/self/oom_score_adj", os.O_RDWR, 0); err != nil && spec.OOMScoreAdj != 0 {
		return nil, fmt.Errorf("oom_score_adj: %w", err)
	}
	if spec.Cgroup != nil {
		if p.door, err = spec.Cgroup.Open(); err != nil {
			return nil, err
		}
	}
	if spec.Network != "" {
		if err := joinNetwork(spec.Network); err != nil {
			return nil, fmt.Errorf("joining the allocation's network: %w", err)
		}
	}
	if spec.Jail != nil {
		return p, jail.Enter(*spec.Jail)
	}
	return p, nil
}

func joinNetwork(path string) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return os.NewSyscallError("setns", unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET))
}

// through completes a process's attributes, and calls the function that forks it.
func (p *place) through(attributes *syscall.SysProcAttr, fork func() error) error {
	if !isInit() {
		attributes.Pdeathsig = syscall.SIGKILL
	}
	if p.spec.Jail != nil && p.spec.User != nil {
		attributes.AmbientCaps = p.spec.Jail.Held
	}
	restore, err := p.adoptOOMScore()
	if err != nil {
		return err
	}
	defer restore()
	if p.door != nil {
		return p.door.Through(attributes, fork)
	}
	return fork()
}

// adoptOOMScore gives the shim the task's score for a moment, for the child to
// inherit. Even 0 is set, as the agent may have been exempted from the OOM killer.
func (p *place) adoptOOMScore() (restore func(), err error) {
	var own [16]byte
	n, _ := p.oomScore.ReadAt(own[:], 0) // a short read is the rule
	if _, err := p.oomScore.WriteString(strconv.Itoa(p.spec.OOMScoreAdj)); err != nil && p.spec.OOMScoreAdj != 0 {
		return nil, fmt.Errorf("oom_score_adj: %w", err)
	}
	return func() { _, _ = p.oomScore.Write(own[:n]) }, nil
}
