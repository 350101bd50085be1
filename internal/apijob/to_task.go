package apijob

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// task converts a task, and adds the ports that it declares to its group.
func (c *converter) task(g *structs.Group, in *Task) *structs.Task {
	c.EnterLabelled("task", in.Name)
	defer c.Leave()
	c.warnIf(*in.KillTimeout == 0, "kill_timeout", `0 means the default of 5s; use "1ms" to kill the task at once`)
	return &structs.Task{
		Name:          in.Name,
		Driver:        in.Driver,
		Config:        c.config(in.Config),
		User:          in.User,
		Env:           table(in.Env),
		Meta:          table(in.Meta),
		Resources:     c.resources(g, in.Resources),
		Constraints:   c.constraints(in.Constraints),
		Affinities:    c.affinities(in.Affinities),
		Lifecycle:     c.lifecycle(in.Lifecycle),
		Leader:        in.Leader,
		Restart:       new(toRestart(in.RestartPolicy)),
		KillSignal:    in.KillSignal,
		KillTimeout:   *in.KillTimeout,
		ShutdownDelay: in.ShutdownDelay,
		Logs:          c.logs(in.LogConfig),
		Services:      convert.List(in.Services, toService),
		Templates:     numbered(c, "template", in.Templates, c.template),
		Artifacts:     convert.List(in.Artifacts, toArtifact),
		VolumeMounts:  convert.List(in.VolumeMounts, toVolumeMount),
		PayloadFile:   convert.OrZero(in.DispatchPayload).File,
		Identity:      toIdentity(convert.OrZero(in.Identity)),
	}
}

func toIdentity(in api.WorkloadIdentity) structs.Identity {
	identity := structs.Identity{Env: in.Env}
	if in.File {
		identity.File = cmp.Or(in.Filepath, structs.DefaultTokenFile)
	}
	return identity
}

func (c *converter) config(in map[string]any) json.RawMessage {
	if len(in) == 0 {
		return nil
	}
	config, err := json.Marshal(in)
	if err != nil {
		c.failf("config", "use only text, finite numbers, booleans, lists and objects: %v", err)
	}
	return config
}

func (c *converter) resources(g *structs.Group, in *Resources) structs.Resources {
	c.Enter("resources")
	defer c.Leave()
	if *in.Cores == 0 {
		nonZero(c, "cpu", *in.CPU)
	}
	if size := convert.OrZero(in.SecretsMB); size < 0 || size > max(*in.MemoryMB, 0) {
		c.failf("secrets", "%d is out of range; use 0 to the task's memory (%d)", size, *in.MemoryMB)
	}
	for i, network := range in.Networks {
		c.EnterNth("network", i)
		c.warnIf(true, "", "deprecated; its ports and settings now belong to the group, so move the block there")
		c.addNetwork(&g.Network, network)
		c.Leave()
	}
	return structs.Resources{
		CPU:         *in.CPU,
		Cores:       *in.Cores,
		MemoryMB:    nonZero(c, "memory", *in.MemoryMB),
		MemoryMaxMB: convert.OrZero(in.MemoryMaxMB),
		Devices:     convert.List(in.Devices, c.device),
		Custom:      table(in.Custom),
	}
}

func (c *converter) device(in *api.RequestedDevice) structs.DeviceRequest {
	c.EnterLabelled("device", in.Name)
	defer c.Leave()
	c.warnIf(*in.Count == 0, "count", "0 means the default of 1; remove the block to ask for none")
	return structs.DeviceRequest{
		Name:        in.Name,
		Count:       int(min(*in.Count, math.MaxInt)),
		Constraints: c.constraints(in.Constraints),
		Affinities:  c.affinities(in.Affinities),
	}
}

func (c *converter) lifecycle(in *api.TaskLifecycle) structs.Lifecycle {
	if in == nil {
		return structs.Lifecycle{}
	}
	c.Enter("lifecycle")
	defer c.Leave()
	c.refuseIf(in.Hook == "", "hook", `missing a hook; use "prestart", "poststart" or "poststop", or remove the block`)
	return structs.Lifecycle{Hook: structs.Hook(in.Hook), Sidecar: in.Sidecar}
}

func (c *converter) logs(in *api.LogConfig) structs.Logs {
	c.Enter("logs")
	defer c.Leave()
	enabled := in.Enabled //nolint:staticcheck // read to carry it over
	c.warnIf(enabled != nil, "enabled", "deprecated; write disabled, with the opposite value")
	return structs.Logs{
		MaxFiles:      nonZero(c, "max_files", *in.MaxFiles),
		MaxFileSizeMB: nonZero(c, "max_file_size", *in.MaxFileSizeMB),
		Disabled:      *in.Disabled || enabled != nil && !*enabled,
	}
}

func (c *converter) template(in *api.Template) structs.Template {
	t := structs.Template{
		Source:            *in.SourcePath,
		Data:              *in.EmbeddedTmpl,
		Destination:       *in.DestPath,
		Perms:             *in.Perms,
		UID:               in.Uid,
		GID:               in.Gid,
		Env:               *in.Envvars,
		Once:              *in.Once,
		ChangeMode:        nonZero(c, "change_mode", *in.ChangeMode),
		ChangeSignal:      *in.ChangeSignal,
		Splay:             *in.Splay,
		WaitMin:           convert.OrZero(convert.OrZero(in.Wait).Min),
		WaitMax:           convert.OrZero(convert.OrZero(in.Wait).Max),
		LeftDelimiter:     *in.LeftDelim,
		RightDelimiter:    *in.RightDelim,
		ErrorOnMissingKey: *in.ErrMissingKey,
	}
	if s := in.ChangeScript; s != nil {
		t.ChangeScript = &structs.ChangeScript{Command: *s.Command, Args: list(s.Args), Timeout: *s.Timeout, FailOnError: *s.FailOnError}
	}
	return t
}

func toArtifact(in *api.TaskArtifact) structs.Artifact {
	return structs.Artifact{
		Source: *in.GetterSource, Destination: *in.RelativeDest, Mode: *in.GetterMode,
		Options: in.GetterOptions, Headers: in.GetterHeaders, Insecure: *in.GetterInsecure, Chown: in.Chown,
	}
}

func toVolumeMount(in *api.VolumeMount) structs.VolumeMount {
	return structs.VolumeMount{
		Volume: convert.OrZero(in.Volume), Destination: convert.OrZero(in.Destination), ReadOnly: *in.ReadOnly,
		PropagationMode: *in.PropagationMode, SELinuxLabel: *in.SELinuxLabel,
	}
}
