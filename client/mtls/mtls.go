// Package mtls is the mutual TLS of a cluster. Each certificate has a role, given
// by a DNS name such as "server.global.nomad", so that Nomad's certificates serve.
package mtls

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
)

// Role is what a certificate lets its holder be.
type Role string

// The roles. A certificate of the cluster's authority that names none is a user's.
const (
	RoleServer Role = "server"
	RoleNode   Role = "client"
	RoleUser   Role = "cli"
)

// Files names the PEM files of one party.
type Files struct {
	CA, Cert, Key string
	Region        string // empty means "global"
}

// Identity is a party's certificate, and the authority that it trusts. It is safe for concurrent use.
type Identity struct {
	files   Files
	current atomic.Pointer[material]
}

type material struct {
	authority   *x509.CertPool
	certificate tls.Certificate
}

// Load reads the files.
func Load(files Files) (*Identity, error) {
	files.Region = cmp.Or(files.Region, "global")
	id := &Identity{files: files}
	if err := id.Reload(); err != nil {
		return nil, err
	}
	return id, nil
}

// Reload reads the files again, for the connections that follow. If it fails, nothing changes.
func (id *Identity) Reload() error {
	authority, err := os.ReadFile(id.files.CA)
	if err != nil {
		return err
	}
	next := &material{authority: x509.NewCertPool()}
	if !next.authority.AppendCertsFromPEM(authority) {
		return fmt.Errorf("%s holds no certificate", id.files.CA)
	}
	if next.certificate, err = tls.LoadX509KeyPair(id.files.Cert, id.files.Key); err != nil {
		return err
	}
	id.current.Store(next)
	return nil
}

func (id *Identity) nameOf(role Role) string { return string(role) + "." + id.files.Region + ".nomad" }

// DialConfig is for one connection to a server, whose certificate must have that role.
func (id *Identity) DialConfig() *tls.Config {
	m := id.current.Load()
	return &tls.Config{RootCAs: m.authority, Certificates: []tls.Certificate{m.certificate}, ServerName: id.nameOf(RoleServer)}
}

// ListenConfig is for one connection from a party with any certificate of the authority's.
func (id *Identity) ListenConfig() *tls.Config {
	m := id.current.Load()
	return &tls.Config{ClientCAs: m.authority, Certificates: []tls.Certificate{m.certificate}, ClientAuth: tls.RequireAndVerifyClientCert}
}

// RoleOf returns the role of a connection's other side, or "" if it has shown no certificate.
func (id *Identity) RoleOf(state tls.ConnectionState) Role {
	if len(state.VerifiedChains) == 0 {
		return ""
	}
	for _, role := range []Role{RoleServer, RoleNode} {
		if slices.Contains(state.VerifiedChains[0][0].DNSNames, id.nameOf(role)) {
			return role
		}
	}
	return RoleUser
}
