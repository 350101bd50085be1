package rpc

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

type receipt = structs.Receipt

// This file lists every method. Package server documents each under the same name.

// The methods on jobs, deployments, nodes and the cluster's settings.
const (
	SubmitJob       MethodWith[*structs.Job, structs.SubmitOptions, receipt]         = "Job.Submit"
	ValidateJob     Method[*structs.Job, []structs.Problem]                          = "Job.Validate"
	PlanJob         MethodWith[*structs.Job, structs.SubmitOptions, *structs.DryRun] = "Job.Plan"
	StopJob         MethodWith[structs.JobKey, structs.StopOptions, receipt]         = "Job.Stop"
	ScaleJob        Method[structs.ScaleRequest, receipt]                            = "Job.Scale"
	EvaluateJob     MethodWith[structs.JobKey, structs.EvaluateOptions, receipt]     = "Job.Evaluate"
	StopAllocation  MethodWith[string, structs.StopAllocationOptions, receipt]       = "Alloc.Stop"
	RevertJob       Method[structs.RevertRequest, receipt]                           = "Job.Revert"
	SetJobStability Method[structs.StabilityRequest, receipt]                        = "Job.SetStability"
	DispatchJob     Method[structs.DispatchRequest, receipt]                         = "Job.Dispatch"
	LaunchJob       Method[structs.JobKey, receipt]                                  = "Job.Launch"

	PromoteDeployment   MethodWith[string, structs.PromoteOptions, receipt] = "Deployment.Promote"
	PauseDeployment     Method[string, receipt]                             = "Deployment.Pause"
	ResumeDeployment    Method[string, receipt]                             = "Deployment.Resume"
	FailDeployment      Method[string, receipt]                             = "Deployment.Fail"
	SetAllocationHealth MethodWith[string, structs.HealthVerdicts, receipt] = "Deployment.SetHealth"

	RegisterNode        MethodWith[structs.NodeAuth, structs.NodeSpec, receipt]      = "Node.Register"
	Heartbeat           Method[structs.NodeAuth, time.Duration]                      = "Node.Heartbeat"
	AssignedAllocations Query[AssignedRequest, Assigned]                             = "Node.Assigned"
	ReportAllocations   MethodWith[structs.NodeAuth, []structs.AllocReport, receipt] = "Node.Report"
	SetNodeEligibility  MethodWith[string, structs.Eligibility, receipt]             = "Node.SetEligibility"
	PurgeNode           Method[string, receipt]                                      = "Node.Purge"
	DrainNode           MethodWith[string, structs.DrainOptions, receipt]            = "Node.Drain"
	CancelDrain         MethodWith[string, structs.CancelDrainOptions, receipt]      = "Node.CancelDrain"

	ServeNode Standby[structs.NodeAuth, structs.NodeCall] = "Node.Serve"
	DialNode  Tunnel[structs.NodeCall]                    = "Node.Dial"

	PutNamespace       Method[structs.Namespace, receipt]                                 = "Namespace.Put"
	UpdateNamespace    Method[structs.NamespaceUpdate, receipt]                           = "Namespace.Update"
	DeleteNamespace    Method[string, receipt]                                            = "Namespace.Delete"
	PutNodePool        Method[structs.NodePool, receipt]                                  = "NodePool.Put"
	DeleteNodePool     Method[string, receipt]                                            = "NodePool.Delete"
	SetSchedulerConfig MethodWith[structs.SchedulerConfig, structs.WriteOptions, receipt] = "Scheduler.SetConfig"
	CollectGarbage     Method[None, receipt]                                              = "System.Collect"

	Job             Query[structs.JobKey, *structs.Job]          = "Job.Get"
	JobSummary      Query[structs.JobKey, *structs.JobSummary]   = "Job.Summary"
	JobAllocations  Query[structs.JobKey, Allocs]                = "Job.Allocations"
	JobEvaluations  Query[structs.JobKey, []*structs.Evaluation] = "Job.Evaluations"
	JobHistory      Query[structs.JobKey, []structs.JobVersion]  = "Job.History"
	JobDeployments  Query[structs.JobKey, []*structs.Deployment] = "Job.Deployments"
	Deployment      Query[string, *structs.Deployment]           = "Deployment.Get"
	Jobs            Query[None, []*structs.JobSummary]           = "Job.List"
	Allocation      Query[string, Allocs]                        = "Alloc.Get"
	Evaluation      Query[string, *structs.Evaluation]           = "Eval.Get"
	AwaitEvaluation Method[string, *structs.Evaluation]          = "Eval.Await"
	Node            Query[string, *structs.Node]                 = "Node.Get"
	Nodes           Query[None, []*structs.Node]                 = "Node.List"
	Namespaces      Query[None, []*structs.Namespace]            = "Namespace.List"
	NodePools       Query[None, []*structs.NodePool]             = "NodePool.List"
	SchedulerConfig Query[None, structs.SchedulerConfig]         = "Scheduler.Config"
	Events          Query[structs.EventFilter, EventBatch]       = "Event.Next"
)

// The methods that explain.
const (
	ExplainJob        Method[structs.ExplainRequest, *structs.Explanation] = "Job.Explain"
	ExplainAllocation Query[string, *structs.AllocExplanation]             = "Alloc.Explain"
)

// The methods on the queue and on rebalancing.
const (
	Queue     Method[None, *structs.Queue]                         = "Queue.List"
	Rebalance Method[structs.RebalanceRequest, *structs.Rebalance] = "Operator.Rebalance"
)

// The methods on maintenance windows.
const (
	PutWindow   Method[structs.WindowSpec, receipt]         = "Maintenance.Put"
	PlanWindow  Method[structs.WindowSpec, *structs.Window] = "Maintenance.Plan"
	EndWindow   Method[string, receipt]                     = "Maintenance.End"
	AnswerOffer Method[structs.OfferResponse, receipt]      = "Maintenance.Answer"
	Window      Query[string, *structs.Window]              = "Maintenance.Get"
	Windows     Query[None, []*structs.Window]              = "Maintenance.List"
)

// The methods on variables.
const (
	PutVariable    MethodWith[structs.Variable, structs.WriteOptions, structs.VariableInfo] = "Variable.Put"
	DeleteVariable MethodWith[structs.VariableKey, structs.WriteOptions, receipt]           = "Variable.Delete"
	Variable       Query[structs.VariableKey, *structs.Variable]                            = "Variable.Get"
	Variables      Query[structs.VariableKey, []structs.VariableInfo]                       = "Variable.List"
)

// The methods on the catalog, and the one for templates.
const (
	Services Query[string, []structs.ServiceSummary]              = "Service.List"
	Service  Query[structs.ServiceKey, []structs.ServiceInstance] = "Service.Get"
	Lookup   Query[LookupRequest, structs.Found]                  = "Node.Lookup"
)

// LookupRequest is a node's question for a template.
type LookupRequest struct {
	Auth   structs.NodeAuth
	Lookup structs.Lookup
}

// The methods for host volumes.
const (
	PutVolume     Method[structs.VolumeSpec, *structs.DynamicVolume]       = "Volume.Put"
	DeleteVolume  MethodWith[string, structs.DeleteVolumeOptions, receipt] = "Volume.Delete"
	RestoreVolume Method[string, *structs.DynamicVolume]                   = "Volume.Restore"
	AwaitVolume   Method[string, *structs.DynamicVolume]                   = "Volume.Await"
	Volume        Query[string, *structs.DynamicVolume]                    = "Volume.Get"
	Volumes       Query[structs.VolumeFilter, []*structs.DynamicVolume]    = "Volume.List"

	SnapshotVolume       MethodWith[string, string, *structs.VolumeSnapshot]      = "VolumeSnapshot.Create"
	DeleteVolumeSnapshot MethodWith[string, structs.DeleteVolumeOptions, receipt] = "VolumeSnapshot.Delete"
	AwaitVolumeSnapshot  Method[string, *structs.VolumeSnapshot]                  = "VolumeSnapshot.Await"
	VolumeSnapshots      Query[structs.VolumeFilter, []*structs.VolumeSnapshot]   = "VolumeSnapshot.List"

	ReleaseVolumeClaim Method[string, receipt]                             = "VolumeClaim.Release"
	VolumeClaims       Query[structs.VolumeFilter, []*structs.VolumeClaim] = "VolumeClaim.List"

	AssignedVolumes Query[structs.NodeAuth, structs.NodeVolumes]                = "Node.AssignedVolumes"
	ReportVolume    MethodWith[structs.NodeAuth, structs.VolumeReport, receipt] = "Node.ReportVolume"
)

// The methods on the cluster's servers.
const (
	Members            Method[structs.ReadOptions, structs.Membership] = "Server.Members"
	Join               Method[[]string, int]                           = "Server.Join"
	RemoveServer       Method[string, None]                            = "Server.Remove"
	TransferLeadership Method[string, None]                            = "Server.TransferLeadership"
)

// PeerPrefix begins the methods that only a peer may call.
const PeerPrefix = "Peer."

// The methods between servers, but for those of package replica.
const (
	// ReadIndex asks the leader for an index at which the state holds every write so far.
	ReadIndex Method[None, uint64] = PeerPrefix + "ReadIndex"
	// HasNode asks whether a node is attached to the server, and DialOwnNode reaches one that is.
	HasNode     Method[string, bool]     = PeerPrefix + "HasNode"
	DialOwnNode Tunnel[structs.NodeCall] = PeerPrefix + "DialNode"
)

// The methods on backups.
const (
	// SaveSnapshot's connection carries the file.
	SaveSnapshot Tunnel[structs.ReadOptions] = "Snapshot.Save"
	// RestoreSnapshot's connection carries an [Upload].
	RestoreSnapshot Tunnel[structs.RestoreOptions] = "Snapshot.Restore"
	SaveKeyring     Method[None, []byte]           = "Snapshot.Keyring"
)

// The methods of access control.
const (
	ACLEnabled   Method[None, bool]                = "ACL.Enabled"
	BootstrapACL Method[string, *structs.ACLToken] = "ACL.Bootstrap"
	WhoIs        Method[string, structs.Bearer]    = "ACL.WhoIs"

	CreateToken MethodWith[structs.ACLToken, string, *structs.ACLToken] = "Token.Create"
	UpdateToken Method[structs.ACLToken, *structs.ACLToken]             = "Token.Update"
	DeleteToken Method[string, receipt]                                 = "Token.Delete"
	Token       Query[string, *structs.ACLToken]                        = "Token.Get"
	Tokens      Query[None, []*structs.ACLToken]                        = "Token.List"

	PutPolicy    Method[structs.ACLPolicy, receipt] = "Policy.Put"
	DeletePolicy Method[string, receipt]            = "Policy.Delete"
	Policy       Query[string, *structs.ACLPolicy]  = "Policy.Get"
	Policies     Query[None, []*structs.ACLPolicy]  = "Policy.List"

	PutRole    Method[structs.ACLRole, *structs.ACLRole] = "Role.Put"
	DeleteRole Method[string, receipt]                   = "Role.Delete"
	Role       Query[string, *structs.ACLRole]           = "Role.Get"
	Roles      Query[None, []*structs.ACLRole]           = "Role.List"

	WorkloadToken     MethodWith[structs.NodeAuth, structs.TaskRef, string]    = "Node.WorkloadToken"
	JudgeAgentRequest MethodWith[structs.NodeAuth, structs.AgentRequest, None] = "Node.Judge"
)
