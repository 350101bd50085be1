// Package docker runs tasks as containers, through the Engine API that Docker
// and Podman both serve.
//
// The engine is the record of what runs. A container's name follows from its
// [driver.Run], and its labels hold what a later agent needs to know of it.
// Only the facts that the engine cannot keep are in the run's state folder:
// that a start was asked for, and how much of the output has been copied.
package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
	"github.com/drover-sched/drover/structs"
)

// The names by which jobs ask for the drivers.
const (
	Name       = "docker"
	PodmanName = "podman"
)

// Config is the operator's settings. It is converted from agent.DockerConfig, which documents them.
type Config struct {
	Endpoint, TLSCert, TLSKey, TLSCA string

	AllowPrivileged, AllowHostPaths bool
	AllowCaps, AllowRuntimes        []string
	PidsLimit                       int64
	SELinuxLabel                    string

	AuthFile, AuthHelper string
	PullTimeout          time.Duration
	KeepImages           bool
	ImageDelay           time.Duration

	InfraImage  string
	ExtraLabels []string
}

// Driver runs containers on one engine.
type Driver struct {
	name     string
	nodeName string // for the node_name label
	config   Config
	engine   atomic.Pointer[engine] // nil until it has answered
	pulls    pulls
	images   images
	pause    sync.Mutex // held while the pause image is made

	ctx        context.Context // ended by Close
	cancel     context.CancelFunc
	closing    sync.Mutex // keeps background from growing while it is waited for
	background sync.WaitGroup
}

var _ interface {
	driver.Driver
	driver.Confiner
	driver.Sweeper
	driver.Networker
} = (*Driver)(nil)

// New returns the docker driver. It contacts the engine only when it is used.
func New(config Config, nodeName string) *Driver { return newDriver(Name, config, nodeName) }

// NewPodman returns the same driver for the keys of Nomad's podman plugin. By
// default it uses Podman's socket if there is one, and otherwise Docker's.
func NewPodman(config Config, nodeName string) *Driver {
	return newDriver(PodmanName, config, nodeName)
}

func newDriver(name string, config Config, nodeName string) *Driver {
	config.PullTimeout = cmp.Or(config.PullTimeout, 5*time.Minute)
	config.ImageDelay = cmp.Or(config.ImageDelay, 3*time.Minute)
	if config.AllowRuntimes == nil {
		config.AllowRuntimes = []string{"runc", "nvidia"}
	}
	d := &Driver{name: name, nodeName: nodeName, config: config}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

// Close detaches from all runs, and leaves their containers as they are.
func (d *Driver) Close() error {
	d.closing.Lock()
	d.cancel()
	d.closing.Unlock()
	d.background.Wait()
	if e := d.engine.Load(); e != nil {
		return e.Close()
	}
	return nil
}

// spawn does work that Close will wait for, and reports false if it is too late.
func (d *Driver) spawn(work func()) bool {
	d.closing.Lock()
	defer d.closing.Unlock()
	if d.ctx.Err() != nil {
		return false
	}
	d.background.Go(work)
	return true
}

// Confines implements [driver.Confiner].
func (d *Driver) Confines() {}

// Check implements [driver.Driver]. Whether the operator consents to a config
// depends on the node, so that is left to Start.
func (d *Driver) Check(config json.RawMessage) []structs.Problem {
	_, problems := d.read(config, driverconfig.FillEarly)
	return problems
}

type filler func(json.RawMessage, any) []structs.Problem

func (d *Driver) read(config json.RawMessage, fill filler) (*taskConfig, []structs.Problem) {
	if d.name == PodmanName {
		var podman podmanConfig
		problems := fill(config, &podman)
		c := podman.translate()
		return c, append(append(problems, podman.faults()...), c.faults()...)
	}
	var c taskConfig
	problems := fill(config, &c)
	return &c, append(problems, c.faults()...)
}
