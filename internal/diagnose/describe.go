package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// Cluster is the calls that describing a job needs. An RPC client and an embedded server both offer them.
type Cluster interface {
	Jobs
	remote.Dialer
	Node(ctx context.Context, id string, wait structs.Wait) (*structs.Node, uint64, error)
	Volumes(ctx context.Context, filter structs.VolumeFilter, wait structs.Wait) ([]*structs.DynamicVolume, uint64, error)
	Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error)
}

// How much of the end of each task's stdout and stderr a [diagnosis.Report] holds.
const (
	DefaultLogBytes = 4 << 10
	MaxLogBytes     = 64 << 10
)

const (
	maxAllocs      = 50
	maxEvals       = 20
	maxDeployments = 10
	maxEvents      = 200
)

// Describe gathers a report, with the last logBytes of each log. It fails only if
// it cannot read the job itself: whatever else is out of reach is among the report's Gaps.
func Describe(ctx context.Context, cluster Cluster, key structs.JobKey, logBytes int) (*diagnosis.Report, error) {
	if logBytes < 0 || logBytes > MaxLogBytes {
		return nil, structs.ErrInvalid.Withf("a report holds 0 to %d bytes of each log, not %d", MaxLogBytes, logBytes)
	}
	s, err := readStanding(ctx, cluster, key, structs.Wait{})
	if err != nil {
		return nil, err
	}
	if s.job == nil && len(s.allocs) == 0 {
		return nil, s.key.NotFound()
	}
	r, goal := &reporter{diagnosis.Report{Job: s.key, Time: time.Now()}}, Stopped
	if s.job != nil {
		if r.Type, r.Version = s.job.Type, s.job.Version; !s.job.Stop {
			goal = Running
		}
	}
	r.Verdict = s.judge(goal)
	r.addHistory(s)
	allocs := r.choose(s.allocs)
	for _, alloc := range allocs {
		r.Allocations = append(r.Allocations, allocationOf(alloc))
	}
	r.addNodes(ctx, cluster, allocs)
	if s.job != nil {
		r.addVolumes(ctx, cluster, s.job)
		r.addEvents(ctx, cluster, s.job.CreateIndex-1)
	}
	if logBytes > 0 {
		r.addLogs(ctx, remote.New(cluster), logBytes)
	}
	return &r.Report, nil
}

// reporter fills in a report, and notes among its Gaps what it cannot get.
type reporter struct{ diagnosis.Report }

func (r *reporter) gapf(format string, args ...any) {
	r.Gaps = append(r.Gaps, fmt.Sprintf(format, args...))
}

// latest returns the end of a list, and notes what it leaves out.
func latest[T any](r *reporter, all []T, limit int, noun string) []T {
	if older := len(all) - limit; older > 0 {
		r.gapf("%s", words.Count(older, "older "+noun))
		return all[older:]
	}
	return all
}

func (r *reporter) addHistory(s *standing) {
	for _, d := range latest(r, s.deployments, maxDeployments, "deployment") {
		r.Deployments = append(r.Deployments, diagnosis.Deployment{ID: d.ID, Version: d.JobVersion, Status: d.Status, Description: d.Description()})
	}
	for _, eval := range latest(r, s.evals, maxEvals, "evaluation") {
		entry := diagnosis.Evaluation{ID: eval.ID, Time: eval.CreateTime, Trigger: eval.TriggeredBy, Status: eval.Status, Description: eval.Description}
		for _, group := range slices.Sorted(maps.Keys(eval.Failures)) {
			entry.Failures = append(entry.Failures, failureText(group, eval.Failures[group]))
		}
		r.Evaluations = append(r.Evaluations, entry)
	}
}

// choose prefers the allocations that are in the way, then those that failed, then the newest.
func (r *reporter) choose(all []*structs.Allocation) []*structs.Allocation {
	if len(all) <= maxAllocs {
		return all
	}
	interest := func(alloc *structs.Allocation) int {
		switch {
		case slices.ContainsFunc(r.Verdict.Obstacles, func(o diagnosis.Obstacle) bool { return o.AllocID == alloc.ID }):
			return 2
		case alloc.Client == structs.ClientFailed:
			return 1
		}
		return 0
	}
	byAge := func(a, b *structs.Allocation) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) }
	chosen := slices.SortedStableFunc(slices.Values(all), func(a, b *structs.Allocation) int { return cmp.Compare(interest(a), interest(b)) })
	r.gapf("%s, beyond the %d that tell most", words.Count(len(all)-maxAllocs, "allocation"), maxAllocs)
	return slices.SortedStableFunc(slices.Values(chosen[len(all)-maxAllocs:]), byAge)
}

var healthWords = map[structs.Health]string{structs.Healthy: "healthy", structs.Unhealthy: "unhealthy"}

func allocationOf(alloc *structs.Allocation) diagnosis.Allocation {
	entry := diagnosis.Allocation{
		ID: alloc.ID, Name: alloc.Name(), Node: alloc.NodeName, Version: alloc.Job.Version,
		Desired: alloc.Desired, Status: alloc.Client, Health: healthWords[alloc.Health],
		Description: alloc.DesiredDescription, Endpoints: alloc.Endpoints,
	}
	if alloc.Client != structs.ClientPending && alloc.Client != structs.ClientRunning { // whose descriptions add nothing
		entry.Description = cmp.Or(entry.Description, alloc.ClientDescription)
	}
	for _, name := range slices.Sorted(maps.Keys(alloc.Tasks)) {
		entry.Tasks = append(entry.Tasks, diagnosis.Task{Name: name, TaskState: alloc.Tasks[name]})
	}
	return entry
}

func (r *reporter) addNodes(ctx context.Context, cluster Cluster, allocs []*structs.Allocation) {
	asked := map[string]bool{}
	for _, alloc := range allocs {
		if asked[alloc.NodeID] {
			continue
		}
		asked[alloc.NodeID] = true
		if node, _, err := cluster.Node(ctx, alloc.NodeID, structs.Wait{}); err != nil {
			r.gapf("node %s: %v", alloc.NodeName, err)
		} else {
			r.Nodes = append(r.Nodes, diagnosis.Node{ID: node.ID, Name: node.Name, Status: node.Status, Since: node.StatusTime, Ineligible: node.Ineligible})
		}
	}
}

func (r *reporter) addVolumes(ctx context.Context, cluster Cluster, job *structs.Job) {
	if !slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return len(g.Volumes) > 0 }) {
		return
	}
	volumes, _, err := cluster.Volumes(ctx, structs.VolumeFilter{Namespace: job.Namespace, JobID: job.ID}, structs.Wait{})
	if err != nil {
		r.gapf("volumes: %v", err)
	}
	slices.SortFunc(volumes, func(a, b *structs.DynamicVolume) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, v := range latest(r, volumes, maxAllocs, "volume") {
		r.Volumes = append(r.Volumes, diagnosis.Volume{ID: v.ID, Name: v.Name, NodeID: v.NodeID, State: v.State, Cause: v.Cause})
	}
}
