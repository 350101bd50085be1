package rawexec

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"

	"github.com/drover-sched/drover/agent/internal/driver"
)

// findBinary looks for a command in the task's folders and then on the task's
// PATH, which need not be the agent's.
func findBinary(name string, task driver.Task) (string, error) {
	var refused string
	for _, candidate := range candidates(name, task) {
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
		return "", fmt.Errorf("binary %q could not be found in the task's folder or on its PATH", name)
	default:
		return "", fmt.Errorf("binary %q could not be found", name)
	}
}

func candidates(name string, task driver.Task) []string {
	if filepath.IsAbs(name) {
		return []string{name}
	}
	paths := []string{filepath.Join(task.LocalDir, name), filepath.Join(task.Dir, name)}
	if filepath.Base(name) != name {
		return paths
	}
	for _, dir := range filepath.SplitList(searchPath(task.Env)) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(task.Dir, dir)
		}
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
