package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

const nodesAtOnce = 32

// reconciliation is one node's part of the command.
type reconciliation struct {
	name    string
	request structs.ReconcileRequest
	reply   wire.Reconciliation
	failure error
}

func (a *app) nodeReconcile() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reconcile [flags] [NODE]", Short: "Compare what nodes run with what the server believes",
		Long: `Have a node compare what it runs with what the server believes. Orphans are
stopped, and missing allocations are reported lost. Nodes also do this by themselves.

If no node is named, those of the allocations given with -alloc are asked, or else all.
A node that does not answer is an error, and nothing is concluded about it.`,
		Example: "  drover node reconcile -dry-run\n  drover node reconcile -alloc 5f3a",
		Args:    takes(0, 1),
	}
	asJSON, self := jsonFlag(cmd), selfFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show the differences, and change nothing")
	allocs := cmd.Flags().StringSlice("alloc", nil, "compare only the allocation with this `ID`; may be repeated")
	return a.remote(cmd, func(s *session, args []string) error {
		nodes, err := s.nodesToReconcile(args, *self, *allocs)
		if err != nil {
			return err
		}
		replies, failures := s.reconcile(nodes, *dryRun)
		if *asJSON {
			return errors.Join(s.out.JSON(replies), failures)
		}
		if len(replies) > 0 || failures == nil {
			s.printFindings(nodes, len(replies), *dryRun, len(*allocs) > 0)
		}
		return failures
	})
}

// nodesToReconcile returns the work to do, by node ID.
func (s *session) nodesToReconcile(args []string, self bool, allocs []string) (map[string]*reconciliation, error) {
	nodes := map[string]*reconciliation{}
	if len(args) > 0 || self {
		id, name, err := s.namedNode(args, self)
		if err != nil {
			return nil, err
		}
		nodes[id] = &reconciliation{name: name}
		nodes[id].request.AllocIDs, err = s.fullAllocIDs(allocs)
		return nodes, err
	}
	for _, prefix := range allocs {
		_, alloc, err := s.findAlloc(prefix)
		if err != nil {
			return nil, fmt.Errorf("%w\nFor one that the server does not know, give its whole ID and its node", s.explain(err))
		}
		node := cmp.Or(nodes[alloc.NodeID], &reconciliation{name: alloc.NodeName})
		nodes[alloc.NodeID], node.request.AllocIDs = node, append(node.request.AllocIDs, alloc.ID)
	}
	if len(allocs) > 0 {
		return nodes, nil
	}
	all, _, err := s.client.Nodes().List(s.query())
	for _, node := range all {
		nodes[node.ID] = &reconciliation{name: node.Name}
	}
	return nodes, err
}

func (s *session) namedNode(args []string, self bool) (id, name string, err error) {
	var own wire.NodeMeta // Unlike /v1/agent/self, this is served by an agent that is only a client.
	if self && len(args) == 0 {
		if _, err := s.client.Raw().Query("/v1/client/metadata", &own, s.query()); err == nil {
			return own.NodeID, s.id(own.NodeID), nil
		}
	}
	if name, err = s.nodeArgument(args, self); err != nil {
		return "", "", err
	}
	node, err := s.findNode(name)
	return valueOf(node).ID, valueOf(node).Name, err
}

// fullAllocIDs takes a whole ID as it is, since the server does not know an orphan.
func (s *session) fullAllocIDs(prefixes []string) ([]string, error) {
	ids := slices.Clone(prefixes)
	for i, prefix := range prefixes {
		if !isFullID(prefix) {
			_, alloc, err := s.findAlloc(prefix)
			if err != nil {
				return nil, err
			}
			ids[i] = alloc.ID
		}
	}
	return ids, nil
}

// reconcile asks every node, whichever of them fail.
func (s *session) reconcile(nodes map[string]*reconciliation, dryRun bool) (replies []wire.Reconciliation, failures error) {
	var asking errgroup.Group
	asking.SetLimit(nodesAtOnce)
	for id, node := range nodes {
		node.request.DryRun = dryRun
		asking.Go(func() error {
			_, node.failure = s.client.Raw().Write("/v1/node/"+url.PathEscape(id)+"/reconcile", node.request, &node.reply, s.write())
			return nil
		})
	}
	_ = asking.Wait()
	replies = []wire.Reconciliation{}
	for _, id := range sortedKeys(nodes) {
		if node := nodes[id]; node.failure != nil {
			failures = errors.Join(failures, errors.New(node.name+": "+s.explain(node.failure).Error()))
		} else {
			replies = append(replies, node.reply)
		}
	}
	return replies, failures
}

// printFindings leaves out the allocations that are agreed on, unless they were asked for.
func (s *session) printFindings(nodes map[string]*reconciliation, answered int, dryRun, explicit bool) {
	rows, compared, differing := output.NewTable("Node", "Allocation", "Name", "Verdict", "On the Server", "On the Node", "Action"), 0, 0
	for _, id := range sortedKeys(nodes) {
		for _, f := range nodes[id].reply.Findings {
			if compared++; f.Verdict != structs.VerdictAgreed {
				differing++
			} else if !explicit && !s.verbose {
				continue
			}
			rows.Add(nodes[id].name, s.id(f.AllocID), f.Name, f.Verdict, f.Server, f.Node, f.Action)
		}
	}
	if rows.Len() > 0 {
		s.out.Table(rows)
		s.out.Linef("")
	}
	s.out.Linef("Compared %s on %s: %s", words.Count(compared, "allocation"), words.Count(answered, "node"), words.Count(differing, "difference"))
	if dryRun && differing > 0 {
		s.out.Linef("This was a dry run, and changed nothing")
	}
}
