// Package pki reads and makes certificates, and says why a TLS handshake failed.
package pki

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes leaves room for a system's whole bundle of authorities.
const maxFileBytes = 1 << 20

// ReadCertificates returns a file's certificates, of which there is at least one.
func ReadCertificates(path string) ([]*x509.Certificate, error) {
	blocks, err := readBlocks(path, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	certificates := make([]*x509.Certificate, len(blocks))
	for i, block := range blocks {
		if certificates[i], err = x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("%s: certificate %d cannot be read: %w", path, i+1, err)
		}
	}
	return certificates, nil
}

// Pool returns a pool that, unlike a nil one, trusts these certificates alone.
func Pool(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// Pair is a certificate and its private key.
type Pair struct {
	Chain []*x509.Certificate // the certificate, and then any intermediate authorities
	Key   crypto.Signer
}

// ReadPair reads a certificate and its key, which may share a file.
func ReadPair(certPath, keyPath string) (Pair, error) {
	chain, err := ReadCertificates(certPath)
	if err != nil {
		return Pair{}, err
	}
	key, err := readKey(keyPath)
	if err != nil {
		return Pair{}, err
	}
	if public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool }); !ok || !public.Equal(chain[0].PublicKey) {
		return Pair{}, fmt.Errorf("%s is not the key of the certificate in %s; use the two files that were made together", keyPath, certPath)
	}
	return Pair{Chain: chain, Key: key}, nil
}

// TLS returns the pair as a connection takes it.
func (p Pair) TLS() *tls.Certificate {
	out := &tls.Certificate{Leaf: p.Chain[0], PrivateKey: p.Key}
	for _, certificate := range p.Chain {
		out.Certificate = append(out.Certificate, certificate.Raw)
	}
	return out
}

// Offer is for [tls.Config.GetClientCertificate]. It shows the certificate even to
// a listener that names other authorities, whose refusal then gives the true reason.
func (p Pair) Offer(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return p.TLS(), nil }

// PEM returns the content of the pair's two files.
func (p Pair) PEM() (cert, key []byte, err error) {
	for _, certificate := range p.Chain {
		cert = append(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	der, err := x509.MarshalPKCS8PrivateKey(p.Key)
	return cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

func readKey(path string) (crypto.Signer, error) {
	blocks, err := readBlocks(path, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	var key any
	switch block := blocks[0]; {
	case strings.HasPrefix(block.Type, "ENCRYPTED") || block.Headers["DEK-Info"] != "":
		return nil, fmt.Errorf("%s is locked with a passphrase; make a copy without one with `openssl pkey`", path)
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		return signer, nil
	}
	return nil, fmt.Errorf("%s holds no RSA, ECDSA or Ed25519 key that can be read", path)
}

// readBlocks returns the blocks whose type ends in kind. A damaged block is an
// error, where package pem would skip it and so drop an authority unnoticed.
func readBlocks(path, kind string) (blocks []*pem.Block, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	unread := bytes.Count(text, []byte("-----BEGIN"))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if unread--; strings.HasSuffix(block.Type, kind) {
			blocks = append(blocks, block)
		}
	}
	switch {
	case unread > 0:
		return nil, fmt.Errorf("%s is damaged or cut short; copy it again", path)
	case len(blocks) == 0:
		return nil, fmt.Errorf("%s holds no %s in PEM form, which begins with -----BEGIN %s-----", path, strings.ToLower(kind), kind)
	}
	return blocks, nil
}

// readText undoes what editors and pasting do: other encodings and line ends, indents and blank lines.
func readText(path string) ([]byte, error) {
	if strings.Contains(path, "-----BEGIN") { // It may be a key, so no error must quote it.
		return nil, errors.New("a certificate or key is given by the name of its file, not by its content")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(raw) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	var text []byte
	for line := range bytes.FieldsFuncSeq(raw, func(c rune) bool { return c == '\r' || c == '\n' }) {
		text = append(append(text, bytes.Trim(line, " \t\u00a0\ufeff")...), '\n')
	}
	return text, nil
}
