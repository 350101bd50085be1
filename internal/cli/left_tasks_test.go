package cli_test

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/shoenig/test"

	node "github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/server"
)

// stopLeftTasks ends the tasks that have outlived the agents whose data is under
// a folder, by having a last agent take them over.
func stopLeftTasks(t *testing.T, folder string) {
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // What cannot be read is no agent's.
		if filepath.Base(path) == "node.lock" {
			test.NoError(t, stopTasksIn(filepath.Dir(path)))
			return fs.SkipDir
		}
		return nil
	})
}

func stopTasksIn(dataDir string) error {
	s, err := server.New(server.Config{})
	if err != nil {
		return err
	}
	defer s.Close()
	last, err := node.Start(node.Config{Server: s, DataDir: dataDir, StopTasksOnClose: true, Exec: &node.ExecConfig{}})
	if err != nil {
		return err
	}
	return last.Close()
}
