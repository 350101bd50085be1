package rpc

import (
	"context"
	"net"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// gate holds each connection back from its server until it is told whether to let it in.
type gate struct {
	net.Listener
	arrived chan struct{}
	admit   chan bool
}

func (g gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if g.arrived <- struct{}{}; <-g.admit {
			return conn, nil
		}
		_ = conn.Close()
	}
}

func serveOn(t *testing.T, listener net.Listener, answer func(context.Context, string) (string, error)) {
	s := NewServer(ServerConfig{Logger: hclog.NewNullLogger()})
	echo.Handle(s, answer)
	go s.Serve(t.Context(), listener)
}

func gatedConn(t *testing.T) (gate, *Conn) {
	g := gate{listen(t), make(chan struct{}, 8), make(chan bool, 8)}
	serveOn(t, g, func(_ context.Context, text string) (string, error) { return text, nil })
	conn := connTo(g)
	t.Cleanup(func() { _ = conn.Close() })
	return g, conn
}

func TestADialOutlivesACallerThatGivesUp(t *testing.T) {
	g, conn := gatedConn(t)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		<-g.arrived
		giveUp()
	}()
	_, err := echo.Call(ctx, conn, "")
	must.ErrorIs(t, err, context.Canceled)

	g.admit <- true
	_, err = echo.Call(t.Context(), conn, "")
	must.NoError(t, err)
	must.Zero(t, len(g.arrived))
}

func TestAConnKnowsSinceWhenItHasFailed(t *testing.T) {
	g, conn := gatedConn(t)
	call := func(admitted bool) {
		g.admit <- admitted
		_, err := echo.Call(t.Context(), conn, "")
		must.Eq(t, admitted, err == nil)
	}
	call(false)
	first := conn.FailingSince()
	must.False(t, first.IsZero())
	call(false)
	must.EqOp(t, first, conn.FailingSince())
	call(true)
	must.True(t, conn.FailingSince().IsZero())
}

// failOver makes a call that fails at its first server, and returns the ID of each attempt.
func failOver(t *testing.T, second error) (ids [2]RequestID, _ error) {
	seen, addresses := make(chan RequestID, 2), []string{}
	for range 2 {
		listener := listen(t)
		addresses = append(addresses, listener.Addr().String())
		serveOn(t, listener, func(ctx context.Context, _ string) (string, error) {
			if seen <- RequestIDOf(ctx); len(seen) == 1 {
				return "", Elsewhere(structs.ErrUnavailable.Withf("not here"))
			}
			return "", second
		})
	}
	conn := NewConn(Config{Addresses: addresses})
	defer conn.Close()
	_, err := echo.Call(t.Context(), conn, "")
	return [2]RequestID{<-seen, <-seen}, err
}

func TestARepeatKeepsItsIDAndSaysThatItIsOne(t *testing.T) {
	ids, err := failOver(t, nil)
	must.NoError(t, err)
	must.Eq(t, [2]RequestID{{ids[0].Slot, 1, 1}, {ids[0].Slot, 1, 2}}, ids)
}

func TestOverloadAfterAFailoverDoesNotClaimThatNothingHappened(t *testing.T) {
	_, err := failOver(t, structs.ErrOverloaded.Withf("too busy"))
	must.ErrorIs(t, err, structs.ErrUnavailable)
}
