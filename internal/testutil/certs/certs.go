// Package certs makes real certificates for tests, as files in a temporary folder.
package certs

import (
	"crypto/x509/pkix"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/pki"
)

// Year is how long certificates last, unless a test says otherwise.
const Year = 365 * 24 * time.Hour

// Authority signs a test's certificates.
type Authority struct {
	File string
	t    testing.TB
	pair pki.Pair
}

// NewAuthority makes an authority that lasts five years.
func NewAuthority(t testing.TB, name string) *Authority {
	pair, err := pki.NewAuthority(pkix.Name{CommonName: name}, nil, time.Now().Add(5*Year))
	must.NoError(t, err)
	file, _ := save(t, pair)
	return &Authority{File: file, t: t, pair: pair}
}

// Issue makes a certificate for some names and 127.0.0.1.
func (a *Authority) Issue(life time.Duration, names ...string) mtls.Config {
	pair, err := a.pair.Issue(names, []net.IP{net.IPv4(127, 0, 0, 1)}, time.Now().Add(life))
	must.NoError(a.t, err)
	cert, key := save(a.t, pair)
	return mtls.Config{CA: a.File, Cert: cert, Key: key}
}

// Identity makes and loads a certificate for a role in the default region.
func (a *Authority) Identity(role mtls.Role) *mtls.Identity {
	return Load(a.t, a.Issue(Year, role.Name("global")))
}

// Load is [mtls.Load] for files that must be good.
func Load(t testing.TB, config mtls.Config) *mtls.Identity {
	id, err := mtls.Load(config)
	must.NoError(t, err)
	return id
}

func save(t testing.TB, pair pki.Pair) (certFile, keyFile string) {
	cert, key, err := pair.PEM()
	must.NoError(t, err)
	folder := t.TempDir()
	certFile, keyFile = filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem")
	must.NoError(t, os.WriteFile(certFile, cert, 0o600))
	must.NoError(t, os.WriteFile(keyFile, key, 0o600))
	return certFile, keyFile
}
