package sim

import (
	"cmp"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// namespace creates one, or changes what the words name.
func (p *Player) namespace(w *words) func() error {
	name := w.next("namespace")
	namespace := *cmp.Or(p.cluster.State().Namespace(name), &structs.Namespace{Name: name})
	w.setInt("weight", &namespace.Weight)
	w.setLimit("cpu", &namespace.Quota.CPU)
	w.setLimit("memory", &namespace.Quota.MemoryMB)
	w.setLimit("allocations", &namespace.Quota.Allocations)
	w.setLimit("devices", &namespace.Quota.Devices)
	return func() error { return errorOf(p.cluster.PutNamespace(namespace)) }
}

// setLimit reads a number, or nothing for no limit.
func (w *words) setLimit(key string, field **int) {
	if value, found := w.option(key); value != "" {
		*field = new(w.integer(value))
	} else if found {
		*field = nil
	}
}

// rebalance prints the moves, and then the decisions that they lead to.
func (p *Player) rebalance(w *words) func() error {
	req := structs.RebalanceRequest{DryRun: w.flag("dry")}
	setText(w, "goal", &req.Goal)
	if id, found := w.take(isBare); found {
		req.Job = p.jobKey(id)
	}
	return func() error {
		planned, err := p.cluster.Rebalance(req)
		if err != nil {
			return err
		}
		decisions := p.out.String()
		p.out.Reset()
		p.showRebalance(planned)
		p.out.WriteString(decisions)
		return nil
	}
}

func (p *Player) showRebalance(planned *structs.Rebalance) {
	for _, move := range planned.Moves {
		p.print("%s is to move from %s to %s: %s", label(p.cluster.State().Allocation(move.AllocID)), move.FromName, move.ToName, move.Reason)
	}
	if len(planned.Moves) == 0 {
		p.print("nothing is to move")
	}
	if planned.Emptied != nil {
		p.print("that empties %s", strings.Join(planned.Emptied, " "))
	}
	for _, skipped := range planned.Skipped {
		p.print("skipped: %s", skipped)
	}
}

func (p *Player) showQueue() {
	for _, entry := range p.cluster.Queue().Entries {
		eval := entry.Evaluation
		p.print("%d. %s priority=%d waited=%s for=%s%s", entry.Position, jobLabel(eval.Job.ID), eval.Priority, p.cluster.now.Sub(eval.CreateTime),
			eval.Cause, when(entry.Reserved != nil, " reserves="+strings.Join(entry.Reserved, ",")))
	}
}

func (p *Player) showNamespaces() {
	for _, usage := range p.cluster.Queue().Namespaces {
		p.print("%s share=%.2f holds(%s)", usage.Namespace.Name, usage.Share, nonZero(usage.Held))
	}
}
