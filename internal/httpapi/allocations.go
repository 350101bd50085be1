package httpapi

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func (c *call) stubOptions() (wire.AllocStubs, error) {
	resources, badResources := c.flag("resources", false)
	taskStates, badTaskStates := c.flag("task_states", true)
	return wire.AllocStubs{Resources: resources, TaskStates: taskStates}, cmp.Or(badResources, badTaskStates)
}

func (c *call) allocations(st *state.Snapshot, prefix string) listing[state.Position, *structs.Allocation] {
	l, covers := byAge(st.Allocations, prefix), c.covers()
	l.keep = func(a *structs.Allocation) bool { return covers(a.Job.Namespace) }
	return l
}

func listAllocations(c *call) error {
	options, err := c.stubOptions()
	if err != nil {
		return err
	}
	return serveList(c, state.TopicAllocations(), func(st *state.Snapshot) listing[state.Position, *structs.Allocation] {
		l, whole := c.allocations(st, c.query.Get("prefix")), wire.FromAllocations(st)
		l.entry = func(a *structs.Allocation) any { return options.FromAllocation(st, a) }
		l.whole = func(a *structs.Allocation) any { return whole(a) }
		return l
	})
}

// serveAllocationsOf lists the allocations whose owner is the path's record. It
// waits on that record's job, or on the record while jobOf finds none.
func serveAllocationsOf(c *call, record state.Topic, jobOf func(*state.Snapshot) *structs.JobKey, owner func(*structs.Allocation) string) error {
	options, badOptions := c.stubOptions()
	st, err := c.current()
	if err := cmp.Or(badOptions, err); err != nil {
		return err
	}
	topic := record
	if job := jobOf(st); job != nil {
		topic = state.TopicJob(*job)
	}
	if st, err = c.read(topic); err != nil {
		return err
	}
	var allocs []*structs.Allocation
	if job := jobOf(st); job != nil {
		allocs = slices.DeleteFunc(st.JobAllocations(*job), func(a *structs.Allocation) bool { return owner(a) != c.id })
	}
	return replyList(c, allocs, options.In(st))
}

func readAllocation(c *call) error {
	st, err := c.read(state.TopicAllocation(c.id))
	if err != nil {
		return err
	}
	alloc := st.Allocation(c.id)
	if alloc == nil {
		return c.notFound("alloc")
	}
	return c.reply(wire.FromAllocations(st)(alloc).ForJSON())
}

func stopAllocation(c *call) error {
	noDelay, err := c.flag("no_shutdown_delay", false)
	if err != nil {
		return err
	}
	receipt, err := c.Server.StopAllocation(c.ctx, c.id, structs.StopAllocationOptions{NoShutdownDelay: noDelay})
	return replyReceipt(c, receipt, err, wire.FromAllocReceipt)
}
