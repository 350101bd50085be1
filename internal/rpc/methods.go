package rpc

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

type receipt = structs.Receipt

// The methods. Package server documents each under the same name.
const (
	SubmitJob      MethodWith[*structs.Job, structs.SubmitOptions, receipt]         = "Job.Submit"
	ValidateJob    Method[*structs.Job, []structs.Problem]                          = "Job.Validate"
	PlanJob        MethodWith[*structs.Job, structs.SubmitOptions, *structs.DryRun] = "Job.Plan"
	StopJob        MethodWith[structs.JobKey, structs.StopOptions, receipt]         = "Job.Stop"
	ScaleJob       Method[structs.ScaleRequest, receipt]                            = "Job.Scale"
	EvaluateJob    MethodWith[structs.JobKey, bool, receipt]                        = "Job.Evaluate"
	StopAllocation Method[string, receipt]                                          = "Alloc.Stop"

	RegisterNode        MethodWith[structs.NodeAuth, structs.NodeSpec, receipt]      = "Node.Register"
	Heartbeat           Method[structs.NodeAuth, time.Duration]                      = "Node.Heartbeat"
	AssignedAllocations Query[structs.NodeAuth, Allocs]                              = "Node.Assigned"
	ReportAllocations   MethodWith[structs.NodeAuth, []structs.AllocReport, receipt] = "Node.Report"
	SetNodeEligibility  MethodWith[string, bool, receipt]                            = "Node.SetEligibility"
	PurgeNode           Method[string, receipt]                                      = "Node.Purge"

	PutNamespace       Method[structs.Namespace, receipt]                    = "Namespace.Put"
	DeleteNamespace    Method[string, receipt]                               = "Namespace.Delete"
	PutNodePool        Method[structs.NodePool, receipt]                     = "NodePool.Put"
	DeleteNodePool     Method[string, receipt]                               = "NodePool.Delete"
	SetSchedulerConfig MethodWith[structs.SchedulerConfig, *uint64, receipt] = "Scheduler.SetConfig"

	Job             Query[structs.JobKey, *structs.Job]          = "Job.Get"
	JobSummary      Query[structs.JobKey, *structs.JobSummary]   = "Job.Summary"
	JobAllocations  Query[structs.JobKey, Allocs]                = "Job.Allocations"
	JobEvaluations  Query[structs.JobKey, []*structs.Evaluation] = "Job.Evaluations"
	Jobs            Query[struct{}, []*structs.JobSummary]       = "Job.List"
	Allocation      Query[string, Allocs]                        = "Alloc.Get"
	Evaluation      Query[string, *structs.Evaluation]           = "Eval.Get"
	AwaitEvaluation Method[string, *structs.Evaluation]          = "Eval.Await"
	Node            Query[string, *structs.Node]                 = "Node.Get"
	Nodes           Query[struct{}, []*structs.Node]             = "Node.List"
	SchedulerConfig Query[struct{}, structs.SchedulerConfig]     = "Scheduler.Config"
)
