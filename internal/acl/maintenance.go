package acl

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// ReadWindows lets in those who run the nodes, and those whose jobs may have offers.
var ReadWindows = needs("node:read, or read-job in some namespace", func(c *Caller) bool {
	return c.SeesNodes() || c.mayAnywhere(namespaces, ReadJob)
})

// Window returns what the caller may see of a window, which may be nil: the offers to
// the jobs that they may read, and the machines if they may read nodes. It is nil if that is nothing.
func (c *Caller) Window(w *structs.Window) *structs.Window {
	if w == nil || c.Manages() {
		return w
	}
	seen := *w
	seen.Offers = slices.DeleteFunc(slices.Clone(w.Offers), func(o structs.Offer) bool { return !c.May(o.Job.Namespace, ReadJob) })
	switch {
	case c.SeesNodes():
	case len(seen.Offers) == 0:
		return nil
	default:
		seen.Nodes, seen.Machines = nil, nil
	}
	return &seen
}

// Windows returns what the caller may see of every window, in order of name.
func (c *Caller) Windows(st *state.Snapshot) (windows []*structs.Window) {
	for w := range st.Windows() {
		if seen := c.Window(w); seen != nil {
			windows = append(windows, seen)
		}
	}
	return windows
}
