package sim

import (
	"cmp"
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
	f.cluster.apply(w.Seal(), nil)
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
