package httpapi

import (
	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/structs"
)

var (
	open       = always(nil)
	known      = always(acl.Known)
	management = always(acl.Management)
	nodeRead   = always(acl.NodeRead)
	nodeWrite  = always(acl.NodeWrite)
	// byNodeSecret is for a route whose handler refuses all but the node itself.
	byNodeSecret = open
)

// rules says what each route needs while access control is on. One that is not here is refused.
//
// Where the body names what is acted on, the rule here only spares the server
// reading it, and the handler must call [call.require]. Those are marked "body".
var rules = map[endpoint]need{
	{get, "/v1/jobs"}:                         across(acl.ListJobs),
	{put, "/v1/jobs"}:                         always(acl.Somewhere(acl.SubmitJob)), // body
	{put, "/v1/job/{id...}"}:                  always(acl.Somewhere(acl.SubmitJob)), // body
	{put, "/v1/job/{id...}/plan"}:             always(acl.Somewhere(acl.SubmitJob)), // body
	{put, "/v1/job/{id...}/revert"}:           inNamespace(acl.SubmitJob),           // body
	{put, "/v1/validate/job"}:                 always(acl.Validate(nil)),            // body
	{put, "/v1/jobs/parse"}:                   across(acl.ParseJob | acl.SubmitJob),
	{get, "/v1/job/{id...}"}:                  inNamespace(acl.ReadJob),
	{del, "/v1/job/{id...}"}:                  inNamespace(acl.SubmitJob),
	{get, "/v1/job/{id...}/scale"}:            inNamespace(acl.ReadJobScaling | acl.ReadJob),
	{put, "/v1/job/{id...}/scale"}:            inNamespace(acl.ScaleJob | acl.SubmitJob),
	{put, "/v1/job/{id...}/evaluate"}:         inNamespace(acl.SubmitJob),
	{put, "/v1/job/{id...}/stable"}:           inNamespace(acl.SubmitJob),
	{put, "/v1/job/{id...}/dispatch"}:         inNamespace(acl.DispatchJob),
	{put, "/v1/job/{id...}/dispatch/payload"}: inNamespace(acl.DispatchJob),
	{put, "/v1/job/{id...}/periodic/force"}:   inNamespace(acl.DispatchJob | acl.SubmitJob),
	{get, "/v1/job/{id...}/versions"}:         inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/submission"}:       inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/summary"}:          inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/allocations"}:      inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/evaluations"}:      inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/deployments"}:      inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/deployment"}:       inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/services"}:         inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/verdict"}:          inNamespace(acl.ReadJob),
	{get, "/v1/job/{id...}/describe"}:         inNamespace(acl.ReadJob), // and see callersView
	{get, "/v1/job/{id...}/explain"}:          inNamespace(acl.ReadJob),
	{put, "/v1/job/{id...}/explain"}:          always(acl.Somewhere(acl.SubmitJob)), // body
	{get, "/v1/job/{id...}/action"}:           inNamespace(acl.ReadJob),
	{put, "/v1/job/{id...}/tag"}:              inNamespace(acl.SubmitJob),
	{del, "/v1/job/{id...}/tag"}:              inNamespace(acl.SubmitJob),

	{get, "/v1/evaluations"}:                 across(acl.ReadJob),
	{get, "/v1/evaluations/count"}:           across(acl.ReadJob),
	{get, "/v1/evaluation/{id}"}:             on(acl.OnEvaluation, acl.ReadJob),
	{get, "/v1/evaluation/{id}/allocations"}: on(acl.OnEvaluation, acl.ReadJob),

	{get, "/v1/allocations"}:              across(acl.ReadJob),
	{get, "/v1/allocation/{id}"}:          on(acl.OnAllocation, acl.ReadJob),
	{get, "/v1/allocation/{id}/services"}: on(acl.OnAllocation, acl.ReadJob),
	{get, "/v1/allocation/{id}/explain"}:  on(acl.OnAllocation, acl.ReadJob),
	{put, "/v1/allocation/{id}/stop"}:     on(acl.OnAllocation, acl.AllocLifecycle),

	{get, "/v1/deployments"}:                       across(acl.ReadJob),
	{get, "/v1/deployment/{id}"}:                   on(acl.OnDeployment, acl.ReadJob),
	{get, "/v1/deployment/allocations/{id}"}:       on(acl.OnDeployment, acl.ReadJob),
	{put, "/v1/deployment/promote/{id}"}:           on(acl.OnDeployment, acl.SubmitJob),
	{put, "/v1/deployment/pause/{id}"}:             on(acl.OnDeployment, acl.SubmitJob),
	{put, "/v1/deployment/fail/{id}"}:              on(acl.OnDeployment, acl.SubmitJob),
	{put, "/v1/deployment/allocation-health/{id}"}: on(acl.OnDeployment, acl.SubmitJob),

	{get, "/v1/client/fs/logs/{id}"}:            ofAllocation(structs.MethodLogs),
	{get, "/v1/client/fs/ls/{id}"}:              ofAllocation(structs.MethodListFiles),
	{get, "/v1/client/fs/stat/{id}"}:            ofAllocation(structs.MethodStatFile),
	{get, "/v1/client/fs/cat/{id}"}:             ofAllocation(structs.MethodReadFile),
	{get, "/v1/client/fs/readat/{id}"}:          ofAllocation(structs.MethodReadFile),
	{get, "/v1/client/fs/stream/{id}"}:          ofAllocation(structs.MethodReadFile),
	{get, "/v1/client/allocation/{id}/exec"}:    ofAllocation(structs.MethodExec),
	{put, "/v1/client/allocation/{id}/signal"}:  ofAllocation(structs.MethodSignal),
	{put, "/v1/client/allocation/{id}/restart"}: ofAllocation(structs.MethodRestart),
	{get, "/v1/client/allocation/{id}/checks"}:  ofAllocation(structs.MethodChecks),
	{get, "/v1/client/allocation/{id}/stats"}:   ofAllocation(structs.MethodUsage),
	{get, "/v1/client/stats"}:                   ofNode(structs.MethodHostUsage),
	{get, "/v1/client/metadata"}:                ofNode(structs.MethodMeta),
	{put, "/v1/client/metadata"}:                ofNode(structs.MethodSetMeta),
	{put, "/v1/node/{id}/reconcile"}:            ofNode(structs.MethodReconcile),

	{get, "/v1/nodes"}:                 nodeRead,
	{get, "/v1/node/{id}"}:             nodeRead,
	{get, "/v1/node/{id}/allocations"}: depends(ruleOfNodeAllocations),
	{put, "/v1/node/{id}/eligibility"}: nodeWrite,
	{put, "/v1/node/{id}/drain"}:       nodeWrite,
	{put, "/v1/node/{id}/purge"}:       nodeWrite,
	{put, "/v1/node/{id}/register"}:    depends(ruleOfRegistration),
	{put, "/v1/node/{id}/heartbeat"}:   byNodeSecret,
	{put, "/v1/node/{id}/allocations"}: byNodeSecret,
	{get, "/v1/node/{id}/volumes"}:     byNodeSecret,
	{put, "/v1/node/{id}/volumes"}:     byNodeSecret,

	{get, "/v1/maintenance"}:              always(acl.ReadWindows),
	{get, "/v1/maintenance/{id}"}:         always(acl.ReadWindows),
	{put, "/v1/maintenance/{id}"}:         nodeWrite,
	{del, "/v1/maintenance/{id}"}:         nodeWrite,
	{put, "/v1/maintenance/{id}/plan"}:    nodeWrite,
	{put, "/v1/maintenance/{id}/respond"}: always(acl.Somewhere(acl.SubmitJob)), // body

	{get, "/v1/node/pools"}:           known,
	{put, "/v1/node/pools"}:           known, // body
	{get, "/v1/node/pool/{id}"}:       on(acl.OnPool, acl.Read),
	{put, "/v1/node/pool/{id}"}:       on(acl.OnPool, acl.Write),
	{del, "/v1/node/pool/{id}"}:       on(acl.OnPool, acl.Delete),
	{get, "/v1/node/pool/{id}/nodes"}: named(func(id string) acl.Rule { return acl.All(acl.OnPool(id, acl.Read), acl.NodeRead) }),
	{get, "/v1/node/pool/{id}/jobs"}:  depends(ruleOfPoolJobs),

	{get, "/v1/namespaces"}:     known,
	{put, "/v1/namespace"}:      management,
	{get, "/v1/namespace/{id}"}: named(acl.Namespace),
	{put, "/v1/namespace/{id}"}: management,
	{del, "/v1/namespace/{id}"}: management,

	{get, "/v1/namespace/{id}/usage"}: on(acl.In, acl.ReadJob),
	{get, "/v1/queue"}:                across(acl.ReadJob),
	{put, "/v1/operator/rebalance"}:   known, // body

	{get, "/v1/vars"}:        known,
	{get, "/v1/var/{id...}"}: depends(func(c *call) acl.Rule { return acl.OnVariable(c.variableKey(c.id), acl.Read) }),
	{put, "/v1/var/{id...}"}: known, // body
	{del, "/v1/var/{id...}"}: depends(func(c *call) acl.Rule { return acl.OnVariable(c.variableKey(c.id), acl.Delete) }),

	{get, "/v1/services"}:        depends(func(c *call) acl.Rule { return acl.Services(c.namespace()) }),
	{get, "/v1/service/{id...}"}: depends(func(c *call) acl.Rule { return acl.Services(c.namespace()) }),
	{del, "/v1/service/{id...}"}: inNamespace(acl.SubmitJob),

	{get, "/v1/volumes"}:                            across(acl.VolumeRead),
	{put, "/v1/volume/host/create"}:                 always(acl.Somewhere(acl.VolumeCreate)),   // body
	{put, "/v1/volume/host/register"}:               always(acl.Somewhere(acl.VolumeRegister)), // body
	{get, "/v1/volume/host/{id}"}:                   on(acl.OnVolume, acl.VolumeRead),
	{del, "/v1/volume/host/{id}"}:                   on(acl.OnVolume, acl.VolumeDelete),
	{put, "/v1/volume/host/{id}/snapshot"}:          on(acl.OnVolume, acl.VolumeCreate),
	{get, "/v1/volumes/host/snapshots"}:             across(acl.VolumeRead),
	{get, "/v1/volumes/host/snapshot/{id}"}:         on(acl.OnVolumeSnapshot, acl.VolumeRead),
	{del, "/v1/volumes/host/snapshot/{id}"}:         on(acl.OnVolumeSnapshot, acl.VolumeDelete),
	{put, "/v1/volumes/host/snapshot/{id}/restore"}: on(acl.OnVolumeSnapshot, acl.VolumeWrite),
	{get, "/v1/volumes/claims"}:                     across(acl.VolumeRead),
	{del, "/v1/volumes/claim/{id}"}:                 on(acl.OnVolumeClaim, acl.VolumeWrite),
	{put, "/v1/volume/csi/{id...}"}:                 known,
	{del, "/v1/volume/csi/{id...}"}:                 known,

	{put, "/v1/search"}:       known,
	{get, "/v1/event/stream"}: depends(ruleOfEvents),

	{get, "/v1/operator/scheduler/configuration"}:  always(acl.OperatorRead),
	{put, "/v1/operator/scheduler/configuration"}:  always(acl.OperatorWrite),
	{get, "/v1/operator/autopilot/health"}:         always(acl.OperatorRead),
	{get, "/v1/operator/raft/configuration"}:       always(acl.OperatorRead),
	{del, "/v1/operator/raft/peer"}:                management,
	{put, "/v1/operator/raft/transfer-leadership"}: management,
	{get, "/v1/operator/snapshot"}:                 management,
	{put, "/v1/operator/snapshot"}:                 management,
	{get, "/v1/operator/snapshot/keyring"}:         leaderless(management),
	{put, "/v1/system/gc"}:                         management,
	{put, "/v1/system/reconcile/summaries"}:        management,

	{get, "/v1/agent/self"}:        leaderless(always(acl.AgentRead)),
	{get, "/v1/agent/members"}:     leaderless(nodeRead),
	{put, "/v1/agent/join"}:        leaderless(always(acl.AgentWrite)),
	{put, "/v1/agent/leave"}:       always(acl.AgentWrite),
	{put, "/v1/agent/force-leave"}: always(acl.AgentWrite),
	{get, metricsPattern}:          ofProcess(structs.AgentRequest{}),
	{get, "/v1/agent/pprof/{id}"}:  ofProcess(structs.AgentRequest{Debug: true}),
	{get, healthPattern}:           open,
	{get, livePattern}:             open,
	{get, "/v1/regions"}:           open,
	{get, "/v1/status/leader"}:     open,
	{get, "/v1/status/peers"}:      open,

	{put, "/v1/acl/bootstrap"}:      open,
	{get, "/v1/acl/policies"}:       known,
	{get, "/v1/acl/policy/self"}:    known,
	{get, "/v1/acl/policy/{id}"}:    named(acl.ReadPolicy),
	{put, "/v1/acl/policy/{id}"}:    management,
	{del, "/v1/acl/policy/{id}"}:    management,
	{get, "/v1/acl/tokens"}:         management,
	{put, "/v1/acl/token"}:          management,
	{get, "/v1/acl/token/self"}:     known,
	{get, "/v1/acl/token/{id}"}:     named(acl.ReadToken),
	{put, "/v1/acl/token/{id}"}:     management,
	{del, "/v1/acl/token/{id}"}:     management,
	{get, "/v1/acl/roles"}:          known,
	{put, "/v1/acl/role"}:           management,
	{get, "/v1/acl/role/name/{id}"}: named(acl.ReadRole),
	{get, "/v1/acl/role/{id}"}:      named(acl.ReadRole),
	{put, "/v1/acl/role/{id}"}:      management,
	{del, "/v1/acl/role/{id}"}:      management,
}

func ruleOfNodeAllocations(c *call) acl.Rule {
	if c.isFromNode() {
		return nil
	}
	return acl.NodeRead
}

func ruleOfRegistration(c *call) acl.Rule {
	auth, _ := c.nodeAuth() // With no secret it is a new node's.
	return acl.Join(auth)
}

func ruleOfPoolJobs(c *call) acl.Rule {
	return acl.All(acl.OnPool(c.id, acl.Read), acl.Across(c.namespace(), acl.ListJobs))
}

func ruleOfEvents(c *call) acl.Rule {
	filter, _ := c.eventFilter() // The handler refuses a bad one.
	return acl.Events(filter)
}
