package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// Change is one thing that might happen to a cluster. The types of this package that have it are the only ones.
type Change interface {
	// apply returns what it did, for the report.
	apply(w *world) (done string, err error)
}

// At returns a change whose errors begin with the place where it was written.
func At(place string, change Change) Change { return placed{change, place} }

type placed struct {
	Change
	place string
}

func (p placed) apply(w *world) (string, error) {
	done, err := p.Change.apply(w)
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.place, err)
	}
	return done, nil
}

// Lose has some nodes fall silent together, and for good.
type Lose struct {
	Nodes Selector // which ones
}

func (c Lose) apply(w *world) (string, error) {
	nodes, err := c.Nodes.in(w.State())
	for _, node := range nodes {
		err = cmp.Or(err, w.LoseNode(node.ID))
	}
	return "lose " + namesOf(nodes), err
}

// Drain moves all work off some nodes.
type Drain struct {
	Nodes Selector // which ones
	// Deadline is when what is left is stopped. 0 means an hour, as for `drover node drain`, and below 0 at once.
	Deadline time.Duration
}

func (c Drain) apply(w *world) (string, error) {
	nodes, err := c.Nodes.in(w.State())
	for _, node := range nodes {
		if _, err := w.DrainNode(node.ID, structs.DrainOptions{Deadline: cmp.Or(c.Deadline, time.Hour)}); err != nil {
			return "", err
		}
	}
	return "drain " + namesOf(nodes), err
}

// maxNodes bounds those of a cluster file, and those that a run adds.
const maxNodes = 50_000

// Add brings empty nodes that are like one that there is, or was: the first by name that Like selects.
type Add struct {
	Count int      // how many
	Like  Selector // chooses their model

	Datacenter, Pool, Class string            // each replaces the model's, if it is given
	Meta                    map[string]string // replaces the model's, key by key
}

func (c Add) apply(w *world) (string, error) {
	if c.Count < 1 || c.Count > maxNodes-w.added {
		return "", structs.ErrInvalid.Withf("cannot add %d nodes: add at least 1, and at most %d in all", c.Count, maxNodes)
	}
	nodes, err := c.Like.in(w.State())
	if err != nil {
		return "", err
	}
	for range c.Count {
		name := ""
		for name == "" || w.State().Node(name) != nil {
			w.added++
			name = fmt.Sprintf("new-%d", w.added)
		}
		if err := w.AddNode(name, c.specFrom(nodes[0], name)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("add %s like %s", words.Count(c.Count, "node"), nodes[0].Name), nil
}

func (c Add) specFrom(like *structs.Node, name string) structs.NodeSpec {
	spec := like.Copy().NodeSpec
	spec.Name, spec.Datacenter, spec.Pool, spec.Class = name, cmp.Or(c.Datacenter, spec.Datacenter), cmp.Or(c.Pool, spec.Pool), cmp.Or(c.Class, spec.Class)
	for _, values := range []map[string]string{spec.Attributes, spec.Meta} {
		for key := range values {
			if strings.HasPrefix(key, "unique.") { // or work that is pinned to the one would go to the others
				values[key] = name
			}
		}
	}
	if spec.Meta == nil {
		spec.Meta = map[string]string{}
	}
	maps.Copy(spec.Meta, c.Meta)
	return spec
}

// Submit runs a job, or a new version of one. Its canaries are promoted once they are healthy.
type Submit struct {
	Job *structs.Job // as for a server
}

func (c Submit) apply(w *world) (string, error) {
	if _, err := w.SubmitJob(c.Job, structs.SubmitOptions{}); err != nil {
		return "", err
	}
	key := c.Job.Key().OrDefault()
	w.submitted = append(w.submitted, key)
	if c.Job.IsParent() {
		w.notef("Nothing is launched or dispatched for %s, so it takes no room.", jobName(key))
	}
	return "submit " + jobName(key), nil
}

// Scale sets the count of a group.
type Scale struct {
	Job   structs.JobKey // that has the group
	Group string         // may be left out if the job has only one
	Count int            // the new one
}

func (c Scale) apply(w *world) (string, error) {
	job, err := w.job(c.Job)
	if err != nil {
		return "", err
	}
	var names []string
	for _, group := range job.Groups {
		names = append(names, group.Name)
	}
	if c.Group == "" && len(names) == 1 {
		c.Group = names[0]
	}
	group := job.Group(c.Group)
	switch {
	case c.Group == "":
		return "", structs.ErrInvalid.Withf("%s has %d groups; name one, such as %q", jobName(job.Key()), len(names), names[0])
	case group == nil:
		return "", structs.ErrNotFound.Withf("%s has no group %q%s", jobName(job.Key()), c.Group, suggest.Hint(c.Group, names))
	case job.Stop:
		return "", structs.ErrConflict.Withf("%s is stopped; submit it instead", jobName(job.Key()))
	}
	// A request to scale would be refused during a deployment, such as one that waits for room.
	scaled := job.Copy()
	scaled.Group(c.Group).Count = c.Count
	_, err = w.SubmitJob(scaled, structs.SubmitOptions{})
	return fmt.Sprintf("scale group %q of %s from %d to %d", c.Group, jobName(job.Key()), group.Count, c.Count), err
}

// Stop stops a job.
type Stop struct {
	Job structs.JobKey // to stop
}

func (c Stop) apply(w *world) (string, error) {
	job, err := w.job(c.Job)
	if err != nil {
		return "", err
	}
	_, err = w.StopJob(job.Key(), structs.StopOptions{})
	return "stop " + jobName(job.Key()), err
}

// Rebalance moves the allocations of services that have a better place to go.
type Rebalance struct {
	Goal structs.RebalanceGoal // the default is [structs.GoalRules]
	Job  structs.JobKey        // with no ID, every service
}

func (c Rebalance) apply(w *world) (string, error) {
	planned, err := w.Rebalance(structs.RebalanceRequest{Job: c.Job, Goal: c.Goal})
	if err != nil {
		return "", err
	}
	if len(planned.Skipped) > 0 {
		w.notef("The rebalance skips %s, such as %s.", words.Count(len(planned.Skipped), "group"), planned.Skipped[0])
	}
	return fmt.Sprintf("rebalance for %s: %s", planned.Goal, words.Count(len(planned.Moves), "move")), nil
}

// Wait lets time pass before the next change.
type Wait struct {
	For time.Duration // how long, in virtual time
}

func (c Wait) apply(w *world) (string, error) {
	if err := checkSpan("the wait", c.For); err != nil {
		return "", err
	}
	w.Release()
	return "wait " + c.For.String(), w.pass(c.For)
}

func (w *world) job(key structs.JobKey) (*structs.Job, error) {
	key = key.OrDefault()
	if job := w.State().Job(key); job != nil {
		return job, nil
	}
	var neighbours []string
	for job := range w.State().Jobs(structs.JobKey{}) {
		if job.ID == key.ID {
			return nil, structs.ErrNotFound.Withf("there is no %s, but namespace %q has one", jobName(key), job.Namespace)
		}
		if job.Namespace == key.Namespace {
			neighbours = append(neighbours, job.ID)
		}
	}
	return nil, structs.ErrNotFound.Withf("there is no %s%s", jobName(key), suggest.Hint(key.ID, neighbours))
}
