package agentconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const fullHCL = `# Both roles.
name       = "n1"
region     = "eu"
datacenter = "east"
data_dir   = "/data"
log_level  = "WARN"
ports { http = 1 }
ports { rpc = "2" }
addresses { rpc = "[::1]" }
advertise { http = "{{ \"192.0.2.1\" }}" }

server {
  enabled           = true
  bootstrap_expect  = 1
  min_heartbeat_ttl = "2s"
  default_scheduler_config {
    scheduler_algorithm = "spread"
    reserve_after       = "90s"
    preemption_config { batch_scheduler_enabled = true }
  }
}

client {
  enabled   = true
  servers   = ["server.example"]
  node_pool = "gpu"
  meta {
    "rack.row" = 7
    home       = "${HOME}"
  }
  reserved {
    memory         = 256
    reserved_ports = "22, 8500-8600"
  }
  host_volume "certs" {
    path      = "/certs"
    read_only = true
  }
}

plugin "raw_exec" {
  config { enabled = true }
}
`

const fullJSON = `{
  "name": "n1", "region": "eu", "datacenter": "east", "data_dir": "/data", "log_level": "WARN", "bind_addr": null,
  "ports": [{"http": 1}, {"rpc": 2}],
  "addresses": {"rpc": "::1"},
  "advertise": {"http": "192.0.2.1"},
  "server": {"enabled": true, "bootstrap_expect": 1, "min_heartbeat_ttl": "2s", "retry_join": [],
    "default_scheduler_config": {"scheduler_algorithm": "spread", "reserve_after": "90s",
      "preemption_config": {"batch_scheduler_enabled": true}}},
  "client": {"enabled": true, "servers": ["server.example:4647"], "node_pool": "gpu",
    "meta": {"rack.row": "7", "home": "${HOME}"},
    "reserved": {"memory": 256, "reserved_ports": "22,8500-8600"},
    "host_volume": [{"certs": [{"path": "/certs", "read_only": true}]}],
    "options": {"driver.raw_exec.enable": "1"}}
}`

func write(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		must.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func loadDev(t *testing.T, text string) (*Config, []string, error) {
	write(t, map[string]string{"a": text})
	return Load(Sources{Dev: true, Paths: []string{"a"}})
}

func TestGarbageCollectionKeys(t *testing.T) {
	config, warnings, err := loadDev(t, `server {
  job_gc_threshold        = "1m"
  eval_gc_threshold       = "2m"
  deployment_gc_threshold = "3m"
  node_gc_threshold       = "4m"
  job_gc_interval         = "5s"
  batch_eval_gc_threshold = "6m"
}`)
	must.NoError(t, err)
	must.Eq(t, structs.GCConfig{
		JobAge: time.Minute, EvalAge: 2 * time.Minute, DeploymentAge: 3 * time.Minute, NodeAge: 4 * time.Minute, Interval: 5 * time.Second,
	}, config.Server.GC)
	must.Len(t, 1, warnings)
	must.StrContains(t, warnings[0], "batch_eval_gc_threshold")
}

func TestEveryFormReadsAlike(t *testing.T) {
	want := &Config{
		DataDir: "/data", LogLevel: hclog.Warn, BindAddr: "127.0.0.1",
		HTTP: Endpoint{Port: 1, Advertise: "192.0.2.1"}, RPC: Endpoint{Host: "::1", Port: 2},
		ServerEnabled: true, NodeEnabled: true, Servers: []string{"server.example:4647"},
		Server: server.Config{Cluster: server.ClusterConfig{BootstrapExpect: 1}, MinHeartbeatTTL: 2 * time.Second, SchedulerConfig: &structs.SchedulerConfig{
			Algorithm: structs.AlgorithmSpread, Preemption: structs.Preemption{System: true, Batch: true}, ReserveAfter: 90 * time.Second,
		}},
		Node: agent.Config{
			Name: "n1", Region: "eu", Datacenter: "east", Pool: "gpu", EnableRawExec: true,
			Meta:          map[string]string{"rack.row": "7", "home": "${HOME}"},
			Reserved:      structs.Size{MemoryMB: 256},
			ReservedPorts: []structs.PortRange{{Min: 22, Max: 22}, {Min: 8500, Max: 8600}},
			HostVolumes:   map[string]structs.HostVolume{"certs": {Path: "/certs", ReadOnly: true}},
			Exec:          &agent.ExecConfig{}, Docker: &agent.DockerConfig{}, Podman: &agent.DockerConfig{},
		},
	}
	for _, text := range []string{fullHCL, fullJSON} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must.NoError(t, err)
		for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
			write(t, map[string]string{"a": saved})
			got, warnings, err := Load(Sources{Paths: []string{"a"}})
			must.NoError(t, err)
			must.SliceEmpty(t, warnings)
			must.Eq(t, want, got)
		}
	}
}

func TestLaterSourcesOverrideEarlierOnes(t *testing.T) {
	write(t, map[string]string{
		"d/1.hcl":     `name = "1" region = "1" datacenter = "1" client { meta { a = "1" } }`,
		"d/2.json":    `{"name": "2", "region": "2", "client": {"meta": {"b": "2"}}}`,
		"d/3.hcl.bak": "not read", "d/.#4.hcl": "not read",
		"last": `server { enabled = false } client { servers = ["a"] }`,
	})
	c, _, err := Load(Sources{Dev: true, Paths: []string{"d", "last"}, Flags: []Flag{
		{"node", []string{"name"}, "flag"}, {"servers", []string{"client", "servers"}, "::1,b"},
	}})
	must.NoError(t, err)
	must.Eq(t, []string{"flag", "2", "1"}, []string{c.Node.Name, c.Node.Region, c.Node.Datacenter})
	must.Eq(t, map[string]string{"a": "1", "b": "2"}, c.Node.Meta)
	must.Eq(t, []string{"[::1]:4647", "b:4647"}, c.Servers)
	must.False(t, c.ServerEnabled)
}

func TestWhatHasNoUseIsWarnedOf(t *testing.T) {
	_, warnings, err := loadDev(t, "consul { anything = 1 }\nacl { enabled = false }\nserver { num_schedulers = 2 }\nplugin \"qemu\" {}")
	must.NoError(t, err)
	must.Eq(t, []string{
		"a:1: consul: ignored, as drover has no use for it",
		"a:3: server.num_schedulers: ignored, as drover has no use for it",
		"a:4: plugin.qemu: ignored, as drover loads no plugins, and has only the drivers docker, exec, podman, raw_exec",
	}, warnings)
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"\ndatadir = 1":                        `a:2: datadir: unknown key (did you mean "data_dir"?)`,
		"server {\n  enable = true\n}":         `a:2: server.enable: unknown key (did you mean "enabled"?)`,
		"{\n\"server\": {\n\"enable\": true}}": `a:3: server.enable: unknown key`,
		"a = 1\nb = 2":                         "a:1: a: unknown key\na:2: b: unknown key",
		"server {\n  enabled = yes\n}":         "a:2: ",
		"server {\n":                           "a:2: ",
		"region = \"eu\"\nname =":              "a:2: ",
		"{\n\"name\": \"x\",\n}":               "a:3: invalid character",
		"{\"name\": \"x\"":                     "a:1: unexpected end",
		strings.Repeat("a{", 50_000) + strings.Repeat("}", 50_000): "a:1: a: unknown key",

		`server = true`:                           "server: must be a block",
		`name = ["a"]`:                            "name: must be a single value",
		`name = "\400"`:                           "a:1: name: ",
		`ports { http = 99999999999999999999 }`:   "from 0 to 65535",
		`log_level = "loud"`:                      "must be trace",
		`bind_addr = "127.0.0.1:80"`:              "must have no port",
		`bind_addr = ""`:                          "must be one address",
		`server { job_gc_interval = "0s" }`:       "must be a duration above 0",
		`server { heartbeat_grace = 5 }`:          "must be a duration",
		`client { cpu_total_compute = -1 }`:       "0 or more",
		`client { servers = ["http://a:4646"] }`:  "must be a host and RPC port",
		`client { host_volume "v" {} }`:           "client.host_volume.v: needs a path",
		`client { network_interface = "absent" }`: "no network interface",
		strings.Repeat("\n", maxFileBytes+1):      "limit of 256 KiB",

		`client { reserved { reserved_ports = "9-1" } }`: `"9-1" is not a port or a range`,

		// Ignoring these would be unsafe.
		`server { raft_multiplier = 11 }`:                          "at most 10",
		`server { server_join { retry_join = ["provider=aws"] } }`: "must be a host and RPC port",
		`client { options { "user.denylist" = "root" } }`:          "cannot enforce",
		`plugin "raw_exec" { config { denied_host_uids = "0" } }`:  "cannot enforce",

		`bind_addr = "0.0.0.0"`:               "refusing to serve HTTP on 0.0.0.0:4646",
		`addresses { rpc = "::" }`:            "refusing to serve RPC on [::]:4647",
		`addresses { http = "host.example" }`: "insecure_listen",
	} {
		_, _, err := loadDev(t, text)
		must.ErrorContains(t, err, want, must.Sprintf("%.80s", text))
	}
}

func TestListenersThatAreAllowed(t *testing.T) {
	for _, text := range []string{
		`bind_addr = "localhost"`,
		`bind_addr = "0.0.0.0" insecure_listen = true`,
		`bind_addr = "0.0.0.0" addresses { http = "127.0.0.2" rpc = "::1" }`,
	} {
		_, _, err := loadDev(t, text)
		must.NoError(t, err)
	}
}

func TestAnAgentNeedsARoleAndWhatGoesWithIt(t *testing.T) {
	for text, want := range map[string]string{
		``:                          "nothing to do",
		`server { enabled = true }`: "give -data-dir",
		`data_dir = "d" client { enabled = true }`: "give -servers",
	} {
		write(t, map[string]string{"a": text})
		_, _, err := Load(Sources{Paths: []string{"a"}})
		must.ErrorContains(t, err, want)
	}
}

func TestDriverListsBarRawExec(t *testing.T) {
	for option, want := range map[string]bool{
		`"driver.allowlist" = "exec, raw_exec"`: true,
		`"driver.allowlist" = "docker"`:         false,
		`"driver.denylist" = "raw_exec"`:        false,
		`"driver.denylist" = "docker"`:          true,
	} {
		c, _, err := loadDev(t, `client { options = {`+option+`} } plugin "raw_exec" { config { enabled = true } }`)
		must.NoError(t, err)
		must.Eq(t, want, c.Node.EnableRawExec, must.Sprint(option))
	}
}
