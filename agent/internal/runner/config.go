package runner

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/artifact"
	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/structs"
)

// Config is what all of a node's runners share.
type Config struct {
	Host      func() taskenv.Host // the node as it is now
	Drivers   map[string]driver.Driver
	Lookup    func(context.Context, structs.Lookup, structs.Wait) (structs.Found, uint64, error)
	Token     func(context.Context, structs.TaskRef) (string, error)
	Volume    func(ctx context.Context, namespace, name string) (structs.HostVolume, error)
	Artifacts artifact.Limits
	Ephemeral bool // no later agent will look for the tasks
	Logger    hclog.Logger
	// DisplacedAllowance bounds the poststop tasks of an allocation whose room the
	// server has given away. 0 means 5 minutes.
	DisplacedAllowance time.Duration
	// Changed is told when a runner has something new to report. It must
	// neither block nor call the runner.
	Changed func(*Runner)

	// Readiness judges the versions of groups with a fallback block. Nil means by their checks.
	Readiness  func(context.Context, Revision) fallback.Readiness
	ProbeEvery time.Duration // 0 means a second
	// Replace hands an allocation from old to the runner that successor returns, if
	// that is not nil. Meanwhile the agent calls Update, Stop and Fence on neither.
	// If the agent is closing, Replace returns false without calling successor.
	Replace func(old *Runner, successor func() *Runner) bool
}
