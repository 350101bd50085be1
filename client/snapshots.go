package client

import (
	"cmp"
	"context"
	"io"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// SaveSnapshot writes a backup of the state, and checks it as it passes. After an
// error, what it has written is of no use.
func (c *Client) SaveSnapshot(ctx context.Context, to io.Writer, options structs.ReadOptions) (structs.SnapshotInfo, error) {
	conn, err := rpc.SaveSnapshot.Dial(ctx, c.conn, options)
	if err != nil {
		return structs.SnapshotInfo{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	out := &watchedWriter{to: to}
	meta, err := backup.Verify(io.TeeReader(conn, out))
	if err != nil {
		err = cmp.Or(ctx.Err(), out.failure, structs.ErrUnavailable.Withf("the snapshot did not arrive whole: %v", err))
	}
	return meta.SnapshotInfo, err
}

// watchedWriter tells a failure to write from one to read.
type watchedWriter struct {
	to      io.Writer
	failure error
}

func (w *watchedWriter) Write(data []byte) (n int, _ error) {
	n, w.failure = w.to.Write(data)
	return n, w.failure
}

// SaveKeyring returns the keys to the variables. Keep them as a secret.
func (c *Client) SaveKeyring(ctx context.Context) ([]byte, error) {
	return rpc.SaveKeyring.Call(ctx, c.conn, rpc.None{})
}

// RestoreSnapshot puts a backup in place of the cluster's whole state. It is never repeated.
func (c *Client) RestoreSnapshot(ctx context.Context, from io.Reader, options structs.RestoreOptions) (structs.Receipt, error) {
	conn, err := rpc.RestoreSnapshot.Dial(ctx, c.conn, options)
	if err != nil {
		return structs.Receipt{}, err
	}
	return rpc.Upload(ctx, conn, from)
}
