package rpc_test

import (
	"io"
	"testing"
	"testing/synctest"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

func TestAStalledUploadIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan error)
		conn := rpc.ServeUpload(func(from io.Reader) (structs.Receipt, error) {
			_, err := io.Copy(io.Discard, from)
			ended <- err
			return structs.Receipt{}, err
		})
		defer conn.Close()
		must.NoError(t, rpc.Send(conn, []byte("a start"), false))
		must.ErrorIs(t, <-ended, structs.ErrUnavailable)
	})
}
