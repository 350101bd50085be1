package docker

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
)

// volume is an entry of volumes: "SOURCE:TARGET[:OPTIONS]".
type volume struct{ source, target, options string }

func (v *volume) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), ":")
	if len(parts) < 2 || len(parts) > 3 || parts[0] == "" || parts[1] == "" {
		return fmt.Errorf(`%q is not like "source:/target" or "source:/target:ro"`, text)
	}
	parts = append(parts, "")
	*v = volume{parts[0], parts[1], parts[2]}
	return nil
}

// device is a block, or for podman "HOST_PATH[:CONTAINER_PATH][:PERMISSIONS]".
type device struct {
	HostPath      string `key:"host_path,required"`
	ContainerPath string `key:"container_path"`
	Permissions   string `key:"cgroup_permissions"`
}

func (d *device) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), ":")
	if len(parts) > 3 || parts[0] == "" {
		return fmt.Errorf(`%q is not like "/dev/host:/dev/container:rw"`, text)
	}
	if len(parts) == 2 && !strings.HasPrefix(parts[1], "/") {
		parts = slices.Insert(parts, 1, "")
	}
	parts = append(parts, "", "")
	*d = device{parts[0], parts[1], parts[2]}
	return nil
}

// mountConfig is a mount block, or an entry of mounts.
type mountConfig struct {
	Type     string `key:"type"`
	Source   string `key:"source"`
	Target   string `key:"target,required"`
	ReadOnly bool   `key:"readonly"`
	Bind     *struct {
		Propagation string `key:"propagation"`
	} `key:"bind_options"`
	Volume *struct {
		NoCopy bool              `key:"no_copy"`
		Labels map[string]string `key:"labels"`
		Driver volumeDriver      `key:"driver_config"`
	} `key:"volume_options"`
	Tmpfs *struct {
		Size byteSize `key:"size"`
		Mode int32    `key:"mode"`
	} `key:"tmpfs_options"`
}

type volumeDriver struct {
	Name    string            `key:"name"`
	Options map[string]string `key:"options"`
}

func (m mountConfig) kind() mount.Type { return cmp.Or(mount.Type(m.Type), mount.TypeVolume) }

func (m mountConfig) addFaults(f *faults, key string) {
	f.oneOf(key, m.Type, "bind", "tmpfs", "volume")
	if m.Bind != nil {
		f.oneOf(key, m.Bind.Propagation, "private", "rprivate", "shared", "rshared", "slave", "rslave")
	}
	if isPending(m.Type) {
		return
	}
	kind := m.kind()
	f.addIf(kind == mount.TypeBind && m.Source == "", key, "a bind mount needs a source")
	f.addIf(kind == mount.TypeTmpfs && m.Source != "", key, "a tmpfs mount has no source")
	f.addIf(kind == mount.TypeVolume && strings.Contains(m.Source, "/") && !isPending(m.Source), key,
		`the source of a volume is a name; for a path, set type = "bind"`)
	f.addIf(kind != mount.TypeBind && m.Bind != nil, key, `bind_options needs type = "bind"`)
	f.addIf(kind != mount.TypeVolume && m.Volume != nil, key, `volume_options needs type = "volume"`)
	f.addIf(kind != mount.TypeTmpfs && m.Tmpfs != nil, key, `tmpfs_options needs type = "tmpfs"`)
}

func (m mountConfig) toEngine() mount.Mount {
	out := mount.Mount{Type: m.kind(), Source: m.Source, Target: inContainer(m.Target), ReadOnly: m.ReadOnly}
	if m.Bind != nil {
		out.BindOptions = &mount.BindOptions{Propagation: mount.Propagation(m.Bind.Propagation)}
	}
	if m.Tmpfs != nil {
		out.TmpfsOptions = &mount.TmpfsOptions{SizeBytes: int64(m.Tmpfs.Size), Mode: fs.FileMode(m.Tmpfs.Mode)}
	}
	if v := m.Volume; v != nil {
		out.VolumeOptions = &mount.VolumeOptions{NoCopy: v.NoCopy, Labels: v.Labels}
		if v.Driver.Name != "" || len(v.Driver.Options) > 0 {
			out.VolumeOptions.DriverConfig = &mount.Driver{Name: v.Driver.Name, Options: v.Driver.Options}
		}
	}
	return out
}

// reachesHost reports whether a volume may be a path or a disk of the machine.
func (v volumeDriver) reachesHost() bool {
	if len(v.Options) == 0 {
		return false
	}
	if v.Name == "" || v.Name == "local" { // its options are those of mount(8)
		remote := slices.Contains([]string{"nfs", "nfs4", "cifs", "tmpfs"}, v.Options["type"])
		return !remote || strings.Contains(v.Options["o"], "bind")
	}
	for _, value := range v.Options { // a plugin's options mean what it likes
		if strings.HasPrefix(value, "/") || strings.Contains(value, "..") {
			return true
		}
	}
	return false
}
