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

	s.handleJobs(r)
	s.handleDeployments(r)
	s.handleNodes(r)
	s.handleSettings(r)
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

func (s *Server) handleJobs(r *rpc.Server) {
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
	rpc.Job.Handle(r, s.Job)
	rpc.JobSummary.Handle(r, s.JobSummary)
	rpc.JobAllocations.Handle(r, packed(s.JobAllocations, rpc.PackAllocs))
	rpc.JobEvaluations.Handle(r, s.JobEvaluations)
	rpc.JobHistory.Handle(r, s.JobHistory)
	rpc.JobDeployments.Handle(r, s.JobDeployments)
	rpc.Jobs.Handle(r, keyless(s.Jobs))
	rpc.Allocation.Handle(r, packed(s.Allocation, rpc.PackAlloc))
	rpc.Evaluation.Handle(r, s.Evaluation)
	rpc.AwaitEvaluation.Handle(r, s.AwaitEvaluation)
	rpc.Events.Handle(r, packed(s.Events, rpc.PackEvents))
}

func (s *Server) handleDeployments(r *rpc.Server) {
	rpc.PromoteDeployment.Handle(r, s.PromoteDeployment)
	rpc.PauseDeployment.Handle(r, s.PauseDeployment)
	rpc.ResumeDeployment.Handle(r, s.ResumeDeployment)
	rpc.FailDeployment.Handle(r, s.FailDeployment)
	rpc.SetAllocationHealth.Handle(r, s.SetAllocationHealth)
	rpc.Deployment.Handle(r, s.Deployment)
}

func (s *Server) handleNodes(r *rpc.Server) {
	rpc.RegisterNode.Handle(r, s.RegisterNode)
	rpc.Heartbeat.Handle(r, s.Heartbeat)
	rpc.AssignedAllocations.Handle(r, s.assignedChanges)
	rpc.ReportAllocations.Handle(r, s.ReportAllocations)
	rpc.SetNodeEligibility.Handle(r, s.SetNodeEligibility)
	rpc.PurgeNode.Handle(r, s.PurgeNode)
	rpc.DrainNode.Handle(r, s.DrainNode)
	rpc.CancelDrain.Handle(r, s.CancelDrain)
	rpc.Node.Handle(r, s.Node)
	rpc.Nodes.Handle(r, keyless(s.Nodes))
}

func (s *Server) handleSettings(r *rpc.Server) {
	rpc.PutNamespace.Handle(r, s.PutNamespace)
	rpc.UpdateNamespace.Handle(r, s.UpdateNamespace)
	rpc.DeleteNamespace.Handle(r, s.DeleteNamespace)
	rpc.PutNodePool.Handle(r, s.PutNodePool)
	rpc.DeleteNodePool.Handle(r, s.DeleteNodePool)
	rpc.SetSchedulerConfig.Handle(r, s.SetSchedulerConfig)
	rpc.CollectGarbage.Handle(r, requestless(s.CollectGarbage))
	rpc.Namespaces.Handle(r, keyless(s.Namespaces))
	rpc.NodePools.Handle(r, keyless(s.NodePools))
	rpc.SchedulerConfig.Handle(r, keyless(s.SchedulerConfig))
}

func (s *Server) handleQueue(r *rpc.Server) {
	rpc.Rebalance.Handle(r, s.Rebalance)
	rpc.Queue.Handle(r, requestless(s.Queue))
}

func (s *Server) handleExplanations(r *rpc.Server) {
	rpc.ExplainJob.Handle(r, s.ExplainJob)
	rpc.ExplainAllocation.Handle(r, s.ExplainAllocation)
}

func (s *Server) handleMaintenance(r *rpc.Server) {
	rpc.PutWindow.Handle(r, s.PutWindow)
	rpc.PlanWindow.Handle(r, s.PlanWindow)
	rpc.EndWindow.Handle(r, s.EndWindow)
	rpc.AnswerOffer.Handle(r, s.AnswerOffer)
	rpc.Window.Handle(r, s.Window)
	rpc.Windows.Handle(r, keyless(s.Windows))
}

func (s *Server) handleVariables(r *rpc.Server) {
	rpc.PutVariable.Handle(r, s.PutVariable)
	rpc.DeleteVariable.Handle(r, s.DeleteVariable)
	rpc.Variable.Handle(r, s.Variable)
	rpc.Variables.Handle(r, s.Variables)
}

func (s *Server) handleServices(r *rpc.Server) {
	rpc.Services.Handle(r, s.Services)
	rpc.Service.Handle(r, s.Service)
	rpc.Lookup.Handle(r, func(ctx context.Context, req rpc.LookupRequest, wait structs.Wait) (structs.Found, uint64, error) {
		return s.Lookup(ctx, req.Auth, req.Lookup, wait)
	})
}

func (s *Server) handleVolumes(r *rpc.Server) {
	rpc.PutVolume.Handle(r, s.PutVolume)
	rpc.DeleteVolume.Handle(r, s.DeleteVolume)
	rpc.RestoreVolume.Handle(r, s.RestoreVolume)
	rpc.AwaitVolume.Handle(r, s.AwaitVolume)
	rpc.Volume.Handle(r, s.Volume)
	rpc.Volumes.Handle(r, s.Volumes)

	rpc.SnapshotVolume.Handle(r, s.SnapshotVolume)
	rpc.DeleteVolumeSnapshot.Handle(r, s.DeleteVolumeSnapshot)
	rpc.AwaitVolumeSnapshot.Handle(r, s.AwaitVolumeSnapshot)
	rpc.VolumeSnapshots.Handle(r, s.VolumeSnapshots)

	rpc.ReleaseVolumeClaim.Handle(r, s.ReleaseVolumeClaim)
	rpc.VolumeClaims.Handle(r, s.VolumeClaims)

	rpc.AssignedVolumes.Handle(r, s.AssignedVolumes)
	rpc.ReportVolume.Handle(r, s.ReportVolume)
}

func (s *Server) handleLinks(r *rpc.Server) {
	rpc.ServeNode.Handle(r, s.ServeNode)
	rpc.DialNode.Handle(r, s.DialNode)
	rpc.DialOwnNode.Handle(r, s.dialOwnNode)
	rpc.HasNode.Handle(r, func(_ context.Context, id string) (bool, error) {
		calls, _ := s.callsTo(id)
		return calls != nil, nil
	})
}

func (s *Server) handleMembers(r *rpc.Server) {
	rpc.Members.Handle(r, s.Members)
	rpc.Join.Handle(r, s.Join)
	rpc.RemoveServer.Handle(r, answerless(s.RemoveServer))
	rpc.TransferLeadership.Handle(r, answerless(s.TransferLeadership))
	rpc.ReadIndex.Handle(r, s.readIndex)
}

func (s *Server) handleSnapshots(r *rpc.Server) {
	rpc.SaveSnapshot.Handle(r, s.downloadSnapshot)
	rpc.RestoreSnapshot.Handle(r, s.uploadSnapshot)
	rpc.SaveKeyring.Handle(r, requestless(s.SaveKeyring))
}

func (s *Server) handleACL(r *rpc.Server) {
	rpc.ACLEnabled.Handle(r, requestless(s.ACLEnabled))
	rpc.BootstrapACL.Handle(r, s.bootstrap)
	rpc.WhoIs.Handle(r, s.WhoIs)

	rpc.CreateToken.Handle(r, s.createToken)
	rpc.UpdateToken.Handle(r, s.UpdateToken)
	rpc.DeleteToken.Handle(r, s.DeleteToken)
	rpc.Token.Handle(r, s.Token)
	rpc.Tokens.Handle(r, keyless(s.Tokens))

	rpc.PutPolicy.Handle(r, s.PutPolicy)
	rpc.DeletePolicy.Handle(r, s.DeletePolicy)
	rpc.Policy.Handle(r, s.Policy)
	rpc.Policies.Handle(r, keyless(s.Policies))

	rpc.PutRole.Handle(r, s.PutRole)
	rpc.DeleteRole.Handle(r, s.DeleteRole)
	rpc.Role.Handle(r, s.Role)
	rpc.Roles.Handle(r, keyless(s.Roles))

	rpc.WorkloadToken.Handle(r, s.WorkloadToken)
	rpc.JudgeAgentRequest.Handle(r, func(ctx context.Context, auth structs.NodeAuth, request structs.AgentRequest) (rpc.None, error) {
		return rpc.None{}, s.JudgeAgentRequest(ctx, auth, request)
	})
}

// assignedChanges is [Server.AssignedAllocations] as the changes to the list that the caller already has.
func (s *Server) assignedChanges(ctx context.Context, req rpc.AssignedRequest, wait structs.Wait) (rpc.Assigned, uint64, error) {
	allocs, index, err := s.AssignedAllocations(ctx, req.Auth, wait)
	if index < req.Have || req.Have < s.store.Current().RestoreIndex() { // The caller's list is from some other history.
		req.Have = 0
	}
	return rpc.PackAssigned(allocs, req.Have), index, err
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

// keyless adapts a query that takes no argument.
func keyless[T any](query func(context.Context, structs.Wait) (T, uint64, error)) rpc.QueryFunc[rpc.None, T] {
	return func(ctx context.Context, _ rpc.None, wait structs.Wait) (T, uint64, error) { return query(ctx, wait) }
}

// answerless adapts a call that returns only an error.
func answerless[T any](do func(context.Context, T) error) func(context.Context, T) (rpc.None, error) {
	return func(ctx context.Context, request T) (rpc.None, error) { return rpc.None{}, do(ctx, request) }
}

// requestless adapts a call that takes no argument.
func requestless[T any](do func(context.Context) (T, error)) func(context.Context, rpc.None) (T, error) {
	return func(ctx context.Context, _ rpc.None) (T, error) { return do(ctx) }
}
