package docker

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/driverconfig"
)

func nowhere(t *testing.T) string { return "unix://" + filepath.Join(t.TempDir(), "s") }

func TestCheckAcceptsWhatAwaitsInterpolation(t *testing.T) {
	must.SliceEmpty(t, New(Config{Endpoint: nowhere(t)}, "node").Check(configOf(t, `
		image       = "${meta.registry}/web"
		force_pull  = "${meta.pull}"
		dns_servers = ["${attr.unique.network.ip-address}", "192.0.2.1"]
		volumes     = ["${meta.volume}"]
		cap_add     = ["${meta.cap}", "CAP_net_admin"]
		port_map    = { http = "${NOMAD_PORT_http}", db = "5432" }
		ulimit { nofile = "${meta.files}" }
		mounts = [{ type = "${meta.type}", target = "/a", bind_options = { propagation = "rshared" } }]`)))
}

func TestCheckNamesTheFault(t *testing.T) {
	for config, want := range map[string]string{
		`network_mod = "host"`:                       `network_mod: unknown key (did you mean "network_mode"?)`,
		`auth { pasword = "x" }`:                     `auth > pasword: unknown key (did you mean "password"?)`,
		`env = { A = 1 }`:                            `the task's own env block`,
		`volumes = ["/data"]`:                        `"/data" is not like`,
		`mount { type = "bind" }`:                    `mount > target: is required`,
		`mounts = [{ type = "bnd", target = "/a" }]`: `(did you mean "bind"?)`,
		`mounts = [{ source = "/a", target = "a" }]`: `set type = "bind"`,
		`cap_add = ["net_admn"]`:                     `(did you mean "NET_ADMIN"?)`,
		`ulimit { nofiles = 1 }`:                     `(did you mean "nofile"?)`,
		`ulimit { nofile = "-1:5" }`:                 `soft limit above`,
		`port_map { http = 70000 }`:                  `port_map > http: "70000" is not a port`,
		`dns_servers = ["dns.example"]`:              `is not an IP address`,
		`extra_hosts = ["db"]`:                       `is not like`,
		`image_pull_timeout = 5`:                     `is not a duration`,
		`labels = { "drover.task" = "x" }`:           `is reserved`,
		`isolation = "hyperv"`:                       `is not supported`,
		`oom_score_adj = -1`:                         `from 0 to 1000`,
		`args = "-v"`:                                `args: must be a list`,
		`working_dir = "/"`:                          `unknown key`,
	} {
		problems := New(Config{Endpoint: nowhere(t)}, "node").Check(configOf(t, "image = \"web\"\n"+config))
		must.ErrorContains(t, faults(problems).err(), want)
	}
}

func TestImageNames(t *testing.T) {
	for given, want := range map[string]imageName{
		"web": "web:latest", "docker://web:1": "web:1", "https://localhost:5000/web": "localhost:5000/web:latest",
		"Web": "", "docker://": "", "oci-archive:web.tar": "", "me:hunter2@localhost/web": "",
	} {
		var got imageName
		if err := got.UnmarshalText([]byte(given)); want == "" {
			must.StrNotContains(t, err.Error(), "hunter2")
		}
		must.Eq(t, want, got)
	}
}

func TestPodmanSpellings(t *testing.T) {
	d := NewPodman(Config{Endpoint: nowhere(t)}, "node")
	c, problems := d.read(configOf(t, `
		image        = "docker://web:1"
		entrypoint   = "/init"
		working_dir  = "/srv"
		devices      = ["/dev/a", "/dev/b:r", "/dev/c:/dev/d:rw"]
		selinux_opts = ["disable"]
		shm_size     = "1m"
		auth { username = "me" }
		logging = { driver = "journald", options = [{ tag = "web" }] }`), driverconfig.Fill)
	must.SliceEmpty(t, problems)
	must.Eq(t, []string{"/init"}, c.Entrypoint)
	must.Eq(t, "/srv", c.WorkDir)
	must.Eq(t, []device{{"/dev/a", "", ""}, {"/dev/b", "", "r"}, {"/dev/c", "/dev/d", "rw"}}, c.Devices)
	must.Eq(t, []string{"label=disable"}, c.SecurityOpt)
	must.Eq(t, 1<<20, c.ShmSize)
	must.Eq(t, "me", c.Auth.Username)
	must.Eq(t, logging{Driver: "journald", Config: map[string]string{"tag": "web"}}, c.Logging)

	for _, refused := range []string{`socket = "app"`, `memory_swap = "1g"`, `auth { tls_verify = false }`} {
		must.ErrorContains(t, faults(d.Check(configOf(t, "image = \"web\"\n"+refused))).err(), "is not supported: ")
	}
}

func TestConsent(t *testing.T) {
	privileged, paths := Config{AllowPrivileged: true}, Config{AllowHostPaths: true}
	for _, c := range []struct {
		config, setting string
		consent         Config
	}{
		{`privileged = true`, "allow_privileged = true", privileged},
		{`pid_mode = "host"`, "allow_privileged = true", privileged},
		{`ipc_mode = "container:db"`, hostPathsSetting, paths},
		{`uts_mode = "host"`, hostPathsSetting, paths},
		{`userns_mode = "host"`, hostPathsSetting, paths},
		{`cgroupns = "host"`, hostPathsSetting, paths},
		{`security_opt = ["seccomp=unconfined"]`, hostPathsSetting, paths},
		{`devices = [{ host_path = "/dev/null" }]`, hostPathsSetting, paths},
		{`mounts = [{ target = "/a", volume_options = { driver_config = { options = { o = "bind", type = "nfs", device = "/srv" } } } }]`, hostPathsSetting, paths},
		{`cap_add = ["net_raw"]`, `"net_raw" in allow_caps`, Config{AllowCaps: []string{"CAP_NET_RAW"}}},
		{`cap_add = ["all"]`, `"all" in allow_caps`, Config{AllowCaps: []string{"all"}}},
		{`runtime = "runsc"`, `"runsc" in allow_runtimes`, Config{AllowRuntimes: []string{"runsc"}}},
	} {
		task := driver.Task{Config: configOf(t, "image = \"web\"\n"+c.config)}
		_, err := New(Config{Endpoint: nowhere(t)}, "node").Start(t.Context(), task)
		must.ErrorContains(t, err, c.setting)
		must.False(t, driver.IsTransient(err))

		c.consent.Endpoint = nowhere(t)
		_, err = New(c.consent, "node").Start(t.Context(), task)
		must.ErrorContains(t, err, "cannot reach the container engine")
		must.True(t, driver.IsTransient(err))
	}
}

func TestStatusWithoutAnEngine(t *testing.T) {
	t.Parallel()
	endpoint := nowhere(t)
	d := New(Config{Endpoint: endpoint}, "node")
	defer d.Close()
	status := d.Status(t.Context())
	must.False(t, status.Detected)
	must.StrContains(t, status.Description, endpoint)

	silent, err := net.Listen("unix", endpoint[len("unix://"):])
	must.NoError(t, err)
	defer silent.Close()
	status = d.Status(t.Context())
	must.False(t, status.Healthy)
	must.StrContains(t, status.Description, "does not answer")
}
