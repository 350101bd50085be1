package rpc

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

const (
	echo   Method[string, string]         = "Echo"
	hang   Method[int, int]               = "Hang"
	crash  Method[int, int]               = "Crash"
	record Method[structs.JobKey, string] = "Record"
)

type rig struct {
	*Conn
	t       *testing.T
	hanging chan context.Context // of each call to hang
	stop    context.CancelFunc
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func connTo(listener net.Listener) *Conn {
	return NewConn(Config{Addresses: []string{listener.Addr().String()}})
}

func newRig(t *testing.T) *rig {
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	listener, s := listen(t), NewServer(ServerConfig{Logger: hclog.NewNullLogger()})
	ctx, stop := context.WithCancel(t.Context())
	r := &rig{connTo(listener), t, make(chan context.Context), stop}
	t.Cleanup(func() { _ = r.Close() })

	echo.Handle(s, func(_ context.Context, text string) (string, error) { return text, nil })
	crash.Handle(s, func(context.Context, int) (int, error) { panic("a bug") })
	record.Handle(s, func(_ context.Context, key structs.JobKey) (string, error) { return key.ID, nil })
	hang.Handle(s, func(ctx context.Context, _ int) (int, error) {
		r.hanging <- ctx
		<-ctx.Done()
		return 0, ctx.Err()
	})
	serving.Go(func() { s.Serve(ctx, listener) })
	return r
}

func (r *rig) stillServes() {
	r.t.Helper()
	text := strings.Repeat("x", 1<<20) // more than a stream's window
	got, err := echo.Call(r.t.Context(), r.Conn, text)
	must.NoError(r.t, err)
	must.True(r.t, got == text)
}

// startHang returns once the server has the call.
func (r *rig) startHang(ctx context.Context) (onServer context.Context, result <-chan error) {
	done := make(chan error, 1)
	go func() {
		_, err := hang.Call(ctx, r.Conn, 0)
		done <- err
	}()
	return <-r.hanging, done
}

func TestCancelingACallEndsItOnBothSides(t *testing.T) {
	r := newRig(t)
	other, _ := r.startHang(t.Context())
	ctx, cancel := context.WithCancel(t.Context())
	onServer, result := r.startHang(ctx)
	r.stillServes()

	cancel()
	must.ErrorIs(t, <-result, context.Canceled)
	<-onServer.Done()
	r.stillServes()
	must.NoError(t, other.Err())
}

func TestClosingEitherSideEndsEveryCall(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"caller": func(r *rig) { must.NoError(r.t, r.Close()) },
		"server": func(r *rig) { r.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			calls := map[context.Context]<-chan error{}
			for range 300 { // more than yamux lets wait to be accepted
				onServer, result := r.startHang(t.Context())
				calls[onServer] = result
			}
			end(r)
			for onServer, result := range calls {
				must.ErrorIs(t, <-result, structs.ErrUnavailable)
				<-onServer.Done()
			}
			_, err := echo.Call(t.Context(), r.Conn, "")
			must.ErrorIs(t, err, structs.ErrUnavailable)
		})
	}
}

func TestABadCallFailsAlone(t *testing.T) {
	r := newRig(t)
	for cause, c := range map[string]struct {
		method  string
		request any
	}{
		`no method "Later"`:        {"Later", 1},
		"cannot be read":           {string(record), 1},
		"over the limit of 32 MiB": {string(echo), make([]byte, maxRequestBytes)},
	} {
		err := r.call(t.Context(), c.method, c.request, new(string))
		must.ErrorIs(t, err, structs.ErrInvalid)
		must.ErrorContains(t, err, cause)
		r.stillServes()
	}
	_, err := crash.Call(t.Context(), r.Conn, 0)
	must.EqError(t, err, "the server panicked: a bug")
	r.stillServes()
}

func TestUnknownFieldsAreSkipped(t *testing.T) {
	newer := Method[struct{ Later, ID string }, string](record)
	id, err := newer.Call(t.Context(), newRig(t).Conn, struct{ Later, ID string }{"x", "web"})
	must.NoError(t, err)
	must.EqOp(t, "web", id)
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	r := newRig(t)
	const unknownField = "\x81\xa6Method\xa6Record\x81\xa1?"
	framed := func(body string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + body }
	for request, cause := range map[string]string{
		"\xff\xff\xff\xff":       "over the limit", // before any of it comes
		framed(unknownField)[:8]: "EOF",
		framed(unknownField):     "too few bytes",
		framed("\x81\xa6Method\xa4Echo\xdb\x7f\xff\xff\xff"): "too few bytes", // a text that claims 2 GiB
		framed(unknownField + strings.Repeat("\x91", 8<<20)): "recursion limit",
	} {
		session, err := r.connect(t.Context())
		must.NoError(t, err)
		stream, err := session.OpenStream()
		must.NoError(t, err)
		_, err = io.WriteString(stream, request)
		must.NoError(t, errors.Join(err, stream.Close()))

		reply, err := Receive(stream, maxFrameBytes)
		must.NoError(t, err)
		var header replyHeader
		must.NoError(t, reply.Decode(&header))
		must.ErrorIs(t, header.err(), structs.ErrInvalid)
		must.ErrorContains(t, header.err(), cause)
		r.stillServes()
	}
}

var strangers = map[string]string{
	"does not speak drover's RPC protocol": "GET / HTTP/1.1\r\n\r\n"[:len(greeting)],
	"speaks version 2":                     "drover rpc \x02",
}

func TestTheServerHangsUpOnAnotherProtocol(t *testing.T) {
	r := newRig(t)
	for _, theirs := range strangers {
		conn, err := net.Dial("tcp", r.config.Addresses[0])
		must.NoError(t, err)
		_, err = io.WriteString(conn, theirs)
		must.NoError(t, err)
		answer, err := io.ReadAll(conn)
		must.NoError(t, errors.Join(err, conn.Close()))
		must.EqOp(t, greeting, string(answer))
	}
	r.stillServes()
}

// pretend listens, and answers its first connection with a greeting and then silence.
func pretend(t *testing.T, theirs string, greeted func()) *Conn {
	listener := listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, theirs)
			greeted()
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return connTo(listener)
}

func TestTheCallerNamesAnotherProtocol(t *testing.T) {
	for cause, theirs := range strangers {
		_, err := echo.Call(t.Context(), pretend(t, theirs, func() {}), "")
		must.ErrorIs(t, err, structs.ErrUnavailable)
		must.ErrorContains(t, err, cause)
	}
}

func TestACallerCanGiveUpOnASilentServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := echo.Call(ctx, pretend(t, "", cancel), "")
	must.ErrorIs(t, err, context.Canceled)
}
