package agentconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent"
)

var builtinDrivers = []string{"docker", "exec", "podman", "raw_exec"}

func (l *loader) plugin(e *entry) error {
	var config rule
	switch n := &l.config.Node; strings.TrimPrefix(e.key, "nomad-driver-") {
	case "raw_exec":
		config = l.rawExecBlock()
	case "exec":
		config = l.execBlock(n.Exec)
	case "docker":
		config = l.dockerBlock(n.Docker)
	case "podman":
		config = l.podmanBlock(n.Podman)
	default:
		l.warnf(e, "ignored, as drover loads no plugins, and has only the drivers %s", strings.Join(builtinDrivers, ", "))
		return nil
	}
	return l.block(keys{"config": config}, "args")(e)
}

func (l *loader) rawExecBlock() rule {
	return l.block(keys{
		"enabled":          boolean(&l.config.Node.EnableRawExec),
		"denied_host_uids": refuseAny(noDenial),
		"denied_host_gids": refuseAny(noDenial),
		"denied_envvars":   refuseAny(noDenial),
	}, "no_cgroups")
}

func (l *loader) execBlock(c *agent.ExecConfig) rule {
	return l.block(keys{
		"allow_caps":       list(&c.AllowCaps),
		"default_pid_mode": set(&c.DefaultPIDMode, parseIsolation),
		"default_ipc_mode": set(&c.DefaultIPCMode, parseIsolation),
		"denied_host_uids": refuseAny(noDenial),
		"denied_host_gids": refuseAny(noDenial),
	}, "no_pivot_root")
}

func parseIsolation(text string) (string, error) {
	if text != "private" && text != "host" {
		return "", fmt.Errorf(`must be "private" or "host", not %q`, text)
	}
	return text, nil
}

func (l *loader) chrootEnv(e *entry) error {
	if _, err := parseAbsolutePath(e.key); err != nil {
		return e.faultf("%v", err)
	}
	return pair(&l.config.Node.Exec.ChrootEnv, parseText)(e)
}

func (l *loader) dockerBlock(c *agent.DockerConfig) rule {
	return l.block(keys{
		"endpoint":           text(&c.Endpoint),
		"allow_privileged":   boolean(&c.AllowPrivileged),
		"allow_caps":         list(&c.AllowCaps),
		"allow_runtimes":     list(&c.AllowRuntimes),
		"pids_limit":         scalar(parseCount, func(limit int) error { c.PidsLimit = int64(limit); return nil }),
		"volumes":            l.containerVolumes(c),
		"auth":               l.registryAuth(c),
		"tls":                l.block(keys{"cert": text(&c.TLSCert), "key": text(&c.TLSKey), "ca": text(&c.TLSCA)}, ""),
		"infra_image":        text(&c.InfraImage),
		"extra_labels":       list(&c.ExtraLabels),
		"image_pull_timeout": set(&c.PullTimeout, parsePeriod),
		"gc": l.block(keys{
			"image":       scalar(parseBool, func(remove bool) error { c.KeepImages = !remove; return nil }),
			"image_delay": set(&c.ImageDelay, parsePeriod),
		}, "container dangling_containers"),
	}, `container_exists_attempts disable_log_collection infra_image_pull_timeout logging nvidia_runtime oom_score_adj
		pull_activity_timeout windows_allow_insecure_container_admin`)
}

func (l *loader) containerVolumes(c *agent.DockerConfig) rule {
	return l.block(keys{"enabled": boolean(&c.AllowHostPaths), "selinuxlabel": text(&c.SELinuxLabel)}, "")
}

func (l *loader) registryAuth(c *agent.DockerConfig) rule {
	return l.block(keys{"config": text(&c.AuthFile), "helper": text(&c.AuthHelper)}, "")
}

func (l *loader) podmanBlock(c *agent.DockerConfig) rule {
	return l.block(keys{
		"socket_path":      text(&c.Endpoint),
		"allow_privileged": boolean(&c.AllowPrivileged),
		"allow_caps":       list(&c.AllowCaps),
		"volumes":          l.containerVolumes(c),
		"auth":             l.registryAuth(c),
		"extra_labels":     list(&c.ExtraLabels),
	}, "client_http_timeout disable_log_collection dns_servers gc logging networking recover_stopped socket")
}

type driverListKind int

const (
	allowList driverListKind = iota
	denyList
)

// driverList notes the drivers that a list bars, which no other setting undoes.
func (l *loader) driverList(kind driverListKind) rule {
	return scalar(parseText, func(text string) error {
		listed := strings.Fields(strings.ReplaceAll(text, ",", " "))
		for _, name := range builtinDrivers {
			if len(listed) > 0 && slices.Contains(listed, name) == (kind == denyList) {
				l.barred[name] = true
			}
		}
		return nil
	})
}

func (l *loader) chooseDrivers() {
	n := &l.config.Node
	n.EnableRawExec = n.EnableRawExec && !l.barred["raw_exec"]
	if l.barred["exec"] {
		n.Exec = nil
	}
	if l.barred["docker"] {
		n.Docker = nil
	}
	if l.barred["podman"] {
		n.Podman = nil
	}
}
