package httpapi

import "slices"

// routes is the whole API. The docs describe each entry.
var routes = slices.Concat(
	clusterRoutes, nodeRoutes, variableRoutes, serviceRoutes, volumeRoutes, memberRoutes, snapshotRoutes, monitoringRoutes, aclRoutes,
	maintenanceRoutes, queueRoutes, explainRoutes,
)

var clusterRoutes = []route{
	{get, "/v1/jobs", listJobs},
	{put, "/v1/jobs", registerJob},
	{put, "/v1/jobs/parse", parseJob},
	{put, "/v1/validate/job", validateJob},
	{get, "/v1/job/{id...}", readJob},
	{put, "/v1/job/{id...}", registerJob},
	{del, "/v1/job/{id...}", stopJob},
	{put, "/v1/job/{id...}/plan", planJob},
	{get, "/v1/job/{id...}/scale", readJobScale},
	{put, "/v1/job/{id...}/scale", scaleJob},
	{put, "/v1/job/{id...}/evaluate", evaluateJob},
	{put, "/v1/job/{id...}/revert", revertJob},
	{put, "/v1/job/{id...}/stable", setJobStability},
	{put, "/v1/job/{id...}/dispatch", dispatchJob},
	{put, "/v1/job/{id...}/dispatch/payload", dispatchPayload},
	{put, "/v1/job/{id...}/periodic/force", launchJob},
	{get, "/v1/job/{id...}/versions", listJobVersions},
	{get, "/v1/job/{id...}/submission", readJobSubmission},
	{get, "/v1/job/{id...}/summary", readJobSummary},
	{get, "/v1/job/{id...}/allocations", listJobAllocations},
	{get, "/v1/job/{id...}/evaluations", listJobEvaluations},
	{get, "/v1/job/{id...}/deployments", listJobDeployments},
	{get, "/v1/job/{id...}/deployment", readJobDeployment},
	{get, "/v1/job/{id...}/verdict", readJobVerdict},
	{get, "/v1/job/{id...}/describe", describeJob},
	{get, "/v1/job/{id...}/action", lacks("job actions; use alloc exec")},
	{put, "/v1/job/{id...}/tag", lacks("tags on job versions")},
	{del, "/v1/job/{id...}/tag", lacks("tags on job versions")},

	{get, "/v1/evaluations", listEvaluations},
	{get, "/v1/evaluations/count", countEvaluations},
	{get, "/v1/evaluation/{id}", readEvaluation},
	{get, "/v1/evaluation/{id}/allocations", listEvaluationAllocations},

	{get, "/v1/allocations", listAllocations},
	{get, "/v1/allocation/{id}", readAllocation},
	{put, "/v1/allocation/{id}/stop", stopAllocation},

	{get, "/v1/deployments", listDeployments},
	{get, "/v1/deployment/{id}", readDeployment},
	{get, "/v1/deployment/allocations/{id}", listDeploymentAllocations},
	{put, "/v1/deployment/promote/{id}", promoteDeployment},
	{put, "/v1/deployment/pause/{id}", pauseDeployment},
	{put, "/v1/deployment/fail/{id}", failDeployment},
	{put, "/v1/deployment/allocation-health/{id}", setAllocationHealth},

	{get, "/v1/nodes", listNodes},
	{get, "/v1/node/{id}", readNode},
	{get, "/v1/node/{id}/allocations", listNodeAllocations},
	{put, "/v1/node/{id}/eligibility", setNodeEligibility},
	{put, "/v1/node/{id}/drain", drainNode},
	{put, "/v1/node/{id}/purge", purgeNode},

	{put, "/v1/node/{id}/register", registerNode},
	{put, "/v1/node/{id}/heartbeat", heartbeat},
	{put, "/v1/node/{id}/allocations", reportAllocations},

	{get, "/v1/node/pools", listNodePools},
	{put, "/v1/node/pools", putNodePool},
	{get, "/v1/node/pool/{id}", readNodePool},
	{put, "/v1/node/pool/{id}", putNodePool},
	{del, "/v1/node/pool/{id}", deleteNodePool},
	{get, "/v1/node/pool/{id}/nodes", listNodePoolNodes},
	{get, "/v1/node/pool/{id}/jobs", listNodePoolJobs},

	{get, "/v1/namespaces", listNamespaces},
	{put, "/v1/namespace", putNamespace},
	{get, "/v1/namespace/{id}", readNamespace},
	{get, "/v1/namespace/{id}/usage", readNamespaceUsage},
	{put, "/v1/namespace/{id}", putNamespace},
	{del, "/v1/namespace/{id}", deleteNamespace},

	{get, "/v1/operator/scheduler/configuration", readSchedulerConfig},
	{put, "/v1/operator/scheduler/configuration", setSchedulerConfig},

	{put, "/v1/system/gc", collectGarbage},
	{put, "/v1/system/reconcile/summaries", reconcileSummaries},

	{put, "/v1/search", search},
	{get, "/v1/event/stream", streamEvents},

	{get, "/v1/agent/self", readSelf},
	{get, "/v1/regions", listRegions},
}
