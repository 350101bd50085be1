package state

import "github.com/drover-sched/drover/structs"

// PutNamespace creates or replaces a namespace.
type PutNamespace struct {
	Namespace *structs.Namespace // its indexes are set as it is stored
}

func (c PutNamespace) apply(w *Writer) {
	namespace := *c.Namespace
	namespace.CreateIndex, namespace.ModifyIndex = w.Index(), w.Index()
	if old := w.Namespace(namespace.Name); old != nil {
		namespace.CreateIndex = old.CreateIndex
	}
	*w.namespaces.edit(namespace.Name) = &namespace
	w.touchList(listCluster)
}

// DeleteNamespace forgets a namespace.
type DeleteNamespace struct {
	Name string // of the namespace
}

func (c DeleteNamespace) apply(w *Writer) {
	w.namespaces.delete(c.Name)
	w.scopes.delete(c.Name)
	w.touchList(listCluster)
}

// PutNodePool creates or replaces a node pool.
type PutNodePool struct {
	Pool *structs.NodePool // its indexes are set as it is stored
}

func (c PutNodePool) apply(w *Writer) {
	pool := *c.Pool
	pool.CreateIndex, pool.ModifyIndex = w.Index(), w.Index()
	if old := w.NodePool(pool.Name); old != nil {
		pool.CreateIndex = old.CreateIndex
	}
	*w.pools.edit(pool.Name) = &pool
	w.emit(structs.EventNodePoolPut, &pool)
	w.touchList(listCluster)
}

// DeleteNodePool forgets a node pool.
type DeleteNodePool struct {
	Name string // of the pool
}

func (c DeleteNodePool) apply(w *Writer) {
	if pool := w.NodePool(c.Name); pool != nil {
		w.emit(structs.EventNodePoolDeleted, pool)
	}
	w.pools.delete(c.Name)
	w.touchList(listCluster)
}

// SetSchedulerConfig replaces the scheduler configuration.
type SetSchedulerConfig struct {
	Config structs.SchedulerConfig // its ModifyIndex is set as it is stored
}

func (c SetSchedulerConfig) apply(w *Writer) {
	w.counters.Config = c.Config
	w.counters.Config.ModifyIndex = w.Index()
	w.touchList(listCluster)
}
