package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// rpcRules says what each method needs. One that is not here is refused, but to a peer.
var rpcRules = tableOf(
	writes(rpc.SubmitJob, acl.Submit),
	writes(rpc.PlanJob, acl.Submit),
	reads(rpc.ExplainJob, acl.Explain),
	writes(rpc.ValidateJob, acl.Validate),
	writes(rpc.StopJob, onJob(acl.SubmitJob)),
	writes(rpc.EvaluateJob, onJob(acl.SubmitJob)),
	writes(rpc.LaunchJob, onJob(acl.DispatchJob|acl.SubmitJob)),
	writes(rpc.RevertJob, acl.Revert),
	writes(rpc.ScaleJob, func(r structs.ScaleRequest) acl.Rule { return acl.In(r.Job.Namespace, acl.ScaleJob|acl.SubmitJob) }),
	writes(rpc.SetJobStability, func(r structs.StabilityRequest) acl.Rule { return acl.In(r.Job.Namespace, acl.SubmitJob) }),
	writes(rpc.DispatchJob, func(r structs.DispatchRequest) acl.Rule { return acl.In(r.Job.Namespace, acl.DispatchJob) }),
	reads(rpc.Job, onJob(acl.ReadJob)),
	reads(rpc.JobSummary, onJob(acl.ReadJob)),
	reads(rpc.JobAllocations, onJob(acl.ReadJob)),
	reads(rpc.JobEvaluations, onJob(acl.ReadJob)),
	reads(rpc.JobHistory, onJob(acl.ReadJob)),
	reads(rpc.JobDeployments, onJob(acl.ReadJob)),
	reads(rpc.Jobs, always[rpc.None](acl.Somewhere(acl.ListJobs))),

	reads(rpc.Allocation, by(acl.OnAllocation, acl.ReadJob)),
	reads(rpc.ExplainAllocation, by(acl.OnAllocation, acl.ReadJob)),
	writes(rpc.StopAllocation, by(acl.OnAllocation, acl.AllocLifecycle)),
	reads(rpc.DialNode, acl.NodeCall),
	reads(rpc.Evaluation, by(acl.OnEvaluation, acl.ReadJob)),
	reads(rpc.AwaitEvaluation, by(acl.OnEvaluation, acl.ReadJob)),
	reads(rpc.Events, acl.Events),

	reads(rpc.Deployment, by(acl.OnDeployment, acl.ReadJob)),
	writes(rpc.PromoteDeployment, by(acl.OnDeployment, acl.SubmitJob)),
	writes(rpc.PauseDeployment, by(acl.OnDeployment, acl.SubmitJob)),
	writes(rpc.ResumeDeployment, by(acl.OnDeployment, acl.SubmitJob)),
	writes(rpc.FailDeployment, by(acl.OnDeployment, acl.SubmitJob)),
	writes(rpc.SetAllocationHealth, by(acl.OnDeployment, acl.SubmitJob)),

	reads(rpc.Services, acl.Services),
	reads(rpc.Service, func(key structs.ServiceKey) acl.Rule { return acl.Services(key.Namespace) }),

	writes(rpc.PutVariable, func(v structs.Variable) acl.Rule { return acl.OnVariable(v.VariableKey, acl.Write) }),
	writes(rpc.DeleteVariable, by(acl.OnVariable, acl.Delete)),
	reads(rpc.Variable, by(acl.OnVariable, acl.Read)),
	reads(rpc.Variables, always[structs.VariableKey](acl.Known)),

	writes(rpc.PutVolume, acl.PutVolume),
	writes(rpc.DeleteVolume, by(acl.OnVolume, acl.VolumeDelete)),
	writes(rpc.SnapshotVolume, by(acl.OnVolume, acl.VolumeCreate)),
	writes(rpc.RestoreVolume, by(acl.OnVolumeSnapshot, acl.VolumeWrite)),
	writes(rpc.DeleteVolumeSnapshot, by(acl.OnVolumeSnapshot, acl.VolumeDelete)),
	writes(rpc.ReleaseVolumeClaim, by(acl.OnVolumeClaim, acl.VolumeWrite)),
	reads(rpc.Volume, by(acl.OnVolume, acl.VolumeRead)),
	reads(rpc.AwaitVolume, func(id string) acl.Rule { return acl.UnlessGone(acl.OnVolume(id, acl.VolumeRead)) }),
	reads(rpc.AwaitVolumeSnapshot, func(id string) acl.Rule { return acl.UnlessGone(acl.OnVolumeSnapshot(id, acl.VolumeRead)) }),
	reads(rpc.Volumes, acl.ListVolumes),
	reads(rpc.VolumeSnapshots, acl.ListVolumes),
	reads(rpc.VolumeClaims, acl.ListVolumes),

	reads(rpc.Queue, always[rpc.None](acl.Somewhere(acl.ReadJob))),
	writes(rpc.Rebalance, acl.Rebalance),

	writes(rpc.PutWindow, always[structs.WindowSpec](acl.NodeWrite)),
	writes(rpc.PlanWindow, always[structs.WindowSpec](acl.NodeWrite)),
	writes(rpc.EndWindow, always[string](acl.NodeWrite)),
	writes(rpc.AnswerOffer, func(r structs.OfferResponse) acl.Rule { return acl.In(r.Job.Namespace, acl.SubmitJob) }),
	reads(rpc.Window, always[string](acl.ReadWindows)),
	reads(rpc.Windows, always[rpc.None](acl.ReadWindows)),

	reads(rpc.Node, always[string](acl.NodeRead)),
	reads(rpc.Nodes, always[rpc.None](acl.NodeRead)),
	writes(rpc.SetNodeEligibility, always[string](acl.NodeWrite)),
	writes(rpc.DrainNode, always[string](acl.NodeWrite)),
	writes(rpc.CancelDrain, always[string](acl.NodeWrite)),
	writes(rpc.PurgeNode, always[string](acl.NodeWrite)),

	// Each of these but the first is refused by its own handler without the node's secret.
	writes(rpc.RegisterNode, acl.Join),
	open(rpc.Heartbeat), open(rpc.AssignedAllocations), open(rpc.ReportAllocations), open(rpc.AssignedVolumes), open(rpc.ReportVolume),
	open(rpc.ServeNode), open(rpc.Lookup), open(rpc.WorkloadToken), open(rpc.JudgeAgentRequest),

	reads(rpc.Namespaces, always[rpc.None](acl.Known)),
	writes(rpc.PutNamespace, always[structs.Namespace](acl.Management)),
	writes(rpc.UpdateNamespace, always[structs.NamespaceUpdate](acl.Management)),
	writes(rpc.DeleteNamespace, always[string](acl.Management)),
	reads(rpc.NodePools, always[rpc.None](acl.Known)),
	writes(rpc.PutNodePool, func(pool structs.NodePool) acl.Rule { return acl.OnPool(pool.Name, acl.Write) }),
	writes(rpc.DeleteNodePool, by(acl.OnPool, acl.Delete)),
	reads(rpc.SchedulerConfig, always[rpc.None](acl.OperatorRead)),
	writes(rpc.SetSchedulerConfig, always[structs.SchedulerConfig](acl.OperatorWrite)),
	writes(rpc.CollectGarbage, always[rpc.None](acl.Management)),

	leaderless(reads(rpc.Members, always[structs.ReadOptions](acl.NodeRead))),
	leaderless(writes(rpc.Join, always[[]string](acl.AgentWrite))),
	writes(rpc.RemoveServer, always[string](acl.Management)),
	writes(rpc.TransferLeadership, always[string](acl.Management)),
	leaderless(reads(rpc.SaveSnapshot, always[structs.ReadOptions](acl.Management))),
	leaderless(reads(rpc.SaveKeyring, always[rpc.None](acl.Management))),
	writes(rpc.RestoreSnapshot, always[structs.RestoreOptions](acl.Management)),

	open(rpc.ACLEnabled), open(rpc.BootstrapACL), open(rpc.WhoIs),
	writes(rpc.CreateToken, always[structs.ACLToken](acl.Management)),
	writes(rpc.UpdateToken, always[structs.ACLToken](acl.Management)),
	writes(rpc.DeleteToken, always[string](acl.Management)),
	reads(rpc.Token, acl.ReadToken),
	reads(rpc.Tokens, always[rpc.None](acl.Management)),
	writes(rpc.PutPolicy, always[structs.ACLPolicy](acl.Management)),
	writes(rpc.DeletePolicy, always[string](acl.Management)),
	reads(rpc.Policy, acl.ReadPolicy),
	reads(rpc.Policies, always[rpc.None](acl.Known)),
	writes(rpc.PutRole, always[structs.ACLRole](acl.Management)),
	writes(rpc.DeleteRole, always[string](acl.Management)),
	reads(rpc.Role, acl.ReadRole),
	reads(rpc.Roles, always[rpc.None](acl.Known)),
)

// guard judges a call over RPC.
func (s *Server) guard(ctx context.Context, call rpc.Call) (context.Context, error) {
	from := rpc.CallerOf(ctx)
	ctx = withOwnSlot(ctx, from.Token)
	declared, found := rpcRules[call.Method]
	switch {
	case !found:
		return nil, acl.ErrUndeclared
	case declared.rule == nil:
		return ctx, nil
	}
	return s.gate.Admit(ctx, gate.Request{
		Secret: from.Token, Certificate: from.Role, Rule: declared.rule(call.Subject),
		Reads: declared.reads, Stale: call.Stale, Leaderless: declared.leaderless,
	})
}

// withOwnSlot keeps each token's request IDs apart from those of other tokens and of
// idempotent submissions, so that no caller is given another's answer or takes its place.
func withOwnSlot(ctx context.Context, token string) context.Context {
	id := rpc.RequestIDOf(ctx)
	if id == (rpc.RequestID{}) {
		return ctx
	}
	slot := sha256.Sum256(fmt.Appendf(nil, "token %q %q", token, id.Slot))
	id.Slot = hex.EncodeToString(slot[:16])
	return rpc.WithRequestID(ctx, id)
}

// methodRule is an entry of rpcRules. Its flags are those of a [gate.Request].
type methodRule struct {
	method            string
	rule              func(subject any) acl.Rule // nil if it needs no token
	reads, leaderless bool
}

func tableOf(entries ...methodRule) map[string]methodRule {
	table := map[string]methodRule{}
	for _, entry := range entries {
		table[entry.method] = entry
	}
	return table
}

func open[Subject any](method rpc.About[Subject]) methodRule {
	return methodRule{method: rpc.NameOf(method)}
}

func writes[Subject any](method rpc.About[Subject], rule func(Subject) acl.Rule) methodRule {
	return methodRule{method: rpc.NameOf(method), rule: func(subject any) acl.Rule { return rule(subject.(Subject)) }}
}

func reads[Subject any](method rpc.About[Subject], rule func(Subject) acl.Rule) methodRule {
	entry := writes(method, rule)
	entry.reads = true
	return entry
}

func leaderless(entry methodRule) methodRule {
	entry.leaderless = true
	return entry
}

func always[Subject any](rule acl.Rule) func(Subject) acl.Rule {
	return func(Subject) acl.Rule { return rule }
}

func by[Subject any](rule func(Subject, acl.Capability) acl.Rule, wanted acl.Capability) func(Subject) acl.Rule {
	return func(subject Subject) acl.Rule { return rule(subject, wanted) }
}

func onJob(wanted acl.Capability) func(structs.JobKey) acl.Rule {
	return func(key structs.JobKey) acl.Rule { return acl.In(key.Namespace, wanted) }
}
