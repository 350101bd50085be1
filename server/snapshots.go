package server

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// SaveSnapshot writes a backup of the state, which has every write so far. A stale
// one is of this server's own copy, and needs no leader.
//
// The variables in it are encrypted, and their keys are not in it: see [Server.SaveKeyring].
func (s *Server) SaveSnapshot(ctx context.Context, to io.Writer, options structs.ReadOptions) (structs.SnapshotInfo, error) {
	file, err := s.backUp(ctx, options)
	if err != nil {
		return structs.SnapshotInfo{}, err
	}
	return file.SnapshotInfo, file.Save(to)
}

func (s *Server) backUp(ctx context.Context, options structs.ReadOptions) (*backup.File, error) {
	st, _, err := s.Read(ctx, state.TopicAll(), structs.Wait{Stale: options.Stale})
	if err != nil {
		return nil, err
	}
	return contents.Pack(st, time.Now())
}

// SaveKeyring returns the keys to the variables, for [structs.RestoreOptions]. Keep
// them as a secret. It needs no leader if this server has all that its variables need.
func (s *Server) SaveKeyring(ctx context.Context) ([]byte, error) {
	if s.checkKeys() != nil {
		if err := s.replica.SwapKeys(ctx); err != nil {
			return nil, err
		}
	}
	return s.keys.Export(), nil
}

// RestoreSnapshot puts a backup in place of the cluster's whole state, on every
// server or on none. The receipt's index is above any that the cluster or the backup had.
//
// It changes nothing if the file is damaged or of a newer format ([structs.ErrInvalid]),
// or if its variables need a key that the cluster lacks ([structs.ErrConflict]).
func (s *Server) RestoreSnapshot(ctx context.Context, from io.Reader, options structs.RestoreOptions) (structs.Receipt, error) {
	relay, err := s.relayToLeader(ctx, options)
	switch {
	case err != nil:
		return structs.Receipt{}, err
	case relay != nil:
		return rpc.Upload(ctx, relay, from)
	}
	return s.restore(ctx, from, options)
}

// relayToLeader returns a connection to upload a backup on, or nil if this server leads.
func (s *Server) relayToLeader(ctx context.Context, options structs.RestoreOptions) (net.Conn, error) {
	there := func(ctx context.Context, leader *rpc.Conn) (net.Conn, error) {
		return rpc.RestoreSnapshot.Dial(ctx, leader, options)
	}
	return onLeader(ctx, s, there, func(context.Context, *term) (net.Conn, error) { return nil, nil })
}

// downloadSnapshot is [Server.SaveSnapshot] over RPC: it returns a connection that carries the file.
func (s *Server) downloadSnapshot(ctx context.Context, options structs.ReadOptions) (net.Conn, error) {
	file, err := s.backUp(ctx, options)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_ = file.Save(far) // The caller finds it cut short.
	}()
	return near, nil
}

// uploadSnapshot is [Server.RestoreSnapshot] over RPC: it returns a connection that takes the file.
func (s *Server) uploadSnapshot(ctx context.Context, options structs.RestoreOptions) (net.Conn, error) {
	relay, err := s.relayToLeader(ctx, options)
	if err != nil || relay != nil {
		return relay, err
	}
	return rpc.ServeUpload(func(from io.Reader) (structs.Receipt, error) { return s.restore(ctx, from, options) }), nil
}
