package rpc

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

type receipt = structs.Receipt

// The methods. Package server documents each under the same name.
const (
	SubmitJob       MethodWith[*structs.Job, structs.SubmitOptions, receipt]         = "Job.Submit"
	ValidateJob     Method[*structs.Job, []structs.Problem]                          = "Job.Validate"
	PlanJob         MethodWith[*structs.Job, structs.SubmitOptions, *structs.DryRun] = "Job.Plan"
	StopJob         MethodWith[structs.JobKey, structs.StopOptions, receipt]         = "Job.Stop"
	ScaleJob        Method[structs.ScaleRequest, receipt]                            = "Job.Scale"
	EvaluateJob     MethodWith[structs.JobKey, structs.EvaluateOptions, receipt]     = "Job.Evaluate"
	StopAllocation  Method[string, receipt]                                          = "Alloc.Stop"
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
	SchedulerConfig Query[None, structs.SchedulerConfig]         = "Scheduler.Config"
	Events          Query[structs.EventFilter, EventBatch]       = "Event.Next"
)
