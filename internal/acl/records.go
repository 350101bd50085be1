package acl

import (
	"errors"
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A record that is named by its ID is judged by its own namespace, whichever the request names.

// onRecord does not let a request go on for a record that is missing, as it might appear meanwhile.
// Nor does its refusal name a namespace that the caller knows nothing of.
func onRecord[R any](kind, id string, wanted Capability, find func(*state.Snapshot, string) *R, namespaceOf func(*R) string) Rule {
	return All(Somewhere(wanted), func(c *Caller, st *state.Snapshot) error {
		if c.Manages() {
			return nil
		}
		switch record := find(st, id); {
		case record == nil:
			return structs.ErrNotFound.Withf("%s not found: %.80q", kind, id)
		case !c.May(namespaceOf(record), wanted):
			return c.refusef("%s in the namespace of %s %s", namespaceWords.name(wanted), kind, id)
		}
		return nil
	})
}

// UnlessGone is for a request that asks whether its record is gone.
func UnlessGone(rule Rule) Rule {
	return func(c *Caller, st *state.Snapshot) error {
		if err := rule(c, st); !errors.Is(err, structs.ErrNotFound) {
			return err
		}
		return nil
	}
}

// OnAllocation needs a capability in an allocation's namespace.
func OnAllocation(id string, wanted Capability) Rule {
	return onRecord("alloc", id, wanted, (*state.Snapshot).Allocation, func(a *structs.Allocation) string { return a.Job.Namespace })
}

// OnEvaluation needs a capability in an evaluation's namespace.
func OnEvaluation(id string, wanted Capability) Rule {
	return onRecord("eval", id, wanted, (*state.Snapshot).Evaluation, func(e *structs.Evaluation) string { return e.Job.Namespace })
}

// OnDeployment needs a capability in a deployment's namespace.
func OnDeployment(id string, wanted Capability) Rule {
	return onRecord("deployment", id, wanted, (*state.Snapshot).Deployment, func(d *structs.Deployment) string { return d.Job.Namespace })
}

// OnVolume needs a capability in a dynamic volume's namespace.
func OnVolume(id string, wanted Capability) Rule {
	return onRecord("volume", id, wanted, (*state.Snapshot).Volume, func(v *structs.DynamicVolume) string { return v.Namespace })
}

// OnVolumeSnapshot needs a capability in the namespace of a volume's snapshot.
func OnVolumeSnapshot(id string, wanted Capability) Rule {
	return onRecord("snapshot", id, wanted, (*state.Snapshot).VolumeSnapshot, func(s *structs.VolumeSnapshot) string { return s.Namespace })
}

// OnVolumeClaim needs a capability in a claim's namespace.
func OnVolumeClaim(id string, wanted Capability) Rule {
	return onRecord("claim", id, wanted, findClaim, func(c *structs.VolumeClaim) string { return c.Job.Namespace })
}

func findClaim(st *state.Snapshot, id string) *structs.VolumeClaim {
	for claim := range st.VolumeClaims() {
		if claim.ID == id {
			return claim
		}
	}
	return nil
}

// NodeCall is the rule of a call to a node, by whatever way it gets there.
func NodeCall(call structs.NodeCall) Rule {
	switch id := call.AllocID; call.Method {
	case structs.MethodLogs:
		return OnAllocation(id, ReadLogs|ReadFS)
	case structs.MethodListFiles, structs.MethodStatFile, structs.MethodReadFile:
		return OnAllocation(id, ReadFS)
	case structs.MethodExec:
		return All(OnAllocation(id, AllocExec), execOnHost(id))
	case structs.MethodRestart, structs.MethodSignal:
		return OnAllocation(id, AllocLifecycle)
	case structs.MethodChecks, structs.MethodUsage:
		return OnAllocation(id, ReadJob)
	case structs.MethodHostUsage, structs.MethodMeta:
		return NodeRead
	case structs.MethodSetMeta, structs.MethodReconcile:
		return NodeWrite
	default:
		return func(*Caller, *state.Snapshot) error { return ErrUndeclared }
	}
}

// execOnHost goes by the whole group, as a server does not read which task a call is for.
func execOnHost(allocID string) Rule {
	unconfined := func(t *structs.Task) bool { return t.Driver != "exec" && t.Driver != "docker" && t.Driver != "podman" }
	return func(c *Caller, st *state.Snapshot) error {
		if alloc := st.Allocation(allocID); alloc != nil && slices.ContainsFunc(alloc.Job.Group(alloc.Group).Tasks, unconfined) {
			return In(alloc.Job.Namespace, AllocNodeExec)(c, st)
		}
		return nil
	}
}

// OnAgent is the rule of a request that any agent may be sent, even one with no server.
func OnAgent(request structs.AgentRequest) Rule {
	switch {
	case request.Call != structs.NodeCall{}:
		return NodeCall(request.Call)
	case request.Debug:
		return AgentWrite
	}
	return AgentRead
}
