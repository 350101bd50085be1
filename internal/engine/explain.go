package engine

import (
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/explain"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Question is a request for an explanation that is valid in itself. Making one needs no engine.
type Question struct {
	structs.ExplainRequest
	submission *Submission // nil for a stored job
}

// NewQuestion copies and validates the request's job, if it has one.
func NewQuestion(req structs.ExplainRequest) (q *Question, err error) {
	q = &Question{ExplainRequest: req}
	switch {
	case req.Node != "" && req.Veil.Nodes:
		err = structs.ErrDenied.Withf("Permission denied: asking about a node needs node:read")
	case req.Job != nil:
		q.submission, err = NewSubmission(req.Job, structs.SubmitOptions{})
	}
	return q, err
}

// mostFollowed bounds the jobs that one explanation follows dependencies to.
const mostFollowed = 32

// NewCase prepares to explain a job. Like a task, it must have run before the next
// is made, and does not touch the engine as it runs.
func (e *Engine) NewCase(q *Question) (*explain.Case, error) {
	job, err := e.jobInQuestion(q)
	if err != nil {
		return nil, err
	}
	c := &explain.Case{
		Subject: *e.subject(job, map[structs.JobKey]bool{job.Key(): true}), Proposed: job != e.state.Job(job.Key()),
		State: e.queue.Snapshot(), Fleet: e.syncedFleet(), Blocked: e.broker.Blocked(), Veil: q.Veil,
		PerNode: e.perNodeJobs(func(other *structs.Job) bool {
			return other.Key() != job.Key() && e.state.JobStatus(other.Key()) != structs.JobDead
		}),
	}
	if e.checkJobsAccepted() == nil {
		e.addVersions(c, job)
	}
	if q.Node != "" {
		c.NodeID, err = findNode(c.State, q.Node)
	}
	return c, err
}

func (e *Engine) jobInQuestion(q *Question) (*structs.Job, error) {
	if q.submission == nil {
		return e.job(q.Key)
	}
	job, _, err := e.admit(q.submission)
	return job, err
}

// addVersions adds those that a suggestion could submit.
func (e *Engine) addVersions(c *explain.Case, job *structs.Job) {
	accepted := func(next *structs.Job) *explain.Subject {
		if e.checkNeeds(next) != nil {
			return nil
		}
		return e.subject(next, nil)
	}
	next := e.nextVersion(e.state.Job(job.Key()), job)
	next.Stop = false
	c.Next = accepted(next)
	history := e.state.JobHistory(job.Key())
	if i := slices.IndexFunc(history, func(v structs.JobVersion) bool { return v.Stable && !v.Job.Stop && v.Job != job }); i >= 0 && !c.Proposed {
		c.Stable, c.StableVersion = accepted(e.restored(job, history[i]).Job), history[i].Job.Version
	}
}

// subject follows the dependencies to jobs that it has not seen, unless seen is nil.
func (e *Engine) subject(job *structs.Job, seen map[structs.JobKey]bool) *explain.Subject {
	s := &explain.Subject{Input: e.inputFor(job.Key(), job)}
	s.Input.NewID = ids.Seeded(0, 0).New // Asking must not change the IDs of what follows.
	if s.Input.Block == nil {
		return s
	}
	gate := e.state.Gate(job.Key())
	if job != e.state.Job(job.Key()) {
		gate = e.gateFor(job)
	}
	_, unmet := e.latched(job, *gate)
	for _, d := range unmet {
		s.Awaited = append(s.Awaited, e.awaited(job, *gate, d, seen))
	}
	if gate.Queued {
		s.Turn = e.turnOf(job)
	}
	return s
}

func (e *Engine) awaited(job *structs.Job, gate structs.Gate, d structs.Dependency, seen map[structs.JobKey]bool) explain.Awaited {
	a, key := explain.Awaited{Dependency: d, Verdict: e.verdictOn(job, d)}, targetOf(job, d)
	if d.Timeout > 0 {
		a.Deadline = gate.Since.Add(d.Timeout)
	}
	switch other := e.state.Job(key); {
	case seen == nil || seen[key] || other == nil || other.Stop || other.IsParent() || a.Verdict.Met:
	case len(seen) > mostFollowed:
		a.Beyond = true
	default:
		seen[key] = true
		a.Subject = e.subject(other, seen)
	}
	return a
}

func (e *Engine) turnOf(job *structs.Job) *explain.Turn {
	turn := &explain.Turn{Limit: e.capOf(job)}
	f := e.families.byParent[job.Origin.ParentIndex]
	if f == nil {
		return turn
	}
	turn.Active = len(f.active)
	for key, parent := range e.families.parents {
		if parent == job.Origin.ParentIndex && f.waiting.Has(key) && byTurn(e.state.Job(key), job) < 0 {
			turn.Ahead++
		}
	}
	return turn
}

// findNode takes an ID, or else a name, or else the start of an ID.
func findNode(snapshot *state.Snapshot, text string) (id string, err error) {
	if snapshot.Node(text) != nil {
		return text, nil
	}
	var named, begun []string
	for node := range snapshot.Nodes("") {
		if node.Name == text {
			named = append(named, node.ID)
		} else if strings.HasPrefix(node.ID, text) {
			begun = append(begun, node.ID)
		}
	}
	if named == nil {
		named = begun
	}
	switch len(named) {
	case 0:
		return "", structs.ErrNotFound.Withf("node %q not found", text)
	case 1:
		return named[0], nil
	}
	return "", structs.ErrInvalid.Withf("node: %q matches %d nodes; give an ID", text, len(named))
}
