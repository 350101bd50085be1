package docker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover-sched/drover/agent/driver"
)

// spec is a task on its way to becoming a container.
type spec struct {
	driver *Driver
	engine *engine
	task   driver.Task
	config *taskConfig

	container container.Config
	host      container.HostConfig
	network   *network.NetworkingConfig
	env       map[string]string
	inside    []string // the sources of mounts that lie in the allocation's folder
}

// newSpec settles all that can neither fail nor touch the machine.
func (d *Driver) newSpec(e *engine, task driver.Task, c *taskConfig) *spec {
	s := &spec{driver: d, engine: e, task: task, config: c, env: map[string]string{}}
	maps.Copy(s.env, task.Env)
	s.container = container.Config{
		Image:      string(c.Image),
		Entrypoint: c.Entrypoint,
		Cmd:        c.Args,
		WorkingDir: c.WorkDir,
		User:       cmp.Or(task.User, c.user),
		OpenStdin:  c.Interactive,
		Tty:        c.TTY,
		Labels:     d.taskLabels(task, c.Labels),
	}
	if c.Command != "" {
		s.container.Cmd = append([]string{c.Command}, c.Args...)
	}
	if c.Healthchecks.Disable {
		s.container.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	}
	s.host = container.HostConfig{
		Init:           c.Init,
		LogConfig:      s.logConfig(),
		Privileged:     c.Privileged,
		GroupAdd:       c.GroupAdd,
		PidMode:        container.PidMode(c.PidMode),
		IpcMode:        container.IpcMode(c.IpcMode),
		UTSMode:        container.UTSMode(c.UTSMode),
		UsernsMode:     container.UsernsMode(c.UsernsMode),
		CgroupnsMode:   container.CgroupnsMode(c.CgroupMode),
		Runtime:        c.Runtime,
		Sysctls:        c.Sysctl,
		ReadonlyRootfs: c.ReadOnlyRoot,
		StorageOpt:     c.StorageOpt,
		ShmSize:        int64(c.ShmSize),
		VolumeDriver:   c.VolumeDriver,
		OomScoreAdj:    c.OOMScoreAdj,
	}
	s.host.CapAdd, s.host.CapDrop = d.capabilities(c)
	for _, dev := range c.Devices {
		s.host.Devices = append(s.host.Devices, container.DeviceMapping{
			PathOnHost: dev.HostPath, PathInContainer: cmp.Or(dev.ContainerPath, dev.HostPath), CgroupPermissions: cmp.Or(dev.Permissions, "rwm"),
		})
	}
	return s
}

func (s *spec) environment() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		env = append(env, name+"="+s.env[name])
	}
	return env
}

// logConfig bounds the engine's own log, which holds the output until it is copied.
func (s *spec) logConfig() container.LogConfig {
	given, logs := s.config.Logging, s.task.Logs
	log := container.LogConfig{Type: cmp.Or(given.Type, given.Driver), Config: map[string]string{}}
	switch {
	case log.Type != "":
	case len(given.Config) > 0:
		log.Type = "json-file"
	case logs.Files == 0:
		log.Type = "none"
	case slices.Contains(s.engine.info.Plugins.Log, "local") && !s.config.TTY:
		// json-file spoils bytes that are not UTF-8, but only it keeps the
		// newlines by which the entries of a terminal are told apart.
		log.Type, log.Config["compress"] = "local", "false"
	default:
		log.Type = "json-file"
	}
	if log.Type == "local" || log.Type == "json-file" {
		log.Config["max-file"] = "2"
		log.Config["max-size"] = strconv.FormatInt(min(max(int64(logs.Files)*logs.FileBytes, 10e6), 50e6), 10)
	}
	maps.Copy(log.Config, given.Config)
	return log
}

// addSecurityOptions reads a seccomp profile, as the engine wants its text.
func (s *spec) addSecurityOptions() error {
	for _, option := range s.config.SecurityOpt {
		file, isProfile := strings.CutPrefix(strings.Replace(option, "seccomp:", "seccomp=", 1), "seccomp=")
		if isProfile && file != "unconfined" && file != "builtin" && !strings.HasPrefix(file, "{") {
			if !filepath.IsAbs(file) {
				file = filepath.Join(s.task.Dirs.Task, file)
			}
			text, err := readText(file)
			if err != nil {
				return fmt.Errorf("security_opt: %w", err)
			}
			var profile bytes.Buffer
			if json.Compact(&profile, text) != nil {
				return fmt.Errorf("security_opt: the seccomp profile %s is not JSON", file)
			}
			option = "seccomp=" + profile.String()
		}
		s.host.SecurityOpt = append(s.host.SecurityOpt, option)
	}
	return nil
}

// readText returns a small file as UTF-8, however it was saved.
func readText(file string) ([]byte, error) {
	const limit = 4 << 20
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, fmt.Errorf("%s is not a file of at most 4 MiB", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
