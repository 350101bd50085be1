package daemon

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/agentconfig"
	"github.com/drover-sched/drover/internal/pki"
)

const (
	expiryNotice     = 30 * 24 * time.Hour // or the last quarter of a shorter life
	expiryCheckEvery = time.Hour
)

func (d *Daemon) loadIdentity() (err error) {
	if !d.config.TLS.HTTP && !d.config.TLS.RPC {
		return nil
	}
	if d.identity, err = mtls.Load(d.identityConfig(d.config.TLS)); err != nil {
		return fmt.Errorf("cannot set up TLS: %w", err)
	}
	d.warnOfExpiry()
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { d.watchExpiry(ctx) })
	d.closers = append(d.closers, func() error {
		stop()
		watching.Wait()
		return nil
	})
	return nil
}

// identityConfig demands a role only for RPC: HTTPS alone may use a public authority's certificate.
func (d *Daemon) identityConfig(block agentconfig.TLSConfig) mtls.Config {
	config := block.Identity
	config.Region = d.config.Node.Region
	switch {
	case !d.config.TLS.RPC:
	case d.config.ServerEnabled:
		config.Role = mtls.RoleServer
	default:
		config.Role = mtls.RoleNode
	}
	return config
}

func (d *Daemon) rpcIdentity() *mtls.Identity {
	if !d.config.TLS.RPC {
		return nil
	}
	return d.identity
}

// ReloadTLS reads the files that a block names, for the connections that follow. If it fails, nothing changes.
func (d *Daemon) ReloadTLS(block agentconfig.TLSConfig) error {
	if was := d.config.TLS; block.HTTP != was.HTTP || block.RPC != was.RPC || block.VerifyHTTPSClient != was.VerifyHTTPSClient {
		return errors.New("tls.http, tls.rpc and tls.verify_https_client change only with a restart")
	}
	if d.identity == nil {
		return nil
	}
	if err := d.identity.Reload(d.identityConfig(block)); err != nil {
		return err
	}
	own := d.identity.Chain()[0]
	d.process.Logger.Info("reloaded the certificates", "serial", own.SerialNumber.String(), "expires", own.NotAfter.Format(time.RFC3339))
	d.warnOfExpiry()
	return nil
}

func (d *Daemon) watchExpiry(ctx context.Context) {
	for {
		select {
		case <-time.After(expiryCheckEvery):
			d.warnOfExpiry()
		case <-ctx.Done():
			return
		}
	}
}

func (d *Daemon) warnOfExpiry() {
	for _, certificate := range d.identity.Chain() {
		about := []any{"subject", certificate.Subject.CommonName, "expires", certificate.NotAfter.Format(time.RFC3339)}
		switch left := time.Until(certificate.NotAfter); {
		case left < 0:
			d.process.Logger.Error("a certificate has expired, so new connections fail; replace it, and send SIGHUP", about...)
		case left < min(expiryNotice, certificate.NotAfter.Sub(certificate.NotBefore)/4):
			d.process.Logger.Warn("a certificate expires soon; replace it, and send SIGHUP", about...)
		}
	}
}

// secure serves only HTTP/1.1, which websockets need.
func (d *Daemon) secure(listener net.Listener) net.Listener {
	return tls.NewListener(listener, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config := d.identity.ListenConfig()
		if !d.config.TLS.VerifyHTTPSClient {
			config.ClientAuth = tls.NoClientCert
		}
		return config, nil
	}})
}

// logMismatches is for [http.Server.ConnState], where a failed handshake still has its error's type.
func logMismatches(logger hclog.Logger) func(net.Conn, http.ConnState) {
	var refusals pki.Refusals
	return func(conn net.Conn, state http.ConnState) {
		if secured, ok := conn.(*tls.Conn); ok && state == http.StateClosed {
			if mismatch, ok := errors.AsType[pki.Mismatch](pki.Explain(secured.Handshake())); ok {
				refusals.Log(logger, conn, mismatch)
			}
		}
	}
}

// LoopbackTLS is for this process's own requests to [Daemon.URL], or nil if that
// is not HTTPS. It trusts the agent's own certificate, whatever names it has.
func (d *Daemon) LoopbackTLS() *tls.Config {
	if !d.config.TLS.HTTP {
		return nil
	}
	own := d.identity.Chain()[0]
	config := d.identity.DialConfig()
	config.InsecureSkipVerify, config.VerifyConnection = true, func(state tls.ConnectionState) error {
		if !own.Equal(state.PeerCertificates[0]) {
			return x509.UnknownAuthorityError{Cert: state.PeerCertificates[0]}
		}
		return nil
	}
	return config
}
