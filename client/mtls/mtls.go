// Package mtls is the mutual TLS of a cluster.
//
// One authority signs every certificate, and a DNS name in each gives its [Role]:
// "server.global.nomad" is a server of the region "global". Whoever dials demands a
// server's certificate, and a server takes as its peer only another server, so a
// node's key cannot be used to pose as one. Both `drover tls` and `nomad tls` make
// such certificates.
//
// [Load] an [Identity], and give it to the Config of a client or a server.
package mtls

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"sync/atomic"

	"github.com/drover-sched/drover/internal/pki"
)

// Role is what a certificate lets its holder be.
type Role string

// The roles. A certificate of the cluster's authority that names none is a user's.
const (
	RoleServer Role = "server" // may answer calls, and join the servers
	RoleNode   Role = "client" // may register a node
	RoleUser   Role = "cli"    // may only call
)

// Name returns the DNS name that gives a certificate this role in a region.
func (r Role) Name(region string) string { return string(r) + "." + region + ".nomad" }

// Config describes an [Identity].
type Config struct {
	// CA is the PEM file of the authorities to trust. It holds several while one
	// replaces another. Empty trusts none.
	CA string
	// Cert and Key are the PEM files of this party's certificate, which any
	// intermediate authorities follow, and of its private key.
	Cert, Key string
	// Region is the cluster's. The default is "global".
	Region string
	// Role, if given, is one that the certificate must have, from an authority in CA.
	Role Role

	// MinVersion is the oldest version of TLS to use. It is never less than 1.2.
	MinVersion uint16
	// CipherSuites limits those of TLS 1.2. Nil means Go's defaults.
	CipherSuites []uint16
}

// Identity is a party's certificate, and the authorities that it trusts. It is safe for concurrent use.
type Identity struct {
	current atomic.Pointer[material]
}

// Load reads and checks the files. An error names the file at fault, and the cure.
func Load(config Config) (*Identity, error) {
	id := &Identity{}
	if err := id.Reload(config); err != nil {
		return nil, err
	}
	return id, nil
}

// Reload is [Load] for an identity in use. Open connections stay as they are, and
// if it fails, nothing changes.
func (id *Identity) Reload(config Config) error {
	next, err := read(config)
	if err == nil {
		id.current.Store(next)
	}
	return err
}

// Role returns the role of the identity's own certificate.
func (id *Identity) Role() Role {
	m := id.current.Load()
	return m.roleOf(m.pair.Chain[0])
}

// Chain returns the identity's certificate, and then the authorities that it rests
// on. It stops working when any of them expires. They must not be changed.
func (id *Identity) Chain() []*x509.Certificate { return id.current.Load().chain }

// RoleOf returns the role of a connection's other side, or "" if it has proved none.
func (id *Identity) RoleOf(state tls.ConnectionState) Role {
	if len(state.VerifiedChains) == 0 {
		return ""
	}
	return id.current.Load().roleOf(state.VerifiedChains[0][0])
}

// DialConfig returns the configuration for one connection to a server, whose certificate
// must have [RoleServer]. Call it for each connection, so that a reload takes effect.
func (id *Identity) DialConfig() *tls.Config {
	m := id.current.Load()
	config := m.baseConfig()
	config.RootCAs, config.GetClientCertificate, config.ServerName = m.authorities, m.pair.Offer, RoleServer.Name(m.Region)
	config.VerifyConnection = func(state tls.ConnectionState) error { // A wildcard satisfies ServerName.
		if theirs := state.PeerCertificates[0]; m.roleOf(theirs) != RoleServer {
			return pki.WrongName(theirs, config.ServerName)
		}
		return nil
	}
	return config
}

// ListenConfig returns the configuration for one connection from a party with a certificate
// of any role. Call it for each connection, as from [tls.Config.GetConfigForClient].
func (id *Identity) ListenConfig() *tls.Config {
	m := id.current.Load()
	config := m.baseConfig()
	config.ClientCAs, config.ClientAuth, config.Certificates = m.authorities, tls.RequireAndVerifyClientCert, []tls.Certificate{*m.pair.TLS()}
	return config
}

// baseConfig resumes no session, so each connection is judged by the authorities of its time.
func (m *material) baseConfig() *tls.Config {
	return &tls.Config{MinVersion: max(m.MinVersion, tls.VersionTLS12), CipherSuites: m.CipherSuites, SessionTicketsDisabled: true}
}

func (m *material) roleOf(certificate *x509.Certificate) Role {
	for _, role := range []Role{RoleServer, RoleNode} {
		if slices.Contains(certificate.DNSNames, role.Name(m.Region)) {
			return role
		}
	}
	return RoleUser
}
