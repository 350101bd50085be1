package agentconfig

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestAClusterIsConfigured(t *testing.T) {
	write(t, map[string]string{"a": `
data_dir = "/data"
server {
  enabled          = true
  bootstrap_expect = 3
  join_token       = "secret"
  raft_multiplier  = 5
  server_join { retry_join = ["10.0.0.1", "two.example:1"] }
}
autopilot {
  cleanup_dead_servers      = false
  server_stabilization_time = "1s"
}`})
	config, warnings, err := Load(Sources{Paths: []string{"a"}, Flags: []Flag{{"join", []string{"server", "start_join"}, "::3"}}})
	must.NoError(t, err)
	must.SliceEmpty(t, warnings)
	must.Eq(t, server.ClusterConfig{
		BootstrapExpect: 3, JoinToken: "secret", ElectionTimeout: 2 * time.Second, Join: []string{"10.0.0.1:4647", "two.example:1", "[::3]:4647"},
		Autopilot: structs.AutopilotConfig{KeepDeadServers: true, StabilizationTime: time.Second},
	}, config.Server.Cluster)
}

func TestARiskyClusterIsWarnedOf(t *testing.T) {
	for settings, want := range map[string]string{
		`bootstrap_expect = 4`:                    "even number",
		`bootstrap_expect = 1 retry_join = ["a"]`: "a cluster of its own",
	} {
		_, warnings, err := loadDev(t, `data_dir = "/data" server { `+settings+` }`)
		must.NoError(t, err)
		must.Len(t, 1, warnings)
		must.StrContains(t, warnings[0], want)
	}
}
