package state

import (
	"time"

	"github.com/hashicorp/go-memdb"

	"github.com/drover-sched/drover/structs"
)

// Writer applies commands to a private fork of a snapshot. Its [View] sees
// them at once; nobody else does until the [Store] commits their batch.
//
//  1. Each call of [Writer.Apply] is one change, at the next index.
//  2. No record is edited once it is stored, so snapshots and other writers
//     share records freely.
//  3. All that is derived (summaries, nodes' usage, namespaces' holdings, the
//     service catalog) equals a recount of the records after every change.
//
// It is not safe for concurrent use.
type Writer struct {
	View
	db *memdb.MemDB

	// These belong to the open batch.
	entry  entryEncoder
	base   uint64 // the index before its first change
	topics []Topic
	events []event

	// These belong to the change being applied.
	time    time.Time
	effects Effects
}

// Effects is what one change did, for those who keep indexes of their own.
// Its lists may repeat an item, and are valid until the next change.
type Effects struct {
	Nodes       []string              // whose record or usage changed
	Opened      []string              // of those, the ones that may now hold what they could not
	Allocs      []AllocChange         // but for those just placed
	Evals       []*structs.Evaluation // as they now are
	Deployments []*structs.Deployment // likewise
}

// AllocChange is an allocation before and after one edit.
type AllocChange struct {
	Old, New *structs.Allocation // neither is nil
}

// Batch is the changes of one raft entry.
type Batch struct {
	Entry []byte // what to give to raft

	base   uint64
	after  *Snapshot
	topics []Topic
	events []event
}

// Index returns the index of the batch's last change.
func (b *Batch) Index() uint64 { return b.after.Index() }

// NewWriter forks a snapshot.
func NewWriter(from *Snapshot) *Writer {
	w := &Writer{View: from.View, db: from.db.Snapshot(), base: from.Index()}
	w.bind(w.db, true)
	return w
}

// Apply makes one change of the commands: they share an index, and are
// committed together. It keeps the records that they point to.
func (w *Writer) Apply(now time.Time, commands ...Command) *Effects {
	w.entry.add(w.base, now, commands)
	return w.apply(now, commands)
}

func (w *Writer) apply(now time.Time, commands []Command) *Effects {
	w.counters.LastIndex++
	w.touchList(listAll)
	w.time = now
	e := &w.effects
	*e = Effects{e.Nodes[:0], e.Opened[:0], e.Allocs[:0], e.Evals[:0], e.Deployments[:0]}
	for _, command := range commands {
		command.apply(w)
	}
	return e
}

// BatchBytes returns the size of the open batch's entry, which is 0 if it is empty.
func (w *Writer) BatchBytes() int { return len(w.entry.data) }

// Seal closes the open batch, and opens the next.
func (w *Writer) Seal() *Batch {
	batch := &Batch{Entry: w.entry.take(), base: w.base, after: w.Snapshot(), topics: w.topics, events: w.events}
	w.base, w.topics, w.events = w.Index(), nil, nil
	return batch
}

// Snapshot returns the state with every change so far, committed or not.
func (w *Writer) Snapshot() *Snapshot {
	txn := w.db.Txn(true)
	for _, t := range w.tables() {
		t.flush(txn)
	}
	txn.Commit()
	w.bind(w.db, true)

	snapshot := &Snapshot{View: w.View, db: w.db.Snapshot()}
	snapshot.bind(snapshot.db, false)
	return snapshot
}

// touch moves a topic's index up to the change, and notes the topic once in a batch.
func (w *Writer) touch(topic Topic, index *uint64) {
	if *index <= w.base {
		w.topics = append(w.topics, topic)
	}
	*index = w.Index()
}

// touchList notes that the change concerns a list.
func (w *Writer) touchList(list topicKind) { w.touch(Topic{kind: list}, &w.counters.ListIndex[list]) }

// editJob returns a job's row, and notes that the change concerns it.
func (w *Writer) editJob(key structs.JobKey) *jobRow {
	r := w.jobs.edit(key)
	r.key = key
	w.touch(TopicJob(key), &r.index)
	w.touchList(listJobs)
	return r
}

// editNodeAllocs returns a node's row, and notes that the change concerns its allocations.
func (w *Writer) editNodeAllocs(id string) *nodeRow {
	r := w.nodes.edit(id)
	w.touch(TopicNodeAllocations(id), &r.index)
	return r
}
