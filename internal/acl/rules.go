package acl

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Rule is what a request needs. It returns why a caller may not make it, or nil.
type Rule func(*Caller, *state.Snapshot) error

const everyNamespace = "*"

// All needs each of some rules.
func All(rules ...Rule) Rule {
	return func(c *Caller, st *state.Snapshot) error {
		for _, rule := range rules {
			if err := rule(c, st); err != nil {
				return err
			}
		}
		return nil
	}
}

func needs(what string, holds func(*Caller) bool) Rule {
	return func(c *Caller, _ *state.Snapshot) error {
		if c.Manages() || holds(c) {
			return nil
		}
		return c.refusef("%s", what)
	}
}

// The rules that do not depend on the request.
var (
	Management = needs("management rights", (*Caller).Manages)
	// Known is for an answer that is cut down to what its caller may see.
	Known = needs("one", func(c *Caller) bool { return c.Token != nil || c.Task != nil || len(c.Policies) > 0 })

	NodeRead      = plain("node:read", nodes, Read)
	NodeWrite     = plain("node:write", nodes, Write)
	AgentRead     = plain("agent:read", agents, Read)
	AgentWrite    = plain("agent:write", agents, Write)
	OperatorRead  = plain("operator:read", operator, Read)
	OperatorWrite = plain("operator:write", operator, Write)
)

func plain(name string, s scope, wanted Capability) Rule {
	return needs(name, func(c *Caller) bool { return c.may(s, "", wanted) })
}

var (
	// ErrUndeclared answers a route or a method that has no rule.
	ErrUndeclared = structs.ErrDenied.Withf("Permission denied: this request declares no rule, so nobody may make it")
	// ErrDisabled answers a request about access control while that is off.
	ErrDisabled = structs.ErrInvalid.Withf("ACL support disabled; set enabled = true in each server's acl block")
)

// In needs a capability in a namespace. Empty means the default one.
func In(namespace string, wanted Capability) Rule {
	namespace = cmp.Or(namespace, structs.DefaultNamespace)
	return func(c *Caller, _ *state.Snapshot) error {
		if c.May(namespace, wanted) {
			return nil
		}
		return c.refusef("%s in namespace %.128q", namespaceWords.name(wanted), namespace)
	}
}

// Somewhere needs a capability in any namespace.
func Somewhere(wanted Capability) Rule {
	return func(c *Caller, _ *state.Snapshot) error {
		if c.mayAnywhere(namespaces, wanted) {
			return nil
		}
		return c.refusef("%s in some namespace", namespaceWords.name(wanted))
	}
}

// Across is [In] for a list, which may be asked of "*" and must then be filtered.
func Across(namespace string, wanted Capability) Rule {
	if namespace == everyNamespace {
		return Somewhere(wanted)
	}
	return In(namespace, wanted)
}

// Services is [Across] for the catalog.
func Services(namespace string) Rule {
	return func(c *Caller, st *state.Snapshot) error {
		if c.Manages() || c.Task != nil && (namespace == everyNamespace || c.SeesServices(cmp.Or(namespace, structs.DefaultNamespace))) {
			return nil
		}
		return Across(namespace, ReadJob)(c, st)
	}
}

// Namespace needs any right in one.
func Namespace(name string) Rule {
	return needs("a right in that namespace", func(c *Caller) bool { return c.SeesNamespace(name) })
}

// OnPool needs a capability on a node pool.
func OnPool(name string, wanted Capability) Rule {
	return func(c *Caller, _ *state.Snapshot) error {
		if c.may(pools, name, wanted) {
			return nil
		}
		return c.refusef("%s on node pool %.128q", poolWords.name(wanted), name)
	}
}

// OnVariable needs a capability on a variable.
func OnVariable(key structs.VariableKey, wanted Capability) Rule {
	key = key.OrDefault()
	return func(c *Caller, _ *state.Snapshot) error {
		if c.MayOnVariable(key, wanted) {
			return nil
		}
		return c.refusef("%s on variable %.128q in namespace %.128q", variableWords.name(wanted), key.Path, key.Namespace)
	}
}

// Submit needs the right to submit a job, and to mount each host volume that it asks for. The job may be invalid.
func Submit(job *structs.Job) Rule {
	if job == nil {
		return Somewhere(SubmitJob)
	}
	rules := []Rule{In(job.Namespace, SubmitJob)}
	for _, group := range job.Groups {
		if group != nil {
			for _, volume := range group.Volumes {
				rules = append(rules, mount(volume))
			}
		}
	}
	return All(rules...)
}

func mount(volume structs.Volume) Rule {
	wanted := mountReadWrite
	if volume.ReadOnly {
		wanted |= mountReadOnly
	}
	return func(c *Caller, _ *state.Snapshot) error {
		if c.may(volumes, volume.Source, wanted) {
			return nil
		}
		return c.refusef("%s on host volume %.128q", volumeWords.name(wanted), volume.Source)
	}
}

// Validate needs the right to read jobs where this one would be.
func Validate(job *structs.Job) Rule {
	if job == nil {
		return Somewhere(ReadJob | SubmitJob)
	}
	return In(job.Namespace, ReadJob|SubmitJob)
}

// Revert is [Submit] for a version that is kept.
func Revert(request structs.RevertRequest) Rule {
	key := request.Job.OrDefault()
	return All(In(key.Namespace, SubmitJob), func(c *Caller, st *state.Snapshot) error {
		for _, kept := range st.JobHistory(key) {
			if kept.Job.Version == request.Version {
				return Submit(kept.Job)(c, st)
			}
		}
		return structs.ErrNotFound.Withf("job %.128q has no version %d", key.ID, request.Version)
	})
}

// PutVolume needs more for a folder of the caller's choosing than for a new one.
func PutVolume(spec structs.VolumeSpec) Rule {
	wanted := VolumeCreate
	if spec.Registered() {
		wanted = VolumeRegister
	}
	switch place := In(spec.Namespace, wanted); {
	case spec.ID != "":
		return All(place, OnVolume(spec.ID, wanted))
	case spec.SnapshotID != "":
		return All(place, OnVolumeSnapshot(spec.SnapshotID, VolumeRead))
	default:
		return place
	}
}

// ListVolumes is [Across] for volumes, their snapshots and their claims.
func ListVolumes(filter structs.VolumeFilter) Rule {
	return Across(cmp.Or(filter.Namespace, everyNamespace), VolumeRead)
}

// Events needs the right to see some events of each topic that is named.
func Events(filter structs.EventFilter) Rule {
	if _, all := filter.Topics[structs.TopicAll]; all || len(filter.Topics) == 0 {
		return unlessSeesNodes(eventsOf(structs.TopicJob, filter.Namespace))
	}
	var rules []Rule
	for _, topic := range slices.Sorted(maps.Keys(filter.Topics)) {
		rules = append(rules, eventsOf(topic, filter.Namespace))
	}
	return All(rules...)
}

func unlessSeesNodes(rule Rule) Rule {
	return func(c *Caller, st *state.Snapshot) error {
		if c.SeesNodes() {
			return nil
		}
		return rule(c, st)
	}
}

func eventsOf(topic structs.EventTopic, namespace string) Rule {
	switch namespace = cmp.Or(namespace, everyNamespace); topic {
	case structs.TopicNode:
		return NodeRead
	case structs.TopicNodePool:
		return needs("read on some node pool", func(c *Caller) bool { return c.mayAnywhere(pools, Read) })
	case structs.TopicService:
		return Services(namespace)
	case structs.TopicMaintenance:
		return unlessSeesNodes(Across(namespace, ReadJob))
	default:
		return Across(namespace, ReadJob)
	}
}

// Join needs proof that a new node belongs to the cluster. A known one has its secret for that.
func Join(auth structs.NodeAuth) Rule {
	proof := needs("node:write, or else a client's certificate, to register a new node", func(c *Caller) bool {
		return c.certificate == mtls.RoleNode || c.certificate == mtls.RoleServer || c.may(nodes, "", Write)
	})
	return func(c *Caller, st *state.Snapshot) error {
		if _, err := st.Authenticate(auth); err == nil {
			return nil
		}
		return proof(c, st)
	}
}

// CheckNodeCertificate keeps a user from acting as a node, with access control on or off.
func CheckNodeCertificate(role mtls.Role) error {
	if role == mtls.RoleUser {
		return structs.ErrDenied.Withf("Permission denied: a cli certificate cannot register a node; use a client's")
	}
	return nil
}

// ReadPolicy needs management rights, or to have the policy.
func ReadPolicy(name string) Rule {
	return needs("that policy, or management rights", func(c *Caller) bool { return c.SeesPolicy(name) })
}

// ReadRole needs management rights, or to have the role of that ID or name.
func ReadRole(idOrName string) Rule {
	return func(c *Caller, st *state.Snapshot) error {
		if role := cmp.Or(st.Role(idOrName), st.RoleByName(idOrName)); c.Manages() || role != nil && c.SeesRole(role.ID) {
			return nil
		}
		return c.refusef("that role, or management rights")
	}
}

// ReadToken needs management rights, or to hold the token.
func ReadToken(accessorID string) Rule {
	return needs("management rights", func(c *Caller) bool { return c.Token != nil && c.Token.AccessorID == accessorID })
}
