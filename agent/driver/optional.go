package driver

import (
	"context"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Confiner is a [Driver] whose tasks have a root folder of their own. They see
// their folders at [SharedPath], [LocalPath] and [SecretsPath], inherit nothing of
// the agent's environment, and can be given a [Mount].
type Confiner interface {
	// Confines marks the driver as a Confiner. It is never called.
	Confines()
}

// UserChooser is a [Driver] that runs a task with no user as someone other than
// the agent. The task's templates and artifacts are given to that user.
type UserChooser interface {
	// DefaultUser returns the name of that user.
	DefaultUser() string
}

// Sweeper is a [Driver] whose runs can be found without the agent's records,
// so that none is left behind if those are lost.
type Sweeper interface {
	// Runs lists a node's runs, ended or not. The network of an allocation
	// counts as a run with no Task.
	Runs(ctx context.Context, nodeID string) ([]Run, error)
	// Destroy kills and removes a run. One that is gone is no error.
	Destroy(ctx context.Context, run Run) error
}

// Keeper is a [Driver] that fetches what it runs, such as an image, and can keep
// that for a version which the node may have to fall back to with no network.
type Keeper interface {
	// Source names exactly what one of the driver's runs was started from. It comes back as [Task.Source].
	Source(run Handle) string
	// Keep holds a source on the machine until release is called.
	Keep(source string) (release func())
}

// Networker is a [Driver] that can give an allocation a network of its own.
type Networker interface {
	// OpenNetwork makes the network, or returns the one that it made before.
	OpenNetwork(ctx context.Context, spec NetworkSpec) (Network, error)
	// CloseNetwork removes it. One that is gone is no error.
	CloseNetwork(ctx context.Context, nodeID, allocID string) error
}

// NetworkSpec asks for the network that the tasks of an allocation share.
type NetworkSpec struct {
	NodeID, AllocID string              // together they identify the network
	Mode            string              // "bridge", or "none" for one that has only loopback
	Hostname        string              // empty means the driver's default
	DNS             *structs.DNS        // nil means the driver's default
	Ports           []structs.PortClaim // each is mapped to its To, or else to the same number
}

// Network is the network of one allocation.
type Network struct {
	Driver    string // the name of the driver that made it
	ID        string // what that driver calls it
	Namespace string // a path that setns(2) takes, for tasks of other drivers
	IP        string // its address on the bridge, if it has one
}

// Execer is a [Handle] that can run a further command where the task runs: with
// its environment, user, root, network and limits.
type Execer interface {
	// Exec returns the command's exit code once its output is written, without
	// waiting for the end of its input. Ending ctx kills the command.
	Exec(ctx context.Context, command structs.Command, streams structs.Streams) (int, error)
}

// Meter is a [Handle] that can measure its run.
type Meter interface {
	// Usage returns what the run uses now. The agent works out rates from successive answers.
	Usage(ctx context.Context) (Usage, error)
}

// Usage is what a run's processes use. A driver leaves zero what it cannot measure.
type Usage struct {
	UserTime, SystemTime time.Duration // of CPU, since it began
	ThrottledTime        time.Duration // spent waiting because of its CPU limit
	MemoryBytes          uint64        // resident, without the cache
	CacheBytes           uint64        // the page cache that is charged to it
	SwapBytes            uint64        // swapped out
}

// Addresser is a [Handle] whose run may have a network address of its own.
type Addresser interface {
	// Address returns that address, or "", and the ports that the run listens on
	// there, by label, where they differ from the allocation's.
	Address() (ip string, ports map[string]int)
}
