package agentconfig

import "github.com/drover-sched/drover/structs"

func (l *loader) serverBlock() rule {
	s := &l.config.Server
	return l.block(keys{
		"enabled":                   boolean(&l.config.ServerEnabled),
		"min_heartbeat_ttl":         set(&s.MinHeartbeatTTL, parseDuration),
		"heartbeat_grace":           set(&s.HeartbeatGrace, parseDuration),
		"max_heartbeats_per_second": set(&s.MaxHeartbeatsPerSecond, parseRate),
		"job_tracked_versions":      count(&s.JobVersions),
		"raft_snapshot_bytes":       count(&s.SnapshotBytes),
		"job_gc_threshold":          set(&s.GC.JobAge, parsePeriod),
		"eval_gc_threshold":         set(&s.GC.EvalAge, parsePeriod),
		"deployment_gc_threshold":   set(&s.GC.DeploymentAge, parsePeriod),
		"node_gc_threshold":         set(&s.GC.NodeAge, parsePeriod),
		"job_gc_interval":           set(&s.GC.Interval, parsePeriod),
		"default_scheduler_config":  l.schedulerConfig,

		"bootstrap_expect":  count(&s.Cluster.BootstrapExpect),
		"join_token":        text(&s.Cluster.JoinToken),
		"raft_multiplier":   scalar(parsePositive, l.scaleRaft),
		"non_voting_server": refuseTrue("every drover server votes, once it has caught up; remove this"),
		"retry_join":        l.join,
		"start_join":        l.join,
		"server_join":       l.block(keys{"retry_join": l.join, "start_join": l.join}, "retry_interval retry_max"),
		"data_dir":          refuseAny("drover keeps the server's state under the top-level data_dir; set that instead"),
	}, `acl_token_gc_threshold authoritative_region batch_eval_gc_threshold client_introduction csi_plugin_gc_threshold
		csi_volume_claim_gc_interval csi_volume_claim_gc_threshold deploy_query_rate_limit
		enable_event_broker enabled_schedulers encrypt event_buffer_size failover_heartbeat_ttl
		job_default_priority job_max_count job_max_priority job_max_source_size
		license_path num_schedulers oidc_issuer plan_rejection_tracker raft_boltdb
		raft_protocol raft_snapshot_interval raft_snapshot_threshold raft_trailing_logs redundancy_zone
		rejoin_after_leave retry_interval retry_max root_key_gc_interval root_key_gc_threshold
		root_key_rotation_threshold search start_timeout upgrade_version`)
}

func (l *loader) schedulerConfig(e *entry) error {
	if l.config.Server.SchedulerConfig == nil {
		l.config.Server.SchedulerConfig = new(structs.DefaultSchedulerConfig())
	}
	s := l.config.Server.SchedulerConfig
	return l.block(keys{
		"scheduler_algorithm":             set(&s.Algorithm, parseAlgorithm),
		"memory_oversubscription_enabled": boolean(&s.MemoryOversubscription),
		"reject_job_registration":         boolean(&s.RejectJobs),
		"pause_eval_broker":               boolean(&s.PauseEvals),
		"reserve_after":                   set(&s.ReserveAfter, parseReserveAfter),
		"preemption_config": l.block(keys{
			"system_scheduler_enabled":   boolean(&s.Preemption.System),
			"sysbatch_scheduler_enabled": boolean(&s.Preemption.Sysbatch),
			"service_scheduler_enabled":  boolean(&s.Preemption.Service),
			"batch_scheduler_enabled":    boolean(&s.Preemption.Batch),
		}, ""),
	}, "")(e)
}
