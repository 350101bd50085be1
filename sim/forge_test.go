package sim

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// forger commits, behind the engine's back, what a faulty engine might.
type forger struct {
	*trial
	cluster *Cluster
	ids     *ids.Source
}

var jobKey = structs.JobKey{ID: "j"}.OrDefault()

func script(text string) []string { return strings.Split(text, "; ") }

// newForger sets a scene, in which every check must hold.
func newForger(t *testing.T, scene string) forger {
	trial := newTrial(Config{})
	for _, line := range script(scene) {
		must.NoError(t, trial.play(line))
	}
	return forger{trial, trial.player.cluster, ids.Seeded(1, 1)}
}

func (f forger) commit(commands ...state.Command) {
	w := state.NewWriter(f.cluster.State())
	w.Apply(f.cluster.now, commands...)
	f.cluster.apply(w.Seal(), &task{basis: f.cluster.State(), plannedAt: f.cluster.now, reserved: f.cluster.engine.Reservation()})
}

func (f forger) plan(plan structs.Plan) {
	if plan.Job = jobKey; f.deployment().Active() {
		plan.Deployment = &structs.Deployment{ID: f.deployment().ID}
	}
	f.commit(state.ApplyPlan{Plan: &plan})
}

// place puts an allocation on node a.
func (f forger) place(p structs.Placement) {
	p.ID, p.NodeID, p.Group = f.ids.New(), "a", defaultGroup
	p.Size = cmp.Or(p.Size, f.cluster.State().Job(jobKey).Groups[0].Size(0))
	f.plan(structs.Plan{Placements: []structs.Placement{p}})
}

func (f forger) stop(nth int, reason string, fate structs.SlotFate) {
	f.plan(structs.Plan{Stops: []structs.Stop{{AllocID: f.alloc(nth), Reason: reason, Slot: fate}}})
}

func (f forger) report(nth int, status structs.ClientStatus, health structs.Health) {
	f.commit(state.ReportAllocs{Reports: []structs.AllocReport{{ID: f.alloc(nth), Status: status, Health: health}}})
}

func (f forger) end(status structs.DeploymentStatus, outcome string) {
	f.commit(state.SetDeploymentStatus{ID: f.deployment().ID, Status: status, Outcome: outcome})
}

// answer gives the engine's answer in window w.
func (f forger) answer(status structs.OfferStatus, reason string) {
	offer := *f.cluster.State().Window("w").Offer(jobKey)
	offer.Status, offer.Reason, offer.Automatic = status, reason, true
	f.commit(state.PutOffers{Window: "w", Offers: []structs.Offer{offer}})
}

// edit stores a changed version of the job, and evaluates nothing.
func (f forger) edit(change func(*structs.Job)) {
	job := f.cluster.State().Job(jobKey).Copy()
	job.Version, job.ModifyIndex = job.Version+1, f.cluster.State().Index()+1
	change(job)
	f.commit(state.PutJob{Job: job, Keep: 6})
}

// sleep lets time pass with no tick.
func (f forger) sleep(d time.Duration) { f.cluster.now = f.cluster.now.Add(d) }

// alloc returns the ID of the job's nth oldest allocation.
func (f forger) alloc(nth int) string { return f.cluster.State().JobAllocations(jobKey)[nth].ID }

func (f forger) deployment() *structs.Deployment { return f.cluster.State().LatestDeployment(jobKey) }

// launched returns the nth child that was launched at the start.
func launched(nth int) structs.JobKey {
	return structs.JobKey{ID: fmt.Sprint("j/periodic-", New(Config{}).now.Unix()+int64(nth))}.OrDefault()
}

func (f forger) start(key structs.JobKey) {
	p := structs.Placement{ID: f.ids.New(), NodeID: "a", Group: defaultGroup}
	f.commit(state.ApplyPlan{Plan: &structs.Plan{Job: key, Placements: []structs.Placement{p}}})
}

// limit gives the default namespace a quota of allocations, and no other.
func (f forger) limit(allocations int) {
	f.commit(state.PutNamespace{Namespace: &structs.Namespace{Name: structs.DefaultNamespace, Quota: structs.Quota{Allocations: &allocations}}})
}

func (f forger) blockFor(cause structs.WaitCause) {
	eval := *f.cluster.State().OpenEvaluations(jobKey)[0]
	eval.Cause = cause
	f.commit(state.PutEvals{Evals: []structs.Evaluation{eval}})
}

// rebalance plans to move some allocations to node b.
func (f forger) rebalance(planned structs.Rebalance, nths ...int) {
	for _, nth := range nths {
		planned.Moves = append(planned.Moves, structs.Move{AllocID: f.alloc(nth), Job: jobKey, ToID: "b"})
	}
	f.checker.Rebalance(f.cluster.State(), &planned)
}

func (f forger) explain(causes ...structs.Cause) {
	e := &structs.Explanation{Job: jobKey}
	for _, cause := range causes {
		e.Shortfalls = append(e.Shortfalls, structs.Shortfall{Cause: cause, Job: jobKey, Group: defaultGroup})
	}
	f.checker.Explanation(f.cluster.State(), f.cluster.now, nil, e)
}
