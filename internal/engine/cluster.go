package engine

import (
	"reflect"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// PutNamespace creates or updates a namespace.
func (e *Engine) PutNamespace(namespace structs.Namespace) (structs.Receipt, error) {
	if err := namespace.Validate(); err != nil {
		return structs.Receipt{}, err
	}
	if current := e.state.Namespace(namespace.Name); current != nil && !reflect.DeepEqual(current.Quota, namespace.Quota) {
		e.broker.WakeNamespace(namespace.Name)
	}
	return e.write(nil, state.PutNamespace{Namespace: namespace.Copy()}), nil
}

// UpdateNamespace is PutNamespace, but keeps the quota or the weight if it is not given.
func (e *Engine) UpdateNamespace(update structs.NamespaceUpdate) (structs.Receipt, error) {
	namespace := structs.Namespace{Name: update.Name, Description: update.Description, Meta: update.Meta}
	if current := e.state.Namespace(update.Name); current != nil {
		namespace.Quota, namespace.Weight = current.Quota, current.Weight
	}
	if update.Quota != nil {
		namespace.Quota = *update.Quota
	}
	if update.Weight != nil {
		namespace.Weight = *update.Weight
	}
	return e.PutNamespace(namespace)
}

// DeleteNamespace deletes a namespace whose jobs are all dead, and that holds no variables or volumes.
func (e *Engine) DeleteNamespace(name string) (structs.Receipt, error) {
	switch {
	case name == structs.DefaultNamespace:
		return structs.Receipt{}, structs.ErrInvalid.Withf("the default namespace cannot be deleted")
	case e.state.Namespace(name) == nil:
		return structs.Receipt{}, structs.ErrNotFound.Withf("namespace %q not found", name)
	}
	snapshot := e.queue.Snapshot()
	for variable := range snapshot.Variables(structs.VariableKey{Namespace: name}) {
		return structs.Receipt{}, structs.ErrConflict.Withf("namespace %q has the variable %q: purge it first", name, variable.Path)
	}
	if err := checkNoVolumesIn(name, snapshot); err != nil {
		return structs.Receipt{}, err
	}
	for job := range snapshot.Jobs(structs.JobKey{Namespace: name}) {
		if job.Namespace != name {
			break
		}
		if e.state.JobStatus(job.Key()) != structs.JobDead {
			return structs.Receipt{}, structs.ErrConflict.Withf("namespace %q has the non-terminal job %q: stop it first", name, job.ID)
		}
	}
	return e.write(nil, state.DeleteNamespace{Name: name}), nil
}

// PutNodePool creates or updates a node pool.
func (e *Engine) PutNodePool(pool structs.NodePool) (structs.Receipt, error) {
	if err := checkNotBuiltIn(pool.Name); err != nil {
		return structs.Receipt{}, err
	}
	if err := pool.Validate(); err != nil {
		return structs.Receipt{}, err
	}
	return e.write(nil, state.PutNodePool{Pool: pool.Copy()}), nil
}

func checkNotBuiltIn(pool string) error {
	if pool == structs.DefaultNodePool || pool == structs.AllNodePools {
		return structs.ErrInvalid.Withf("node pool %q is built in, and cannot be changed", pool)
	}
	return nil
}

// DeleteNodePool deletes a pool that has no nodes, and whose jobs are all dead.
func (e *Engine) DeleteNodePool(name string) (structs.Receipt, error) {
	if err := checkNotBuiltIn(name); err != nil {
		return structs.Receipt{}, err
	}
	if e.state.NodePool(name) == nil {
		return structs.Receipt{}, structs.ErrNotFound.Withf("node pool %q not found", name)
	}
	snapshot := e.queue.Snapshot()
	for node := range snapshot.Nodes("") {
		if node.Pool == name {
			return structs.Receipt{}, structs.ErrConflict.Withf("node pool %q has the node %q: purge it first", name, node.Name)
		}
	}
	for job := range snapshot.Jobs(structs.JobKey{}) {
		if job.NodePool == name && snapshot.JobStatus(job.Key()) != structs.JobDead {
			return structs.Receipt{}, structs.ErrConflict.Withf("node pool %q has the non-terminal job %q: stop it first", name, job.ID)
		}
	}
	return e.write(nil, state.DeleteNodePool{Name: name}), nil
}

// SetSchedulerConfig replaces the scheduler configuration. If an index is
// given, it must be the current one's ModifyIndex.
func (e *Engine) SetSchedulerConfig(config structs.SchedulerConfig, ifModifyIndex *uint64) (structs.Receipt, error) {
	if config.Algorithm == "" {
		config.Algorithm = structs.AlgorithmBinpack
	}
	if err := config.Validate(); err != nil {
		return structs.Receipt{}, err
	}
	current := e.state.SchedulerConfig()
	if ifModifyIndex != nil && *ifModifyIndex != current.ModifyIndex {
		return structs.Receipt{}, structs.ErrConflict.Withf(
			"the scheduler configuration has modify index %d, not %d", current.ModifyIndex, *ifModifyIndex)
	}
	if config.Preemption != current.Preemption {
		e.broker.WakeAll()
	}
	e.applyReserveAfter(config)
	return e.write(nil, state.SetSchedulerConfig{Config: config}), nil
}
