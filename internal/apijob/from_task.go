package apijob

import (
	"bytes"
	"encoding/json"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

func fromTask(t *structs.Task) *Task {
	logs := t.Logs
	out := &Task{Resources: fromResources(t.Resources), Task: api.Task{
		Name:          t.Name,
		Driver:        t.Driver,
		Config:        fromConfig(t.Config),
		User:          t.User,
		Env:           t.Env,
		Meta:          t.Meta,
		Constraints:   convert.List(t.Constraints, fromConstraint),
		Affinities:    convert.List(t.Affinities, fromAffinity),
		Leader:        t.Leader,
		RestartPolicy: optional(t.Restart, fromRestart),
		KillSignal:    t.KillSignal,
		KillTimeout:   new(t.KillTimeout),
		ShutdownDelay: t.ShutdownDelay,
		LogConfig:     &api.LogConfig{MaxFiles: &logs.MaxFiles, MaxFileSizeMB: &logs.MaxFileSizeMB, Disabled: &logs.Disabled},
		Services:      convert.List(t.Services, fromService),
		Templates:     convert.List(t.Templates, fromTemplate),
		Artifacts:     convert.List(t.Artifacts, fromArtifact),
		VolumeMounts:  convert.List(t.VolumeMounts, fromVolumeMount),
	}}
	if t.Lifecycle.Hook != "" {
		out.Lifecycle = &api.TaskLifecycle{Hook: string(t.Lifecycle.Hook), Sidecar: t.Lifecycle.Sidecar}
	}
	if t.PayloadFile != "" {
		out.DispatchPayload = &api.DispatchPayloadConfig{File: t.PayloadFile}
	}
	if id := t.Identity; id != (structs.Identity{}) {
		out.Identity = &api.WorkloadIdentity{Name: "default", Env: id.Env, File: id.File != ""}
		if id.File != structs.DefaultTokenFile {
			out.Identity.Filepath = id.File
		}
	}
	return out
}

// fromConfig keeps numbers as they were written, so that large ones stay exact.
func fromConfig(config json.RawMessage) (fields map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil {
		return nil // in a valid job, only an empty configuration fails
	}
	return fields
}

func fromResources(r structs.Resources) *Resources {
	return &Resources{OwnResources: OwnResources{Custom: table(r.Custom)}, Resources: api.Resources{
		CPU: &r.CPU, Cores: &r.Cores, MemoryMB: &r.MemoryMB, MemoryMaxMB: &r.MemoryMaxMB, DiskMB: new(0),
		Devices: convert.List(r.Devices, func(d structs.DeviceRequest) *api.RequestedDevice {
			return &api.RequestedDevice{
				Name: d.Name, Count: new(uint64(d.Count)),
				Constraints: convert.List(d.Constraints, fromConstraint), Affinities: convert.List(d.Affinities, fromAffinity),
			}
		}),
	}}
}

func fromTemplate(t structs.Template) *api.Template {
	out := &api.Template{
		SourcePath: &t.Source, EmbeddedTmpl: &t.Data, DestPath: &t.Destination,
		Perms: &t.Perms, Uid: t.UID, Gid: t.GID, Envvars: &t.Env, Once: &t.Once,
		ChangeMode: &t.ChangeMode, ChangeSignal: &t.ChangeSignal, Splay: &t.Splay,
		LeftDelim: &t.LeftDelimiter, RightDelim: &t.RightDelimiter, ErrMissingKey: &t.ErrorOnMissingKey,
		ChangeScript: optional(t.ChangeScript, func(s structs.ChangeScript) *api.ChangeScript {
			return &api.ChangeScript{Command: &s.Command, Args: s.Args, Timeout: &s.Timeout, FailOnError: &s.FailOnError}
		}),
	}
	if t.WaitMin != 0 || t.WaitMax != 0 {
		out.Wait = &api.WaitConfig{Min: unlessZero(t.WaitMin), Max: unlessZero(t.WaitMax)}
	}
	return out
}

func fromArtifact(a structs.Artifact) *api.TaskArtifact {
	return &api.TaskArtifact{
		GetterSource: &a.Source, RelativeDest: &a.Destination, GetterMode: &a.Mode,
		GetterOptions: a.Options, GetterHeaders: a.Headers, GetterInsecure: &a.Insecure, Chown: a.Chown,
	}
}

func fromVolumeMount(m structs.VolumeMount) *api.VolumeMount {
	return &api.VolumeMount{
		Volume: &m.Volume, Destination: &m.Destination, ReadOnly: &m.ReadOnly,
		PropagationMode: &m.PropagationMode, SELinuxLabel: &m.SELinuxLabel,
	}
}
