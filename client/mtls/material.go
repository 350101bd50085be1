package mtls

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/internal/pki"
)

// material is one reading of an identity's files. It never changes.
type material struct {
	Config
	authorities *x509.CertPool
	pair        pki.Pair
	chain       []*x509.Certificate
}

func read(config Config) (_ *material, err error) {
	config.Region = cmp.Or(config.Region, "global")
	if config.Cert == "" || config.Key == "" || config.CA == "" && config.Role != "" {
		return nil, errors.New("TLS needs three files: the authority's certificate, this party's, and its key")
	}
	var authorities []*x509.Certificate
	if config.CA != "" {
		if authorities, err = pki.ReadCertificates(config.CA); err != nil {
			return nil, err
		}
	}
	m := &material{Config: config, authorities: pki.Pool(authorities)}
	if m.pair, err = pki.ReadPair(config.Cert, config.Key); err != nil {
		return nil, err
	}
	m.chain = m.pair.Chain
	if err := pki.CheckDates(m.chain[0]); err != nil {
		return nil, fmt.Errorf("the certificate in %s %w; %s", m.Cert, err, m.cure())
	}
	if m.Role == "" {
		return m, nil
	}
	return m, cmp.Or(m.checkRole(), m.findChain())
}

func (m *material) cure() string {
	if m.Role == "" {
		return "make a new one with `drover tls cert create`"
	}
	return fmt.Sprintf("make a new one with `drover tls cert create -%s -region %s`", m.Role, m.Region)
}

func (m *material) checkRole() error {
	own, name := m.chain[0], m.Role.Name(m.Region)
	if m.Role == RoleUser || slices.Contains(own.DNSNames, name) {
		return nil
	}
	return fmt.Errorf("the certificate in %s is for %q, but a %s in the region %q needs the name %s; %s",
		m.Cert, pki.Names(own), m.Role, m.Region, name, m.cure())
}

// findChain judges the certificate as the other side of each connection will.
func (m *material) findChain() error {
	uses := []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	if m.Role == RoleServer {
		uses = append(uses, x509.ExtKeyUsageServerAuth)
	}
	for _, use := range uses { // Verify is content with any one of several.
		chains, err := m.pair.Chain[0].Verify(x509.VerifyOptions{
			Roots: m.authorities, Intermediates: pki.Pool(m.pair.Chain[1:]), KeyUsages: []x509.ExtKeyUsage{use},
		})
		if err != nil {
			return m.distrusted(err)
		}
		m.chain = slices.MaxFunc(chains, func(a, b []*x509.Certificate) int { return a[len(a)-1].NotAfter.Compare(b[len(b)-1].NotAfter) })
	}
	return nil
}

func (m *material) distrusted(err error) error {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case isInvalid && invalid.Reason == x509.Expired:
		return fmt.Errorf("the authority in %s that signed %s %w; make a new one with `drover tls ca create`, and new certificates",
			m.CA, m.Cert, cmp.Or(pki.CheckDates(invalid.Cert), err))
	case isInvalid && invalid.Reason == x509.IncompatibleUsage:
		return fmt.Errorf("the certificate in %s must allow both client and server authentication; %s", m.Cert, m.cure())
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("the certificate in %s is signed by %q, which is not an authority in %s; add that one to the file, or %s",
			m.Cert, m.pair.Chain[0].Issuer.CommonName, m.CA, m.cure())
	}
	return fmt.Errorf("the certificate in %s is not valid under %s: %w; %s", m.Cert, m.CA, err, m.cure())
}
