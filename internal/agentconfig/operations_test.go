package agentconfig

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
)

func TestLimitsAndTelemetryAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.hcl")
	must.NoError(t, os.WriteFile(path, []byte(`
		enable_debug = true
		limits {
		  http_max_conns_per_client = 0
		  http_max_request_bytes    = "64MiB"
		  https_handshake_timeout   = "0"
		  rpc_max_conns_per_client  = 100
		  rpc_handshake_timeout     = "5s"
		  max_pending_evals         = 7
		}
		ui { enabled = false }
		telemetry {
		  prometheus_metrics = false
		  statsd_address     = "localhost:8125"
		}`), 0o600))
	config, warnings, err := Load(Sources{Dev: true, Paths: []string{path}})
	must.NoError(t, err)
	must.Eq(t, server.Limits{MaxConnsPerClient: 100, HandshakeTimeout: 5 * time.Second, MaxPendingEvals: 7}, config.Server.Limits)
	must.Eq(t, -1, config.API.MaxConnsPerClient)
	must.Eq(t, 64<<20, config.API.MaxRequestBytes)
	must.True(t, config.API.NoMetrics && config.API.NoUI && config.API.Profiles)
	must.Len(t, 2, warnings)
	must.StrContains(t, warnings[0], "0 means the default")
	must.StrContains(t, warnings[1], "statsd_address")
}
