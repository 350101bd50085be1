package httpapi

import (
	"cmp"

	"github.com/hashicorp/nomad/api/contexts"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// maxMatches is how many IDs of each kind a search returns.
const maxMatches = 20

// searches finds, for each kind of record, one more ID than is returned.
var searches = map[contexts.Context]func(c *call, st *state.Snapshot, prefix string) ([]string, error){
	contexts.Jobs: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.jobs(st, prefix, nil), func(job *structs.Job) string { return job.ID })
	},
	contexts.Allocs: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.allocations(st, prefix), func(a *structs.Allocation) string { return a.ID })
	},
	contexts.Evals: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.evaluations(st, prefix), func(e *structs.Evaluation) string { return e.ID })
	},
	contexts.Nodes: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		if !c.caller().SeesNodes() {
			return nil, nil
		}
		return firstIDs(c, byName(st.Nodes, nodeID, prefix), nodeID)
	},
	contexts.NodePools: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.pools(st, prefix), poolName)
	},
	contexts.Namespaces: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.namespaces(st, prefix), namespaceName)
	},
	contexts.Deployments: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.deployments(st, prefix), func(d *structs.Deployment) string { return d.ID })
	},
	contexts.Variables: func(c *call, st *state.Snapshot, prefix string) ([]string, error) {
		return firstIDs(c, c.variables(st, prefix), func(v *structs.SealedVariable) string { return v.Path })
	},
}

func firstIDs[K, R any](c *call, l listing[K, R], idOf func(R) string) (ids []string, err error) {
	err = l.each(c, listQuery{}, func(_ K, record R) bool {
		ids = append(ids, idOf(record))
		return len(ids) <= maxMatches
	})
	return ids, err
}

func search(c *call) error {
	var req struct {
		Prefix  string
		Context contexts.Context
	}
	if err := c.decode(maxOtherBody, &req); err != nil {
		return err
	}
	asked := cmp.Or(req.Context, contexts.All)
	if asked != contexts.All && searches[asked] == nil {
		return structs.ErrInvalid.Withf("Context: drover has no %s to search", fieldpath.Quote(asked))
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	reply := struct {
		Matches     map[contexts.Context][]string
		Truncations map[contexts.Context]bool
	}{map[contexts.Context][]string{}, map[contexts.Context]bool{}}
	for kind, find := range searches {
		if asked != contexts.All && asked != kind {
			continue
		}
		ids, err := find(c, st, req.Prefix)
		if err != nil {
			return err
		}
		reply.Matches[kind], reply.Truncations[kind] = ids[:min(len(ids), maxMatches)], len(ids) > maxMatches
	}
	c.setReadHeaders(st.Index())
	return c.reply(reply)
}
