package docker

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"

	"github.com/drover-sched/drover/agent/driver"
)

// inContainer takes a relative target to start from the container's root.
func inContainer(target string) string { return path.Join("/", target) }

// addMounts adds those of the job first, so that they can replace the standard ones.
func (s *spec) addMounts() error {
	for _, v := range s.config.Volumes {
		if err := s.addVolume(v); err != nil {
			return fmt.Errorf("volumes: %w", err)
		}
	}
	for _, m := range s.config.mounts() {
		if err := s.addMount(m.toEngine()); err != nil {
			return fmt.Errorf("mount: %w", err)
		}
	}
	s.host.Tmpfs = map[string]string{}
	for _, tmpfs := range s.config.tmpfs {
		target, options, _ := strings.Cut(tmpfs, ":")
		s.host.Tmpfs[inContainer(target)] = options
	}
	for _, m := range s.task.Mounts {
		if err := s.bind(m); err != nil {
			return fmt.Errorf("volume_mount: %w", err)
		}
	}
	dirs := s.task.Dirs
	return errors.Join(
		s.addFolder(dirs.Shared, driver.SharedPath),
		s.addFolder(dirs.Local, driver.LocalPath),
		s.addFolder(dirs.Secrets, driver.SecretsPath))
}

func (s *spec) addFolder(folder, target string) error {
	// Even these are resolved: an earlier run could have put a link in their place.
	source, err := resolveInside(s.task.Dirs.Alloc, folder, mustExist)
	if err != nil {
		return fmt.Errorf("the directory for %s: %w", target, err)
	}
	s.inside = append(s.inside, source)
	return s.bindUnlessTaken(source, target)
}

func (s *spec) addVolume(v volume) (err error) {
	// With a volume_driver, a source that is no path is the name of a volume.
	if s.config.VolumeDriver == "" || strings.Contains(v.source, "/") || strings.HasPrefix(v.source, ".") {
		if v.source, err = s.resolve(v.source, createIfMissing); err != nil {
			return err
		}
		if label := s.driver.config.SELinuxLabel; label != "" && !slices.Contains(strings.Split(strings.ToLower(v.options), ","), "z") {
			v.options += "," + label
		}
	}
	return s.addBindText(v.source, v.target, strings.Split(v.options, ",")...)
}

func (s *spec) addMount(m mount.Mount) (err error) {
	if m.Type == mount.TypeBind {
		m.Source, err = s.resolve(m.Source, mustExist)
	}
	s.host.Mounts = append(s.host.Mounts, m)
	return err
}

// resolve turns the source of a job's bind mount into a path that it may have.
func (s *spec) resolve(source string, create bool) (string, error) {
	dirs, full := s.task.Dirs, filepath.Clean(source)
	if !filepath.IsAbs(source) {
		full = filepath.Join(dirs.Task, source)
	}
	resolved, err := resolveInside(dirs.Alloc, full, create)
	switch {
	case err == nil:
		s.inside = append(s.inside, resolved)
		return resolved, nil
	case !errors.Is(err, errOutside) || !filepath.IsAbs(source):
		return "", fmt.Errorf("%s: %w", source, err)
	case !s.driver.config.AllowHostPaths:
		return "", fmt.Errorf("%s is a path of the machine, which %s", source, s.driver.needs(hostPathsSetting))
	}
	return full, nil
}

func (s *spec) bindUnlessTaken(source, target string) error {
	_, taken := s.host.Tmpfs[target]
	if taken || slices.ContainsFunc(s.host.Mounts, func(m mount.Mount) bool { return m.Target == target }) ||
		slices.ContainsFunc(s.host.Binds, func(bind string) bool { return strings.Split(bind, ":")[1] == target }) {
		return nil
	}
	return s.bind(driver.Mount{Source: source, Target: target, SELinux: s.driver.config.SELinuxLabel})
}

func (s *spec) bind(m driver.Mount) error {
	var propagation mount.Propagation // the engine's default is private
	switch m.Propagation {
	case "host-to-task":
		propagation = mount.PropagationRSlave
	case "bidirectional":
		propagation = mount.PropagationRShared
	}
	if m.SELinux != "" { // only the engine's older form can relabel
		access := "rw"
		if m.ReadOnly {
			access = "ro"
		}
		return s.addBindText(m.Source, m.Target, access, m.SELinux, string(propagation))
	}
	s.host.Mounts = append(s.host.Mounts, mount.Mount{
		Type: mount.TypeBind, Source: m.Source, Target: inContainer(m.Target), ReadOnly: m.ReadOnly,
		BindOptions: &mount.BindOptions{Propagation: propagation},
	})
	return nil
}

func (s *spec) addBindText(source, target string, options ...string) error {
	if strings.Contains(source+target, ":") {
		return fmt.Errorf("cannot mount %s at %s, as the engine would split them at the colon", source, target)
	}
	options = slices.DeleteFunc(options, func(option string) bool { return option == "" })
	s.host.Binds = append(s.host.Binds, strings.TrimSuffix(source+":"+inContainer(target)+":"+strings.Join(options, ","), ":"))
	return nil
}

// recheckSources makes sure that what was resolved inside the allocation's folder still is.
func (s *spec) recheckSources() error {
	for _, source := range s.inside {
		if now, err := filepath.EvalSymlinks(source); err != nil || now != source {
			return fmt.Errorf("%s, which is to be mounted, was replaced while the task was starting", source)
		}
	}
	return nil
}
