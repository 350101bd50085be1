// Package volumes keeps a node's host volumes and their snapshots as the server
// wants them, and tells allocations where they are.
//
// Only a record in the state "deleting" deletes data. A volume that the server
// merely stops listing stays on disk, as the server may have lost its state.
package volumes

import (
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// Server is the node's calls about volumes.
type Server interface {
	AssignedVolumes(ctx context.Context, auth structs.NodeAuth, wait structs.Wait) (structs.NodeVolumes, uint64, error)
	ReportVolume(ctx context.Context, auth structs.NodeAuth, report structs.VolumeReport) (structs.Receipt, error)
}

// Config is what a Manager needs. Static and Logger may be nil.
type Config struct {
	Server Server
	Auth   structs.NodeAuth
	Dir    string // for volumes and snapshots; made when it is first needed
	Static map[string]structs.HostVolume
	Logger hclog.Logger
}

// Manager does a node's work on volumes. It is safe for concurrent use.
type Manager struct {
	config Config
	disk   disk
	book   *book
}

// New returns a manager that knows the volumes which were made in the folder before.
func New(config Config) *Manager {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	d := newDisk(config.Dir)
	return &Manager{config: config, disk: d, book: openBook(d.records, config.Logger)}
}

// Run follows the server until the context ends, and returns once all work has
// stopped. What it leaves undone, the next Run takes up.
//
// Each volume and snapshot has one task at a time, and those of different ones
// run side by side, so that a long copy holds up nothing else.
func (m *Manager) Run(ctx context.Context) {
	if err := m.disk.tidy(); err != nil {
		m.config.Logger.Warn("cannot clear away unfinished copies of volumes", "error", err)
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	lists, ended := make(chan structs.NodeVolumes), make(chan string)
	workers.Go(func() { m.watch(ctx, lists) })

	var wanted structs.NodeVolumes
	running, begun := map[string]bool{}, map[string]uint64{}
	for {
		select {
		case <-ctx.Done():
			return
		case id := <-ended:
			delete(running, id)
		case wanted = <-lists:
			m.book.align(wanted.Volumes)
		}
		stillBegun := map[string]uint64{}
		for _, t := range m.tasks(wanted) {
			if !running[t.id] && begun[t.id] != t.progress.ModifyIndex {
				running[t.id], begun[t.id] = true, t.progress.ModifyIndex
				workers.Go(func() { m.perform(ctx, t); send(ctx, ended, t.id) })
			}
			stillBegun[t.id] = begun[t.id]
		}
		begun = stillBegun
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

func (m *Manager) watch(ctx context.Context, lists chan<- structs.NodeVolumes) {
	var wait structs.Wait
	var retry backoff.Backoff
	for ctx.Err() == nil {
		list, index, err := m.config.Server.AssignedVolumes(ctx, m.config.Auth, wait)
		if err != nil {
			m.config.Logger.Debug("cannot watch the volumes", "error", err)
			wait.After = 0 // The next server may have another history.
			backoff.Sleep(ctx, retry.Next())
			continue
		}
		wait.After, retry = index, backoff.Backoff{}
		send(ctx, lists, list)
	}
}

// perform does a task, and reports on it until the server has heard.
func (m *Manager) perform(ctx context.Context, t task) {
	report, err := t.do(ctx)
	if ctx.Err() != nil {
		return
	}
	report.ID, report.RequestIndex = t.id, t.progress.RequestIndex
	if err != nil {
		const mostBytes = 4096
		m.config.Logger.Error("work on a volume failed", "id", t.id, "state", t.progress.State, "error", err)
		report.Error = err.Error()[:min(len(err.Error()), mostBytes)]
	}
	for retry := (backoff.Backoff{}); ; {
		_, err := m.config.Server.ReportVolume(ctx, m.config.Auth, report)
		if err == nil {
			return
		}
		m.config.Logger.Debug("cannot report on a volume", "id", t.id, "error", err)
		if errors.Is(err, structs.ErrInvalid) || !backoff.Sleep(ctx, retry.Next()) {
			return
		}
	}
}
