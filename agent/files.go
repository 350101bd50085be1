package agent

import (
	"context"
	"io"
	"io/fs"
	"net/http"

	"github.com/drover-sched/drover/agent/internal/allocfs"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

func folderOf(r *runner.Runner) allocfs.Folder { return allocfs.Folder(r.Dir().Path) }

// runnerWithFolder is runner, but fails for an allocation whose folder has been tidied
// away, as its logs and files would otherwise seem empty.
func (a *Agent) runnerWithFolder(allocID string) (*runner.Runner, error) {
	r, err := a.runner(allocID)
	if err == nil && r.Ended() && runner.KnownToHaveStarted(r.Alloc()) && !r.Dir().Exists() {
		return nil, structs.ErrNotFound.Withf("allocation %s has ended, and the node has removed its logs and files", allocID)
	}
	return r, err
}

func (a *Agent) listFiles(_ context.Context, allocID, path string) ([]structs.FileInfo, error) {
	r, err := a.runnerWithFolder(allocID)
	if err != nil {
		return nil, err
	}
	infos, err := folderOf(r).List(path)
	files := make([]structs.FileInfo, len(infos))
	for i, info := range infos {
		files[i] = describeFile(info)
	}
	return files, err
}

func (a *Agent) statFile(_ context.Context, allocID, path string) (structs.FileInfo, error) {
	r, err := a.runnerWithFolder(allocID)
	if err != nil {
		return structs.FileInfo{}, err
	}
	info, err := folderOf(r).Stat(path)
	if err != nil {
		return structs.FileInfo{}, err
	}
	file := describeFile(info)
	file.ContentType = contentType(folderOf(r), path)
	return file, nil
}

func describeFile(info fs.FileInfo) structs.FileInfo {
	return structs.FileInfo{Name: info.Name(), Size: info.Size(), Mode: info.Mode(), ModTime: info.ModTime()}
}

// contentType is empty for what cannot be read.
func contentType(folder allocfs.Folder, path string) string {
	file, err := folder.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 512) // all that the guess looks at
	n, _ := io.ReadFull(file, start)
	return http.DetectContentType(start[:n])
}

func (a *Agent) readFile(ctx context.Context, allocID string, request structs.FileRequest) (io.ReadCloser, error) {
	r, err := a.runnerWithFolder(allocID)
	if err != nil {
		return nil, err
	}
	return folderOf(r).Read(ctx, request, func() bool { return allTasksOver(r) })
}

func allTasksOver(r *runner.Runner) bool {
	alloc := r.Alloc()
	for _, task := range alloc.Job.Group(alloc.Group).Tasks {
		select {
		case <-r.TaskOver(task.Name):
		default:
			return false
		}
	}
	return true
}
