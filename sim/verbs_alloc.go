package sim

import (
	"errors"

	"github.com/drover-sched/drover/structs"
)

func (p *Player) report(w *words) func() error {
	var report structs.AllocReport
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
		return p.cluster.Report(reports...)
	}
}

func (p *Player) sync(w *words) func() error {
	choose := w.selector()
	return func() error { p.cluster.sync(choose(p.cluster.reachable())); return nil }
}

func (p *Player) stopAlloc(w *words) func() error {
	choose := w.selector()
	return func() (err error) {
		for _, alloc := range choose(p.cluster.reachable()) {
			err = errors.Join(err, errorOf(p.cluster.StopAllocation(alloc.ID)))
		}
		return err
	}
}
