// Package diagnose says whether a job has reached a goal, what is in the way if
// it has not, and what a person would need in order to find out why. The app
// driver, `drover job wait` and `drover job describe` all rest on it.
package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sched/drover/structs"
)

// Verdict is how something stands against a goal.
type Verdict struct {
	// Obstacles is empty once the goal is reached.
	Obstacles []Obstacle
	// Final means that the obstacles will stay until someone steps in.
	Final bool
	// Summary says in a few words what has been reached, such as "is running version 2: 3 allocations".
	Summary string
	// RolledBack, unless empty, tells of the failure that made auto_revert restore the version that is judged.
	RolledBack string
}

// Obstacle is one thing that is in the way. The fields that do not apply are empty.
type Obstacle struct {
	Kind    Kind
	Job     string `json:",omitempty"` // its ID
	Group   string `json:",omitempty"`
	AllocID string `json:",omitempty"`
	Task    string `json:",omitempty"`
	Node    string `json:",omitempty"` // its name
	Message string // all of it in words, on one line
}

// Kind classifies an [Obstacle].
type Kind string

// The kinds of obstacle.
const (
	KindJob        Kind = "job"        // it is missing, stopped or not yet stopped, or a group has too few or too many
	KindPlacement  Kind = "placement"  // no node can take an allocation
	KindEvaluation Kind = "evaluation" // one is pending, delayed or blocked
	KindDeployment Kind = "deployment" // one is under way, paused, awaiting promotion or failed
	KindAllocation Kind = "allocation" // one is starting, stopping, outdated or yet to prove healthy
	KindTask       Kind = "task"       // one has failed, is not running or is unhealthy
	KindNode       Kind = "node"       // one is down, disconnected or ineligible
	KindVolume     Kind = "volume"     // a volume or a snapshot is missing or not ready
	KindServer     Kind = "server"     // the cluster does not answer
)

func obstaclef(kind Kind, format string, args ...any) Obstacle {
	return Obstacle{Kind: kind}.saying(format, args...)
}

func (o Obstacle) saying(format string, args ...any) Obstacle {
	o.Message = oneLine(fmt.Sprintf(format, args...))
	return o
}

// Unmet is the error of a wait that ended short of its goal.
type Unmet struct {
	// Err is the context's error or, if more waiting would not have helped, is of kind [structs.ErrConflict].
	Err       error
	Obstacles []Obstacle // as last seen
}

func (u *Unmet) Error() string {
	var text strings.Builder
	text.WriteString(u.Err.Error())
	for _, o := range u.Obstacles {
		text.WriteString("\n  * " + oneLine(o.Message))
	}
	return text.String()
}

// Unwrap returns Err.
func (u *Unmet) Unwrap() error { return u.Err }

// Look is a blocking query for a verdict. It returns the index to ask after next.
type Look func(ctx context.Context, wait structs.Wait) (Verdict, uint64, error)

// outagePause spaces the attempts to reach a cluster that does not answer.
const outagePause = 250 * time.Millisecond

// Await looks again at each change until nothing is in the way. It gives up with
// an [*Unmet] when ctx ends or a verdict is final, and outlasts a cluster that is
// unavailable or overloaded.
func Await(ctx context.Context, look Look) (Verdict, error) {
	var last Verdict
	var outage []Obstacle
	for wait := (structs.Wait{}); ctx.Err() == nil; {
		verdict, index, err := look(ctx, wait)
		switch {
		case err == nil && len(verdict.Obstacles) == 0:
			return verdict, nil
		case err == nil && verdict.Final:
			return verdict, &Unmet{structs.ErrConflict.Withf("waiting will not help"), verdict.Obstacles}
		case err == nil:
			last, outage, wait.After = verdict, nil, index
		case ctx.Err() != nil:
		case errors.Is(err, structs.ErrUnavailable), errors.Is(err, structs.ErrOverloaded):
			// Starting afresh finds a cluster that is back at once, though nothing has changed.
			outage, wait.After = []Obstacle{obstaclef(KindServer, "the cluster does not answer: %v", err)}, 0
			select {
			case <-ctx.Done():
			case <-time.After(outagePause):
			}
		default:
			return last, err
		}
	}
	obstacles := append(outage, last.Obstacles...)
	if len(obstacles) == 0 {
		obstacles = []Obstacle{obstaclef(KindServer, "the cluster has yet to answer")}
	}
	return last, &Unmet{ctx.Err(), obstacles}
}
