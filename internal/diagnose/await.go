// Package diagnose says whether a job has reached a goal, what is in the way if
// it has not, and what a person would need in order to find out why. The app
// driver, `drover job wait` and `drover job describe` all rest on it.
//
// It reads only records that any client may, so it runs on either side of RPC, and
// is cheap enough to repeat at each change. Package explain answers the next
// question, what would help: that needs the server's state, and runs the scheduler.
package diagnose

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// Unmet is the error of a wait that ended short of its goal.
type Unmet struct {
	// Err is the context's error or, if more waiting would not have helped, is of kind [structs.ErrConflict].
	Err       error
	Obstacles []diagnosis.Obstacle // as last seen
}

func (u *Unmet) Error() string {
	var text strings.Builder
	text.WriteString(u.Err.Error())
	for _, o := range u.Obstacles {
		text.WriteString("\n  * " + words.OneLine(o.Message))
	}
	return text.String()
}

// Unwrap returns Err.
func (u *Unmet) Unwrap() error { return u.Err }

// Look is a blocking query for a verdict. It returns the index to ask after next.
type Look func(ctx context.Context, wait structs.Wait) (diagnosis.Verdict, uint64, error)

// outagePause spaces the attempts to reach a cluster that does not answer.
const outagePause = 250 * time.Millisecond

// Await looks again at each change until nothing is in the way. It gives up with
// an [*Unmet] when ctx ends or a verdict is final, and outlasts a cluster that is
// unavailable or overloaded.
func Await(ctx context.Context, look Look) (diagnosis.Verdict, error) {
	var last diagnosis.Verdict
	var outage []diagnosis.Obstacle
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
			outage, wait.After = []diagnosis.Obstacle{obstaclef(diagnosis.KindServer, "the cluster does not answer: %v", err)}, 0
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
		obstacles = []diagnosis.Obstacle{obstaclef(diagnosis.KindServer, "the cluster has yet to answer")}
	}
	return last, &Unmet{ctx.Err(), obstacles}
}
