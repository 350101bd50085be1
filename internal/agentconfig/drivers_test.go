package agentconfig

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

func TestDriversAndHousekeepingAreConfigured(t *testing.T) {
	config, warnings, err := loadDev(t, `
client {
  host_volumes_dir    = "/srv/volumes"
  disable_remote_exec = true
  gc_max_allocs       = 5
  gc_interval         = "10s"
  reconcile_interval  = "1m"
  chroot_env { "/opt/app" = "/app" }
  artifact {
    http_max_size            = "2GB"
    decompression_size_limit = "1GiB"
  }
}
plugin "exec" {
  config { allow_caps = ["net_bind_service"] }
}
plugin "docker" {
  config {
    endpoint         = "unix:///run/engine.sock"
    allow_privileged = true
    volumes { enabled = true }
    gc { image = false }
  }
}
plugin "nomad-driver-podman" {
  config { socket_path = "unix:///run/podman.sock" }
}`)
	must.NoError(t, err)
	must.SliceEmpty(t, warnings)
	n := config.Node
	must.Eq(t, "/srv/volumes", n.VolumesDir)
	must.True(t, n.DisableExec)
	must.Eq(t, agent.Tidying{Keep: 5, Interval: 10 * time.Second}, n.Tidying)
	must.Eq(t, time.Minute, n.ReconcileEvery)
	must.Eq(t, agent.ArtifactLimits{MaxBytes: 2e9, MaxUnpackedBytes: 1 << 30}, n.Artifacts)
	must.Eq(t, &agent.ExecConfig{ChrootEnv: map[string]string{"/opt/app": "/app"}, AllowCaps: []string{"net_bind_service"}}, n.Exec)
	must.Eq(t, &agent.DockerConfig{Endpoint: "unix:///run/engine.sock", AllowPrivileged: true, AllowHostPaths: true, KeepImages: true}, n.Docker)
	must.Eq(t, &agent.DockerConfig{Endpoint: "unix:///run/podman.sock"}, n.Podman)
}

func TestAListBarsDrivers(t *testing.T) {
	config, _, err := loadDev(t, `client { options { "driver.allowlist" = "docker, raw_exec" } }`)
	must.NoError(t, err)
	must.Eq(t, []bool{true, false, true, false},
		[]bool{config.Node.EnableRawExec, config.Node.Exec != nil, config.Node.Docker != nil, config.Node.Podman != nil})
}

func TestFaultyDriverSettingsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`plugin "docker" { config { alow_privileged = true } }`:    "allow_privileged",
		`plugin "exec" { config { default_pid_mode = "shared" } }`: `must be "private" or "host"`,
		`plugin "exec" { config { denied_host_uids = "0" } }`:      "denied_host_uids",
		`client { artifact { http_max_size = "lots" } }`:           "must be a size",
		`client { chroot_env { "bin" = "/bin" } }`:                 "absolute",
	} {
		_, _, err := loadDev(t, text)
		must.ErrorContains(t, err, want)
	}
}

func TestHostNetworksAreFoundOnTheMachine(t *testing.T) {
	config, warnings, err := loadDev(t, `
client {
  host_network "own" {
    cidr           = "127.0.0.0/8"
    reserved_ports = "53"
  }
  host_network "absent" { interface = "no-such-device" }
  reserved { reserved_ports = "22" }
}`)
	must.NoError(t, err)
	must.Eq(t, map[string]string{"own": "127.0.0.1"}, config.Node.HostNetworks)
	must.Eq(t, []structs.PortRange{{Min: 22, Max: 22}, {Min: 53, Max: 53}}, config.Node.ReservedPorts)
	must.Len(t, 1, warnings)
	must.StrContains(t, warnings[0], `no network interface "no-such-device"`)
}
