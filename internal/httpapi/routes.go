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

// nodeRoutes are answered by a node. An agent without a server serves them for its own.
var nodeRoutes = []route{
	{get, "/v1/client/fs/logs/{id}", streamLogs},
	{get, "/v1/client/fs/ls/{id}", listFiles},
	{get, "/v1/client/fs/stat/{id}", statFile},
	{get, "/v1/client/fs/cat/{id}", readFile},
	{get, "/v1/client/fs/readat/{id}", readFile},
	{get, "/v1/client/fs/stream/{id}", streamFile},

	{get, "/v1/client/allocation/{id}/exec", execCommand},
	{put, "/v1/client/allocation/{id}/signal", signalAllocation},
	{put, "/v1/client/allocation/{id}/restart", restartAllocation},
	{get, "/v1/client/allocation/{id}/checks", readChecks},
	{get, "/v1/client/allocation/{id}/stats", readAllocationUsage},

	{get, "/v1/client/stats", readHostUsage},
	{get, "/v1/client/metadata", readNodeMeta},
	{put, "/v1/client/metadata", setNodeMeta},
	{put, "/v1/node/{id}/reconcile", reconcileNode},
}

var variableRoutes = []route{
	{get, "/v1/vars", listVariables},
	{get, "/v1/var/{id...}", readVariable},
	{put, "/v1/var/{id...}", putVariable},
	{del, "/v1/var/{id...}", deleteVariable},
}

var serviceRoutes = []route{
	{get, "/v1/services", listServices},
	{get, "/v1/service/{id...}", listServiceInstances},
	{del, "/v1/service/{id...}", refuseDeregistration},
	{get, "/v1/job/{id...}/services", listJobServices},
	{get, "/v1/allocation/{id}/services", listAllocationServices},
}

var volumeRoutes = []route{
	{get, "/v1/volumes", listVolumes},
	{put, "/v1/volume/host/create", createVolume},
	{put, "/v1/volume/host/register", registerVolume},
	{get, "/v1/volume/host/{id}", readVolume},
	{del, "/v1/volume/host/{id}", deleteVolume},

	{put, "/v1/volume/host/{id}/snapshot", snapshotVolume},
	{get, "/v1/volumes/host/snapshots", listVolumeSnapshots},
	{get, "/v1/volumes/host/snapshot/{id}", readVolumeSnapshot},
	{del, "/v1/volumes/host/snapshot/{id}", deleteVolumeSnapshot},
	{put, "/v1/volumes/host/snapshot/{id}/restore", restoreVolume},

	{get, "/v1/volumes/claims", listVolumeClaims},
	{del, "/v1/volumes/claim/{id}", releaseVolumeClaim},

	{get, "/v1/node/{id}/volumes", listAssignedVolumes},
	{put, "/v1/node/{id}/volumes", reportVolume},

	{put, "/v1/volume/csi/{id...}", refuseCSI},
	{del, "/v1/volume/csi/{id...}", refuseCSI},
}

var memberRoutes = []route{
	{get, "/v1/status/leader", readLeader},
	{get, "/v1/status/peers", listPeers},
	{get, "/v1/agent/members", listMembers},
	{put, "/v1/agent/join", joinServers},
	{put, "/v1/agent/leave", leaveCluster},
	{put, "/v1/agent/force-leave", removeServer},
	{get, "/v1/operator/raft/configuration", readRaftConfig},
	{del, "/v1/operator/raft/peer", removeServer},
	{put, "/v1/operator/raft/transfer-leadership", transferLeadership},
	{get, "/v1/operator/autopilot/health", readAutopilotHealth},
}

var snapshotRoutes = []route{
	{get, "/v1/operator/snapshot", saveSnapshot},
	{put, "/v1/operator/snapshot", restoreSnapshot},
	{get, "/v1/operator/snapshot/keyring", saveKeyring},
}

// monitoringRoutes are about the process, so an agent without a server has them too.
var monitoringRoutes = []route{
	{get, healthPattern, reportHealth},
	{get, livePattern, readLiveness},
	{get, metricsPattern, readMetrics},
	{get, "/v1/agent/pprof/{id}", readProfile},
}

var aclRoutes = needingACL([]route{
	{put, "/v1/acl/bootstrap", bootstrapACL},

	{get, "/v1/acl/policies", listPolicies},
	{get, "/v1/acl/policy/self", listOwnPolicies},
	{get, "/v1/acl/policy/{id}", readPolicy},
	{put, "/v1/acl/policy/{id}", putPolicy},
	{del, "/v1/acl/policy/{id}", deletePolicy},

	{get, "/v1/acl/tokens", listTokens},
	{put, "/v1/acl/token", putToken},
	{get, "/v1/acl/token/self", readOwnToken},
	{get, "/v1/acl/token/{id}", readToken},
	{put, "/v1/acl/token/{id}", putToken},
	{del, "/v1/acl/token/{id}", deleteToken},

	{get, "/v1/acl/roles", listRoles},
	{put, "/v1/acl/role", putRole},
	{get, "/v1/acl/role/name/{id}", readRole},
	{get, "/v1/acl/role/{id}", readRole},
	{put, "/v1/acl/role/{id}", putRole},
	{del, "/v1/acl/role/{id}", deleteRole},
})

var maintenanceRoutes = []route{
	{get, "/v1/maintenance", listWindows},
	{get, "/v1/maintenance/{id}", readWindow},
	{put, "/v1/maintenance/{id}", putWindow},
	{del, "/v1/maintenance/{id}", endWindow},
	{put, "/v1/maintenance/{id}/plan", planWindow},
	{put, "/v1/maintenance/{id}/respond", answerOffer},
}

var queueRoutes = []route{
	{get, "/v1/queue", readQueue},
	{put, "/v1/operator/rebalance", rebalance},
}

var explainRoutes = []route{
	{get, "/v1/job/{id...}/explain", explainStoredJob},
	{put, "/v1/job/{id...}/explain", explainGivenJob},
	{get, "/v1/allocation/{id}/explain", explainAllocation},
}

// needsServer is false for the routes that an agent without a server answers too.
func (r route) needsServer() bool {
	same := func(other route) bool { return other.pattern == r.pattern }
	return !slices.ContainsFunc(nodeRoutes, same) && !slices.ContainsFunc(monitoringRoutes, same)
}
