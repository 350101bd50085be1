package sim

import (
	"errors"
	"slices"

	"github.com/drover-sched/drover/structs"
)

func (p *Player) report(w *words) func() error {
	var report structs.AllocReport
	delayed := w.flag("delayed")
	if w.flag("healthy") {
		report.Health = structs.Healthy
	} else if w.flag("unhealthy") {
		report.Health = structs.Unhealthy
	}
	report.Status = structs.ClientStatus(w.next("status"))
	var seq int
	w.setInt("seq", &seq)
	choose := w.selector()
	return func() error {
		var reports []structs.AllocReport
		for _, alloc := range choose(p.cluster.reachable()) {
			report.ID, report.Seq = alloc.ID, uint64(seq)
			reports = append(reports, report)
		}
		if reports == nil {
			p.print("no allocation matches")
		}
		return p.send(reports, delayed)
	}
}

// verdict passes over the allocations whose groups have no fallback policy.
func (p *Player) verdict(w *words) func() error {
	delayed, verdict, choose := w.flag("delayed"), structs.FallbackVerdict(w.next("verdict")), w.selector()
	return func() error {
		var reports []structs.AllocReport
		for _, alloc := range choose(slices.DeleteFunc(p.cluster.reachable(), func(a *structs.Allocation) bool { return a.Fallback == nil })) {
			reports = append(reports, p.cluster.judge(alloc, verdict))
		}
		if reports == nil {
			p.print("no allocation matches")
		}
		return p.send(reports, delayed)
	}
}

// judge returns the report in which a node gives a verdict.
func (c *Cluster) judge(alloc *structs.Allocation, verdict structs.FallbackVerdict) structs.AllocReport {
	status := &structs.FallbackStatus{Verdict: verdict, RunningVersion: alloc.Job.Version}
	report := structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning, Fallback: status}
	switch verdict {
	case structs.FallbackReady:
		report.Health = structs.Healthy
	case structs.FallbackRestored, structs.FallbackStranded:
		report.Health, status.FailedVersion, status.Reason = structs.Unhealthy, alloc.Job.Version, "ChecksFailing"
	}
	if previous := c.State().Allocation(alloc.Previous); previous != nil && verdict == structs.FallbackRestored {
		status.RunningVersion = previous.Job.Version
	}
	return report
}

func (p *Player) sync(w *words) func() error {
	delayed, choose := w.flag("delayed"), w.selector()
	return func() error { return p.send(behave(choose(p.cluster.reachable())), delayed) }
}

// send stamps reports as an agent does. Delayed ones wait for deliver.
func (p *Player) send(reports []structs.AllocReport, delayed bool) error {
	for i, report := range reports {
		if report.Seq == 0 {
			reports[i].Seq = p.sent[report.ID] + 1
		}
		p.sent[report.ID] = max(p.sent[report.ID], reports[i].Seq)
		reports[i].JobVersion = new(p.cluster.State().Allocation(report.ID).Job.Version)
	}
	if delayed {
		p.inFlight = append(p.inFlight, reports...)
		return nil
	}
	return p.cluster.Report(reports...)
}

// deliver has the delayed reports arrive, even from nodes that have since fallen silent.
func (p *Player) deliver(w *words) func() error {
	again := w.flag("again")
	return func() error {
		reports := slices.DeleteFunc(slices.Clone(p.inFlight), func(report structs.AllocReport) bool {
			alloc := p.cluster.State().Allocation(report.ID)
			return alloc == nil || p.cluster.State().Node(alloc.NodeID) == nil
		})
		if !again {
			p.inFlight = nil
		}
		return p.cluster.Report(reports...)
	}
}

func (p *Player) stopAlloc(w *words) func() error {
	choose := w.selector()
	return func() (err error) {
		for _, alloc := range choose(p.cluster.reachable()) {
			err = errors.Join(err, errorOf(p.cluster.StopAllocation(alloc.ID, structs.StopAllocationOptions{})))
		}
		return err
	}
}
