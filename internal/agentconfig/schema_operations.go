package agentconfig

import (
	"math"
	"time"
)

func (l *loader) limitsBlock() rule {
	web, rpc := &l.config.API, &l.config.Server.Limits
	return l.block(keys{
		"http_max_conns":            set(&web.MaxConns, parsePositive),
		"http_max_conns_per_client": set(&web.MaxConnsPerClient, parseCountOrNone),
		"http_max_request_bytes":    set(&web.MaxRequestBytes, parseSize),
		"https_handshake_timeout":   l.handshakeTimeout(&web.HeaderTimeout),

		"rpc_max_conns":            set(&rpc.MaxConns, parsePositive),
		"rpc_max_conns_per_client": set(&rpc.MaxConnsPerClient, parseCountOrNone),
		"rpc_max_handshakes":       set(&rpc.MaxHandshakes, parsePositive),
		"rpc_handshake_timeout":    l.handshakeTimeout(&rpc.HandshakeTimeout),
		"rpc_max_calls":            set(&rpc.MaxCalls, parsePositive),
		"rpc_max_calls_per_conn":   set(&rpc.MaxCallsPerConn, parsePositive),
		"rpc_max_request_bytes":    set(&rpc.MaxRequestBytes, parseSize),

		"max_waiting_writes": set(&rpc.MaxWaitingWrites, parsePositive),
		"max_pending_evals":  set(&rpc.MaxPendingEvals, parsePositive),
	}, "")
}

// parseCountOrNone reads Nomad's 0, for no limit, as the -1 that says so to a server.
func parseCountOrNone(text string) (int, error) {
	count, err := parseCount(text)
	if count == 0 {
		count = -1
	}
	return count, err
}

func parseSize(text string) (int, error) {
	size, err := parseBytes(text)
	return int(min(size, math.MaxInt)), err
}

func (l *loader) handshakeTimeout(field *time.Duration) rule {
	return func(e *entry) error {
		err := set(field, parseDuration)(e)
		if err == nil && *field == 0 {
			l.warnf(e, "a handshake always has a time limit; 0 means the default")
		}
		return err
	}
}

func (l *loader) telemetryBlock() rule {
	return l.block(keys{
		"prometheus_metrics": scalar(parseBool, func(on bool) error { l.config.API.NoMetrics = !on; return nil }),
		"disable_hostname":   boolean(new(bool)), // no metric has one
	}, `allowed_metadata_keys_in_metrics circonus_api_app circonus_api_token circonus_api_url
		circonus_broker_id circonus_broker_select_tag circonus_check_display_name circonus_check_force_metric_activation
		circonus_check_id circonus_check_instance_id circonus_check_search_tag circonus_check_tags circonus_submission_interval
		circonus_submission_url collection_interval datadog_address datadog_tags disable_allocation_hook_metrics
		disable_dispatched_job_summary_metrics disable_quota_utilization_metrics disable_rpc_rate_metrics_labels filter_default
		in_memory_collection_interval in_memory_retention_period include_alloc_metadata_in_metrics prefix_filter
		publish_allocation_metrics publish_node_metrics statsd_address statsite_address use_node_name
		backwards_compatible_metrics disable_tagged_metrics`)
}

func (l *loader) uiBlock() rule {
	return l.block(keys{
		"enabled": scalar(parseBool, func(on bool) error { l.config.API.NoUI = !on; return nil }),
	}, "consul content_security_policy label show_cli_hints vault")
}
