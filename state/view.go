package state

import (
	"github.com/hashicorp/go-memdb"

	"github.com/drover-sched/drover/structs"
)

// View looks records up by key. A [Snapshot] and a [Writer] each have one, and
// the zero value is not usable. A record that does not exist is nil, and keys
// are taken as they are: an empty namespace is not the default one.
//
// The records are shared, and must not be changed.
type View struct {
	counters    counters
	jobs        table[structs.JobKey, jobRow]
	nodes       nodeTable
	namespaces  table[string, *structs.Namespace]
	pools       table[string, *structs.NodePool]
	allocs      ledger[structs.Allocation]
	evals       ledger[structs.Evaluation]
	deployments ledger[structs.Deployment]
	variables   table[structs.VariableKey, *structs.SealedVariable]
	catalog     catalog
	scopes      table[string, scope]
	storage     volumeTables
	answers     table[string, *Answer]
	access      accessTables
	windows     table[string, *structs.Window]
	holdings    table[string, structs.Holdings]
	capacity    structs.Holdings // of the ready nodes
}

// counters is the state that is too small for a table. Its fields are stored
// in snapshots by name.
type counters struct {
	LastIndex uint64
	Floor     uint64 // the index at which a backup was last restored, which changed every topic
	ListIndex [listCount]uint64
	Config    structs.SchedulerConfig

	BootstrapIndex uint64
}

func newView() View {
	v := View{
		counters:    counters{LastIndex: firstIndex, Config: structs.DefaultSchedulerConfig()},
		nodes:       newNodeTable(),
		allocs:      newLedger("allocs", func(a *structs.Allocation) string { return a.ID }),
		evals:       newLedger("evals", func(e *structs.Evaluation) string { return e.ID }),
		deployments: newLedger("deployments", func(d *structs.Deployment) string { return d.ID }),
		catalog:     newCatalog(),
		storage:     newVolumeTables(),
		access:      newAccessTables(),
	}
	v.jobs.tableSpec = &tableSpec[structs.JobKey, jobRow]{"jobs", encodeJobKey, (*jobRow).detach, (*jobRow).clip}
	v.namespaces.tableSpec = &tableSpec[string, *structs.Namespace]{name: "namespaces", encode: encodeName}
	v.pools.tableSpec = &tableSpec[string, *structs.NodePool]{name: "pools", encode: encodeName}
	v.variables.tableSpec = &tableSpec[structs.VariableKey, *structs.SealedVariable]{name: "variables", encode: encodeVariableKey}
	v.scopes.tableSpec = &tableSpec[string, scope]{name: "scopes", encode: encodeName}
	v.answers.tableSpec = &tableSpec[string, *Answer]{name: "answers", encode: encodeName}
	v.windows.tableSpec = &tableSpec[string, *structs.Window]{name: "windows", encode: encodeName}
	v.holdings.tableSpec = &tableSpec[string, structs.Holdings]{name: "holdings", encode: encodeName}
	return v
}

func (v *View) tables() []anyTable {
	return []anyTable{
		&v.jobs, &v.nodes.pages, &v.nodes.ids, &v.namespaces, &v.pools,
		&v.allocs.pages, &v.allocs.ids.shelves, &v.evals.pages, &v.evals.ids.shelves,
		&v.deployments.pages, &v.deployments.ids.shelves,
		&v.variables, &v.catalog.services, &v.catalog.instances, &v.catalog.tags, &v.scopes,
		&v.storage.byNode, &v.storage.volumes, &v.storage.snapshots, &v.answers,
		&v.access.policies, &v.access.roles, &v.access.tokens, &v.access.secrets, &v.windows, &v.holdings,
	}
}

// bind makes the view read from a database as it is now.
func (v *View) bind(db *memdb.MemDB, writable bool) {
	txn := db.Txn(false)
	for _, t := range v.tables() {
		t.bind(txn, writable)
	}
}

// Index returns the index of the last change.
func (v *View) Index() uint64 { return v.counters.LastIndex }

// RestoreIndex returns the index at which a backup was last restored, or 0. A
// lower index that a reader holds may be from a history that was discarded.
func (v *View) RestoreIndex() uint64 { return v.counters.Floor }

// Records returns how many allocations, evaluations and deployments there are,
// which are most of any large state.
func (v *View) Records() int { return v.allocs.count + v.evals.count + v.deployments.count }

// Deployment returns a deployment.
func (v *View) Deployment(id string) *structs.Deployment {
	d, _ := v.deployments.find(id)
	return d
}

// Allocation returns an allocation.
func (v *View) Allocation(id string) *structs.Allocation {
	alloc, _ := v.allocs.find(id)
	return alloc
}

// Evaluation returns an evaluation.
func (v *View) Evaluation(id string) *structs.Evaluation {
	eval, _ := v.evals.find(id)
	return eval
}

// Node returns a node.
func (v *View) Node(id string) *structs.Node {
	node, _ := v.NodeUsage(id)
	return node
}

// NodeUsage returns a node with what its unfinished allocations hold.
func (v *View) NodeUsage(id string) (*structs.Node, structs.Usage) {
	if r := v.nodes.get(id); r != nil {
		return r.node, r.usage
	}
	return nil, structs.Usage{}
}

// NodeAllocations returns a node's allocations, oldest first.
func (v *View) NodeAllocations(id string) []*structs.Allocation {
	return v.allocs.collect(orZero(v.nodes.get(id)).allocs)
}

// Namespace returns a namespace.
func (v *View) Namespace(name string) *structs.Namespace { return orZero(v.namespaces.get(name)) }

// NodePool returns a node pool.
func (v *View) NodePool(name string) *structs.NodePool { return orZero(v.pools.get(name)) }

// SchedulerConfig returns the cluster's scheduler configuration.
func (v *View) SchedulerConfig() structs.SchedulerConfig { return v.counters.Config }

func orZero[T any](value *T) (result T) {
	if value != nil {
		result = *value
	}
	return result
}
