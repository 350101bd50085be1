package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/words"
)

// drainView prints each step in the leaving of a node's allocations.
type drainView struct {
	*session
	nodeID string
	since  uint64            // allocations that had ended by this index are no news
	gone   int               // as last told
	told   map[string]string // the last news of each allocation
}

// followDrain returns once a drain is over and what it stopped has exited.
func (s *session) followDrain(nodeID, label string, since uint64) error {
	v := &drainView{session: s, nodeID: nodeID, since: since, told: map[string]string{}}
	defer s.out.Erase()
	node, err := v.showUntilOver()
	if err != nil {
		return err
	}
	if valueOf(node.LastDrain).Status == api.DrainStatusCanceled {
		return fmt.Errorf("the drain of node %s was canceled", words.Aside(s.id(nodeID), node.Name))
	}
	_, err = s.watchNodeAllocs(nodeID).until(func(allocs []*api.Allocation) bool {
		v.show(allocs)
		return !slices.ContainsFunc(allocs, hasYetToExit)
	})
	if err == nil {
		s.out.Linef("%s is drained. To use it again, run `drover node eligibility -enable %s`", label, s.id(nodeID))
	}
	return err
}

// showUntilOver watches the node and its allocations at once, as either may change alone.
func (v *drainView) showUntilOver() (*api.Node, error) {
	ctx, stop := context.WithCancel(v.ctx)
	shown := make(chan struct{})
	defer func() { stop(); <-shown }()
	go func() {
		defer close(shown)
		// A failure here only delays the news until the drain is over.
		_, _ = v.until(ctx).watchNodeAllocs(v.nodeID).until(func(allocs []*api.Allocation) bool {
			v.show(allocs)
			return false
		})
	}()
	return v.watchNode(v.nodeID).until(func(node *api.Node) bool { return node.DrainStrategy == nil })
}

func (v *drainView) show(allocs []*api.Allocation) {
	var gone, all int
	for _, alloc := range allocs {
		last, known := v.told[alloc.ID]
		if !known && alloc.ClientTerminalStatus() && (v.since == 0 || alloc.ModifyIndex < v.since) {
			continue
		}
		if all++; alloc.ClientTerminalStatus() {
			gone++
		}
		if news := drainNews(alloc); news != last {
			v.told[alloc.ID] = news
			v.newsf("Allocation %s (%s) %s", v.id(alloc.ID), alloc.Name, news)
		}
	}
	tally := fmt.Sprintf("%d of %s gone", gone, words.Count(all, "allocation"))
	if v.out.RedrawLine(output.Bar(gone, all), tally); gone != v.gone && !v.out.Redraws() {
		v.newsf("%s", tally)
	}
	v.gone = gone
}

func isExiting(alloc *api.Allocation) bool {
	return alloc.DesiredStatus != api.AllocDesiredStatusRun && isHeardFrom(alloc)
}

// hasYetToExit counts what a deadline has only marked, as the drain ends before the scheduler stops that.
func hasYetToExit(alloc *api.Allocation) bool {
	return alloc.DesiredTransition.ShouldMigrate() && isHeardFrom(alloc) || isExiting(alloc)
}

// isHeardFrom reports whether an allocation has yet to end, on a node that can say when it does.
func isHeardFrom(alloc *api.Allocation) bool {
	return !alloc.ClientTerminalStatus() && alloc.ClientStatus != api.AllocClientStatusUnknown
}

func drainNews(alloc *api.Allocation) string {
	switch kind := valueOf(valueOf(alloc.Job).Type); {
	case alloc.ClientStatus == api.AllocClientStatusComplete:
		return "has exited"
	case !isHeardFrom(alloc):
		return "is " + alloc.ClientStatus
	case isExiting(alloc):
		return words.Aside("is stopping", alloc.DesiredDescription)
	case kind == api.JobTypeService:
		return "waits its turn to move"
	case kind == api.JobTypeSystem:
		return "stays while other work does"
	}
	return "is left to finish"
}
