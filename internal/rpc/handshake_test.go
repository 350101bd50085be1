package rpc

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/testutil/certs"
)

// logLines holds each line of a log.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// serveTLS returns a server's address, and its log at the usual level.
func serveTLS(t *testing.T, id *mtls.Identity) (string, logLines) {
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	listener, log := listen(t), make(logLines, 100)
	s := NewServer(ServerConfig{Logger: hclog.New(&hclog.LoggerOptions{Output: log}), TLS: id})
	serving.Go(func() { s.Serve(t.Context(), listener) })
	return listener.Addr().String(), log
}

func dialWith(ctx context.Context, id *mtls.Identity, address string) error {
	conn, err := Dialer{TLS: id}.Dial(ctx, address, time.Minute)
	if err != nil {
		return err
	}
	return conn.Close()
}

func TestBothSidesExplainAMismatch(t *testing.T) {
	ours, theirs := certs.NewAuthority(t, "ours"), certs.NewAuthority(t, "theirs")
	server, node := ours.Identity(mtls.RoleServer), ours.Identity(mtls.RoleNode)
	stranger := theirs.Issue(certs.Year, "client.global.nomad")
	stranger.CA = ours.File
	for name, c := range map[string]struct {
		dialer, listener *mtls.Identity
		told, logged     string
	}{
		"only the listener has TLS": {nil, server, "the other side uses TLS, and this one does not", "this side uses TLS, and the other does not"},
		"only the dialer has TLS":   {node, nil, "this side uses TLS, and the other does not", "the other side uses TLS, and this one does not"},
		"a foreign listener":        {node, theirs.Identity(mtls.RoleServer), "signed by an unknown authority", "refused this side's certificate"},
		"a foreign dialer":          {certs.Load(t, stranger), server, "does not trust the authority", "signed by an unknown authority"},
		"a node that listens":       {server, node, `is for "client.global.nomad, 127.0.0.1", not for server.global.nomad`, "refused this side's certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			address, log := serveTLS(t, c.listener)
			for range 20 {
				must.ErrorContains(t, dialWith(t.Context(), c.dialer, address), c.told)
			}
			must.StrContains(t, <-log, c.logged)
			must.LessEq(t, 1, len(log)) // A new minute may have begun.
		})
	}
}

// An expired certificate does not load, so it is put into a connection's settings.
func TestBothSidesExplainAnExpiredCertificate(t *testing.T) {
	ca := certs.NewAuthority(t, "ours")
	server, files := ca.Identity(mtls.RoleServer), ca.Issue(-time.Minute, "server.global.nomad")
	expired, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	must.NoError(t, err)

	address, log := serveTLS(t, server)
	dialing := server.DialConfig()
	dialing.GetClientCertificate, dialing.Certificates = nil, []tls.Certificate{expired}
	conn, err := tls.Dial("tcp", address, dialing)
	must.NoError(t, err)
	defer conn.Close()
	must.StrContains(t, <-log, "expired at")

	listening := server.ListenConfig()
	listening.Certificates = []tls.Certificate{expired}
	listener := tls.NewListener(listen(t), listening)
	go greetOnce(listener)
	must.ErrorContains(t, dialWith(t.Context(), server, listener.Addr().String()), `certificate "server.global.nomad" expired at`)
}

func greetOnce(listener net.Listener) {
	if conn, err := listener.Accept(); err == nil {
		_, _ = io.WriteString(conn, greeting)
		_ = conn.Close()
	}
}

func TestAnOldVersionOfTLSIsExplained(t *testing.T) {
	files := certs.NewAuthority(t, "ours").Issue(certs.Year, "server.global.nomad")
	files.MinVersion = tls.VersionTLS13
	server := certs.Load(t, files)
	address, log := serveTLS(t, server)
	old := server.DialConfig()
	old.MinVersion, old.MaxVersion = tls.VersionTLS12, tls.VersionTLS12
	_, err := tls.Dial("tcp", address, old)
	must.Error(t, err)
	must.StrContains(t, <-log, "see tls_min_version")
}
