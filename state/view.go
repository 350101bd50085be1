package state

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/hashicorp/go-memdb"

	"github.com/drover-sched/drover/structs"
)

// View looks records up by key. A [Snapshot] and a [Writer] each have one. A
// record that does not exist is nil.
type View struct {
	counters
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
func (v *View) Index() uint64 { return v.LastIndex }

// Records returns how many allocations, evaluations and deployments there are,
// which are most of any large state.
func (v *View) Records() int { return v.allocs.count + v.evals.count + v.deployments.count }

// Job returns the current version of a job.
func (v *View) Job(key structs.JobKey) *structs.Job { return v.jobs.get(key).current() }

// JobVersions returns the versions that are kept, newest first.
func (v *View) JobVersions(key structs.JobKey) (jobs []*structs.Job) {
	for _, version := range orZero(v.jobs.get(key)).versions {
		jobs = append(jobs, version.job)
	}
	return jobs
}

// JobHistory is JobVersions, with whether each is stable.
func (v *View) JobHistory(key structs.JobKey) (history []structs.JobVersion) {
	for _, version := range orZero(v.jobs.get(key)).versions {
		history = append(history, structs.JobVersion{Job: version.job, Stable: version.stable})
	}
	return history
}

// JobStable reports whether a job's current version is stable.
func (v *View) JobStable(key structs.JobKey) bool {
	r := v.jobs.get(key)
	return r.current() != nil && r.versions[0].stable
}

// Launched returns the time up to which a periodic job's schedule has been
// served, or the zero time if it has never fallen due.
func (v *View) Launched(key structs.JobKey) time.Time { return orZero(v.jobs.get(key)).launched }

// Gate returns what stands between a job and its start, or nil if nothing ever has.
func (v *View) Gate(key structs.JobKey) *structs.Gate {
	if r := v.jobs.get(key); r != nil {
		return r.gate
	}
	return nil
}

// JobSource returns the text that a version was read from, if it came with one.
func (v *View) JobSource(key structs.JobKey, version uint64) *structs.JobSource {
	for _, kept := range orZero(v.jobs.get(key)).versions {
		if kept.job.Version == version {
			return kept.source
		}
	}
	return nil
}

// JobStatus returns a job's status, or "" if there is no such job.
func (v *View) JobStatus(key structs.JobKey) structs.JobStatus {
	if r := v.jobs.get(key); r.current() != nil {
		return r.status()
	}
	return ""
}

// JobSummary returns a job's status and its counts.
func (v *View) JobSummary(key structs.JobKey) *structs.JobSummary {
	if r := v.jobs.get(key); r.current() != nil {
		return r.summary()
	}
	return nil
}

// Queued returns how many allocations of each of a job's groups wait for a node.
func (v *View) Queued(key structs.JobKey) map[string]int { return orZero(v.jobs.get(key)).queued }

// JobAllocations returns the allocations under a job's ID, oldest first. Those
// of a purged job are among them until they finish.
func (v *View) JobAllocations(key structs.JobKey) []*structs.Allocation {
	return v.allocs.collect(orZero(v.jobs.get(key)).allocs)
}

// JobEvaluations returns the evaluations under a job's ID, oldest first.
func (v *View) JobEvaluations(key structs.JobKey) []*structs.Evaluation {
	return v.evals.collect(orZero(v.jobs.get(key)).evals)
}

// OpenEvaluations returns a job's pending and blocked evaluations, oldest first.
func (v *View) OpenEvaluations(key structs.JobKey) []*structs.Evaluation {
	return v.evals.collect(refList{positions: orZero(v.jobs.get(key)).openEvals})
}

// JobDeployments returns a job's deployments, oldest first.
func (v *View) JobDeployments(key structs.JobKey) []*structs.Deployment {
	return v.deployments.collect(orZero(v.jobs.get(key)).deployments)
}

// LatestDeployment returns a job's newest deployment, which may be of an earlier version.
func (v *View) LatestDeployment(key structs.JobKey) *structs.Deployment {
	for _, at := range slices.Backward(orZero(v.jobs.get(key)).deployments.positions) {
		if d := v.deployments.at(at); d != nil {
			return d
		}
	}
	return nil
}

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

// HashSecret returns the form in which a node's or a token's secret is stored.
func HashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate returns the node that a request comes from.
func (v *View) Authenticate(auth structs.NodeAuth) (*structs.Node, error) {
	r := v.nodes.get(auth.ID)
	if r == nil || r.node == nil {
		return nil, structs.ErrNotFound.Withf("node %q is not registered", auth.ID)
	}
	if subtle.ConstantTimeCompare(r.secretHash, HashSecret(auth.Secret)) != 1 {
		return nil, structs.ErrDenied.Withf("node %q was registered with another secret", auth.ID)
	}
	return r.node, nil
}

// Namespace returns a namespace.
func (v *View) Namespace(name string) *structs.Namespace { return orZero(v.namespaces.get(name)) }

// NodePool returns a node pool.
func (v *View) NodePool(name string) *structs.NodePool { return orZero(v.pools.get(name)) }

// SchedulerConfig returns the cluster's scheduler configuration.
func (v *View) SchedulerConfig() structs.SchedulerConfig { return v.Config }

func orZero[T any](value *T) (result T) {
	if value != nil {
		result = *value
	}
	return result
}
