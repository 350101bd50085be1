package pki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

// Mismatch is a failure to connect that comes of how the two sides are set up, and
// so will last until an operator acts.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

// The mismatches that a caller may have a cure for.
const (
	ErrUnknownAuthority Mismatch = "the other side's certificate is signed by an unknown authority"
	ErrWantsCertificate Mismatch = "the other side demands a certificate, and this side showed none"
	ErrDistrusted       Mismatch = "the other side does not trust the authority that signed this side's certificate"
	ErrOnlyHere         Mismatch = "this side uses TLS, and the other does not"
	ErrOnlyThere        Mismatch = "the other side uses TLS, and this one does not"
)

const errVersions Mismatch = "the two sides have no version of TLS in common; see tls_min_version"

// byText holds the failures that package tls gives no type, by how their text begins.
var byText = map[string]Mismatch{
	"tls: certificate required":                     ErrWantsCertificate,
	"tls: unknown certificate authority":            ErrDistrusted,
	"tls: expired certificate":                      "the other side finds that this side's certificate has expired, or is not yet valid",
	"tls: bad certificate":                          "the other side refused this side's certificate, for its authority, names or dates",
	"tls: client didn't provide a certificate":      "the other side showed no certificate",
	"tls: protocol version not supported":           errVersions,
	"tls: client offered only unsupported versions": errVersions,
}

// Explain returns the [Mismatch] behind an error of a TLS connection, or else the error.
func Explain(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return ErrUnknownAuthority
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return ErrOnlyHere
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return WrongName(wrong.Certificate, wrong.Host)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		if dates := CheckDates(invalid.Cert); dates != nil {
			return Mismatch(fmt.Sprintf("the other side's certificate %.80q %v", invalid.Cert.Subject.CommonName, dates))
		}
		return Mismatch("the other side's certificate is not valid: " + invalid.Error())
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		for start, mismatch := range byText {
			if strings.HasPrefix(cause.Error(), start) {
				return mismatch
			}
		}
	}
	return err
}

// WrongName is the mismatch of a certificate that lacks a name.
func WrongName(certificate *x509.Certificate, wanted string) Mismatch {
	return Mismatch(fmt.Sprintf("the other side's certificate is for %.200q, not for %s", Names(certificate), wanted))
}

// Names lists a certificate's DNS names and IP addresses.
func Names(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	return strings.Join(names, ", ")
}

// Refusals logs refused connections without flooding the log: each cause once a
// minute for each host, and no more than [maxRefusals] in all. Its zero value is ready.
type Refusals struct {
	mu    sync.Mutex
	since time.Time
	told  map[refusal]bool
}

const maxRefusals = 50

type refusal struct{ host, cause string }

// Log tells of a refusal, unless it has done so lately.
func (r *Refusals) Log(logger hclog.Logger, conn net.Conn, cause error) {
	host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	if r.isNews(refusal{host, cause.Error()}) {
		logger.Warn("a connection was refused; repeats are left out for a minute", "from", host, "cause", cause)
	}
}

func (r *Refusals) isNews(key refusal) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) >= time.Minute {
		r.since, r.told = time.Now(), map[refusal]bool{}
	}
	if r.told[key] || len(r.told) == maxRefusals {
		return false
	}
	r.told[key] = true
	return true
}
