package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// driverPoll is how soon the node learns that, say, a container engine has come or gone.
const driverPoll = 30 * time.Second

// description is what the node says of itself: the machine as it was measured,
// and the parts that change while the agent runs.
type description struct {
	machine  *structs.Node
	drivers  map[string]driver.Driver
	metaFile string
	log      hclog.Logger
	current  atomic.Pointer[structs.Node]
	changed  chan struct{}
	hurried  bool // the agent started before every driver had answered

	mu       sync.Mutex
	statuses map[string]structs.DriverStatus
	dynamic  map[string]*string // nil unsets a key of the configuration's
}

func describe(cfg Config, home *home, drivers map[string]driver.Driver) (*description, error) {
	machine, err := measureMachine(cfg, home)
	if err != nil {
		return nil, err
	}
	d := &description{
		machine: machine, drivers: drivers, log: cfg.Logger, metaFile: filepath.Join(home.path, "meta.json"),
		changed: make(chan struct{}, 1), dynamic: map[string]*string{},
	}
	if err := atomicfile.Load(d.metaFile, &d.dynamic); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("agent: the node's metadata: %w", err)
	}
	d.hurried = !d.askDrivers(context.Background(), callTimeout) // running tasks are waiting for their agent
	d.warnIfDriverless()
	return d, nil
}

func (d *description) warnIfDriverless() {
	if len(d.healthyDrivers()) > 0 {
		return
	}
	statuses := d.node().Drivers
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		d.log.Warn("a driver cannot run tasks", "driver", name, "cause", statuses[name].Description)
	}
}

func (d *description) healthyDrivers() []string {
	statuses := d.node().Drivers
	return slices.DeleteFunc(slices.Sorted(maps.Keys(statuses)), func(name string) bool { return !statuses[name].Healthy })
}

// node returns the latest description, which must not be changed.
func (d *description) node() *structs.Node { return d.current.Load() }

func (d *description) compose(dynamic map[string]*string) *structs.Node {
	node := d.machine.Copy()
	node.Drivers = d.statuses
	for name, status := range d.statuses {
		if status.Detected {
			node.Attributes["driver."+name] = "1"
			for key, value := range status.Attributes {
				node.Attributes["driver."+name+"."+key] = value
			}
		}
	}
	node.Meta = map[string]string{}
	maps.Copy(node.Meta, d.machine.Meta)
	for key, value := range dynamic {
		if delete(node.Meta, key); value != nil {
			node.Meta[key] = *value
		}
	}
	return node.Copy()
}

func (d *description) publish(node *structs.Node) {
	if old := d.current.Swap(node); old != nil && !old.SameSpec(node) {
		nudge(d.changed)
	}
}

func (d *description) watchDrivers(ctx context.Context) {
	if d.hurried {
		d.askDrivers(ctx, driverPoll)
	}
	for backoff.Sleep(ctx, driverPoll) {
		d.askDrivers(ctx, driverPoll)
	}
}

// askDrivers reports whether they all answered in time.
func (d *description) askDrivers(parent context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(parent, patience)
	defer cancel()
	var asking sync.WaitGroup
	answers := map[string]*structs.DriverStatus{}
	for name, each := range d.drivers {
		answer := new(structs.DriverStatus)
		answers[name] = answer
		asking.Go(func() { *answer = each.Status(ctx) })
	}
	if asking.Wait(); parent.Err() == nil {
		d.setStatuses(answers)
	}
	return ctx.Err() == nil
}

func (d *description) setStatuses(answers map[string]*structs.DriverStatus) {
	d.mu.Lock()
	defer d.mu.Unlock()
	statuses := map[string]structs.DriverStatus{}
	for name, now := range answers {
		if before, known := d.statuses[name]; known && before.Healthy != now.Healthy {
			d.log.Info("a driver's health has changed", "driver", name, "healthy", now.Healthy, "description", now.Description)
		}
		statuses[name] = *now
	}
	d.statuses = statuses
	d.publish(d.compose(d.dynamic))
}

func (d *description) meta() structs.NodeMeta {
	d.mu.Lock()
	defer d.mu.Unlock()
	return structs.NodeMeta{Effective: maps.Clone(d.node().Meta), Static: maps.Clone(d.machine.Meta), Dynamic: maps.Clone(d.dynamic)}
}

// setMeta changes some keys for good. A nil value unsets one.
func (d *description) setMeta(changes map[string]*string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	dynamic := map[string]*string{}
	maps.Copy(dynamic, d.dynamic)
	for key, value := range changes {
		if key == "" {
			return structs.ErrInvalid.Withf("a key of a node's metadata cannot be empty")
		}
		dynamic[key] = value
		if _, configured := d.machine.Meta[key]; value == nil && !configured {
			delete(dynamic, key)
		}
	}
	node := d.compose(dynamic)
	if err := node.Validate(); err != nil {
		return err
	}
	if err := atomicfile.Save(d.metaFile, dynamic); err != nil {
		return fmt.Errorf("saving the node's metadata: %w", err)
	}
	d.dynamic = dynamic
	d.publish(node)
	return nil
}
