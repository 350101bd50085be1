package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

// clockSkew is how far behind a machine's clock may be for a new certificate to work there.
const clockSkew = 5 * time.Minute

// NewAuthority makes a certificate authority. Given domains, it can vouch for no name outside them.
func NewAuthority(subject pkix.Name, domains []string, expiry time.Time) (Pair, error) {
	return sign(nil, &x509.Certificate{
		Subject: subject, NotAfter: expiry, IsCA: true,
		KeyUsage:            x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		PermittedDNSDomains: domains, PermittedDNSDomainsCritical: len(domains) > 0,
	})
}

// Issue has an authority make a certificate, for both ends of a connection. The first name is its subject.
func (p Pair) Issue(names []string, addresses []net.IP, expiry time.Time) (Pair, error) {
	authority := p.Chain[0]
	if !authority.IsCA {
		return Pair{}, errors.New("it is not the certificate of an authority")
	} else if err := CheckDates(authority); err != nil {
		return Pair{}, fmt.Errorf("it %w", err)
	}
	issued, err := sign(&p, &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, IPAddresses: addresses, NotAfter: expiry,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return Pair{}, err
	}
	if !slices.Equal(authority.RawIssuer, authority.RawSubject) { // Others may trust only its root.
		issued.Chain = append(issued.Chain, p.Chain...)
	}
	// The authority's constraints may bar a name. That is judged at a time when both are valid.
	_, err = issued.Chain[0].Verify(x509.VerifyOptions{Roots: Pool(p.Chain[:1]), CurrentTime: minTime(expiry, authority.NotAfter)})
	return issued, err
}

func minTime(times ...time.Time) time.Time {
	return slices.MinFunc(times, time.Time.Compare).Truncate(time.Second)
}

// sign makes a key and its certificate. With no authority, the key signs for itself.
func sign(authority *Pair, template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-clockSkew), true
	if authority == nil {
		authority = &Pair{Chain: []*x509.Certificate{template}, Key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Chain[0], key.Public(), authority.Key)
	if err != nil {
		return Pair{}, err
	}
	certificate, err := x509.ParseCertificate(der)
	return Pair{Chain: []*x509.Certificate{certificate}, Key: key}, err
}

// CheckDates returns an error, worded to follow the certificate's name, unless it is valid now.
func CheckDates(certificate *x509.Certificate) error {
	switch now := time.Now(); {
	case now.After(certificate.NotAfter):
		return fmt.Errorf("expired at %s", certificate.NotAfter.Format(time.RFC3339))
	case now.Before(certificate.NotBefore):
		return fmt.Errorf("is not valid until %s, by this machine's clock", certificate.NotBefore.Format(time.RFC3339))
	}
	return nil
}
