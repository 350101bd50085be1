//go:build linux || darwin

package shim

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
)

// findBinary looks for a command in the task's folders and then on the task's
// PATH, which need not be the agent's.
func findBinary(name string, spec Spec) (string, error) {
	var refused string
	for _, candidate := range candidates(name, spec) {
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
		if refused == "" && errors.Is(err, fs.ErrPermission) {
			refused = candidate
		}
	}
	switch {
	case refused != "":
		return "", fmt.Errorf("binary %q is not executable", refused)
	case filepath.Base(name) == name:
		return "", fmt.Errorf("binary %q could not be found in the task's directory or on its PATH", name)
	case spec.Jail != nil:
		return "", fmt.Errorf("binary %q could not be found in the task's root, which has only the host directories of chroot_env", name)
	default:
		return "", fmt.Errorf("binary %q could not be found", name)
	}
}

func candidates(name string, spec Spec) []string {
	if filepath.IsAbs(name) {
		return []string{name}
	}
	paths := []string{filepath.Join(spec.LocalDir, name), filepath.Join(spec.TaskDir, name)}
	if filepath.Base(name) != name {
		return paths
	}
	for _, dir := range filepath.SplitList(searchPath(spec.Env)) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(spec.TaskDir, dir)
		}
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func searchPath(env []string) string {
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok && path != "" {
			return path
		}
	}
	return DefaultPath
}
