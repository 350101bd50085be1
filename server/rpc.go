package server

import (
	"context"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// rpcServer offers the server's methods over the network.
func (s *Server) rpcServer() *rpc.Server {
	r := rpc.NewServer(rpc.ServerConfig{
		Logger: s.config.Logger.Named("rpc"), TLS: s.config.TLS, Cluster: s.replica, Limits: s.config.Limits.forRPC(),
	})
	rpc.SubmitJob.Handle(r, s.SubmitJob)
	rpc.ValidateJob.Handle(r, s.ValidateJob)
	rpc.PlanJob.Handle(r, s.PlanJob)
	rpc.StopJob.Handle(r, s.StopJob)
	rpc.ScaleJob.Handle(r, s.ScaleJob)
	rpc.EvaluateJob.Handle(r, s.EvaluateJob)
	rpc.StopAllocation.Handle(r, s.StopAllocation)
	rpc.RevertJob.Handle(r, s.RevertJob)
	rpc.SetJobStability.Handle(r, s.SetJobStability)
	rpc.DispatchJob.Handle(r, s.DispatchJob)
	rpc.LaunchJob.Handle(r, s.LaunchJob)

	rpc.PromoteDeployment.Handle(r, s.PromoteDeployment)
	rpc.PauseDeployment.Handle(r, s.PauseDeployment)
	rpc.ResumeDeployment.Handle(r, s.ResumeDeployment)
	rpc.FailDeployment.Handle(r, s.FailDeployment)
	rpc.SetAllocationHealth.Handle(r, s.SetAllocationHealth)

	rpc.RegisterNode.Handle(r, s.RegisterNode)
	rpc.Heartbeat.Handle(r, s.Heartbeat)
	rpc.AssignedAllocations.Handle(r, s.assignedChanges)
	rpc.ReportAllocations.Handle(r, s.ReportAllocations)
	rpc.SetNodeEligibility.Handle(r, s.SetNodeEligibility)
	rpc.PurgeNode.Handle(r, s.PurgeNode)
	rpc.DrainNode.Handle(r, s.DrainNode)
	rpc.CancelDrain.Handle(r, s.CancelDrain)

	rpc.PutNamespace.Handle(r, s.PutNamespace)
	rpc.UpdateNamespace.Handle(r, s.UpdateNamespace)
	rpc.DeleteNamespace.Handle(r, s.DeleteNamespace)
	rpc.PutNodePool.Handle(r, s.PutNodePool)
	rpc.DeleteNodePool.Handle(r, s.DeleteNodePool)
	rpc.SetSchedulerConfig.Handle(r, s.SetSchedulerConfig)
	rpc.CollectGarbage.Handle(r, func(ctx context.Context, _ struct{}) (structs.Receipt, error) { return s.CollectGarbage(ctx) })

	rpc.Job.Handle(r, s.Job)
	rpc.JobSummary.Handle(r, s.JobSummary)
	rpc.JobAllocations.Handle(r, packed(s.JobAllocations, rpc.PackAllocs))
	rpc.JobEvaluations.Handle(r, s.JobEvaluations)
	rpc.JobHistory.Handle(r, s.JobHistory)
	rpc.JobDeployments.Handle(r, s.JobDeployments)
	rpc.Deployment.Handle(r, s.Deployment)
	rpc.Jobs.Handle(r, keyless(s.Jobs))
	rpc.Allocation.Handle(r, packed(s.Allocation, rpc.PackAlloc))
	rpc.Evaluation.Handle(r, s.Evaluation)
	rpc.AwaitEvaluation.Handle(r, s.AwaitEvaluation)
	rpc.Node.Handle(r, s.Node)
	rpc.Nodes.Handle(r, keyless(s.Nodes))
	rpc.SchedulerConfig.Handle(r, keyless(s.SchedulerConfig))
	rpc.Events.Handle(r, packed(s.Events, rpc.PackEvents))

	s.handleQueue(r)
	s.handleExplanations(r)
	s.handleMaintenance(r)
	s.handleVariables(r)
	s.handleServices(r)
	s.handleVolumes(r)
	s.handleLinks(r)
	s.handleMembers(r)
	s.handleSnapshots(r)
	s.handleACL(r)
	s.replica.Handle(r)
	if s.gate != nil {
		r.SetGuard(s.guard)
	}
	return r
}

// packed sends a query's allocations with their jobs.
func packed[Key, T, Packed any](query rpc.QueryFunc[Key, T], pack func(T) Packed) rpc.QueryFunc[Key, Packed] {
	return func(ctx context.Context, key Key, wait structs.Wait) (none Packed, _ uint64, _ error) {
		value, index, err := query(ctx, key, wait)
		if err != nil {
			return none, index, err
		}
		return pack(value), index, nil
	}
}

func keyless[T any](query func(context.Context, structs.Wait) (T, uint64, error)) rpc.QueryFunc[struct{}, T] {
	return func(ctx context.Context, _ struct{}, wait structs.Wait) (T, uint64, error) { return query(ctx, wait) }
}
