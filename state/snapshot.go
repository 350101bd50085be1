package state

import (
	"iter"
	"strings"

	"github.com/hashicorp/go-memdb"

	"github.com/drover-sched/drover/structs"
)

// Snapshot is the state at one index. It never changes, and is safe for
// concurrent use. Beyond the look-ups of a [View], it lists records.
type Snapshot struct {
	View
	db *memdb.MemDB
}

// firstIndex is the index of a new cluster. It is not 0, which in a blocking
// query means "do not block".
const firstIndex = 1

// Empty returns the state of a new cluster.
func Empty() *Snapshot {
	w := blankWriter()
	PutNamespace{&structs.Namespace{Name: structs.DefaultNamespace, Description: "Default shared namespace"}}.apply(w)
	PutNodePool{&structs.NodePool{Name: structs.DefaultNodePool, Description: "Nodes that name no pool."}}.apply(w)
	PutNodePool{&structs.NodePool{Name: structs.AllNodePools, Description: "Every node, whatever its pool."}}.apply(w)
	return w.Snapshot()
}

func blankWriter() *Writer {
	view := newView()
	schema := &memdb.DBSchema{Tables: map[string]*memdb.TableSchema{}}
	for _, t := range view.tables() {
		table := t.schema()
		schema.Tables[table.Name] = table
	}
	db, err := memdb.NewMemDB(schema)
	mustSucceed(err)
	return NewWriter(&Snapshot{View: view, db: db})
}

// Jobs yields the current version of each job in key order, starting at a key.
func (s *Snapshot) Jobs(from structs.JobKey) iter.Seq[*structs.Job] {
	return present(s.jobs.from(from), (*jobRow).current)
}

// JobsDownFrom is Jobs in the other direction.
func (s *Snapshot) JobsDownFrom(from structs.JobKey) iter.Seq[*structs.Job] {
	return present(s.jobs.downFrom(from), (*jobRow).current)
}

// JobKeys is like Jobs, and includes the purged ones that have left records behind.
func (s *Snapshot) JobKeys(from structs.JobKey) iter.Seq[structs.JobKey] {
	return func(yield func(structs.JobKey) bool) {
		for r := range s.jobs.from(from) {
			if !yield(r.key) {
				return
			}
		}
	}
}

// Children yields the jobs that a job has dispatched or launched, in key order.
func (s *Snapshot) Children(parent structs.JobKey) iter.Seq[*structs.Job] {
	prefix, created := parent.ID+"/", orZero(s.Job(parent)).CreateIndex
	return func(yield func(*structs.Job) bool) {
		for job := range s.Jobs(structs.JobKey{Namespace: parent.Namespace, ID: prefix}) {
			if job.Namespace != parent.Namespace || !strings.HasPrefix(job.ID, prefix) {
				return
			}
			if job.Origin != nil && job.Origin.ParentIndex == created && !yield(job) {
				return
			}
		}
	}
}

// ChildCounts counts a job's children.
func (s *Snapshot) ChildCounts(parent structs.JobKey) (counts structs.ChildCounts) {
	for child := range s.Children(parent) {
		switch s.JobStatus(child.Key()) {
		case structs.JobPending:
			counts.Pending++
		case structs.JobRunning:
			counts.Running++
		default:
			counts.Dead++
		}
	}
	return counts
}

// Nodes yields the nodes in ID order, starting at an ID.
func (s *Snapshot) Nodes(from string) iter.Seq[*structs.Node] {
	return s.nodes.nodes(s.nodes.ids.from(from))
}

// NodesDownFrom is Nodes in the other direction.
func (s *Snapshot) NodesDownFrom(from string) iter.Seq[*structs.Node] {
	return s.nodes.nodes(s.nodes.ids.downFrom(from))
}

// Namespaces yields the namespaces in name order, starting at a name.
func (s *Snapshot) Namespaces(from string) iter.Seq[*structs.Namespace] {
	return present(s.namespaces.from(from), orZero)
}

// NodePools yields the node pools in name order, starting at a name.
func (s *Snapshot) NodePools(from string) iter.Seq[*structs.NodePool] {
	return present(s.pools.from(from), orZero)
}

// Allocations yields those whose IDs have a prefix, oldest first, starting at a position.
func (s *Snapshot) Allocations(prefix string, from Position) iter.Seq2[Position, *structs.Allocation] {
	return s.allocs.scan(prefix, from)
}

// Evaluations yields those whose IDs have a prefix, oldest first, starting at a position.
func (s *Snapshot) Evaluations(prefix string, from Position) iter.Seq2[Position, *structs.Evaluation] {
	return s.evals.scan(prefix, from)
}

// Deployments yields those whose IDs have a prefix, oldest first, starting at a position.
func (s *Snapshot) Deployments(prefix string, from Position) iter.Seq2[Position, *structs.Deployment] {
	return s.deployments.scan(prefix, from)
}

// present yields the record of each row that has one.
func present[Row, Record any](rows iter.Seq[*Row], recordOf func(*Row) *Record) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for r := range rows {
			if record := recordOf(r); record != nil && !yield(record) {
				return
			}
		}
	}
}
