package agentconfig

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/client/mtls"
)

// TLSConfig is the tls block.
type TLSConfig struct {
	HTTP, RPC         bool
	VerifyHTTPSClient bool
	Identity          mtls.Config // Whoever loads it fills in the region and role.

	verifyServer bool
}

func (l *loader) tlsBlock() rule {
	c := &l.config.TLS
	return l.block(keys{
		"http":                boolean(&c.HTTP),
		"rpc":                 boolean(&c.RPC),
		"ca_file":             text(&c.Identity.CA),
		"cert_file":           text(&c.Identity.Cert),
		"key_file":            text(&c.Identity.Key),
		"verify_https_client": boolean(&c.VerifyHTTPSClient),
		"tls_min_version":     l.minTLSVersion,
		"tls_cipher_suites":   set(&c.Identity.CipherSuites, parseCipherSuites),

		"verify_server_hostname": l.fixedSwitch(&c.verifyServer, true, "drover always checks that a server's certificate is a server's"),
		"rpc_upgrade_mode":       l.fixedSwitch(new(bool), false, "with tls.rpc on, drover takes no connection in the clear"),
	}, "tls_prefer_server_cipher_suites")
}

// fixedSwitch warns of a switch that is set to the less safe of its values, which drover lacks.
func (l *loader) fixedSwitch(asked *bool, always bool, why string) rule {
	return func(e *entry) error {
		err := boolean(asked)(e)
		if err == nil && *asked != always {
			l.warnf(e, "ignored: %s", why)
		}
		return err
	}
}

func (l *loader) minTLSVersion(e *entry) error {
	return set(&l.config.TLS.Identity.MinVersion, func(text string) (uint16, error) {
		switch text {
		case "tls13":
			return tls.VersionTLS13, nil
		case "tls10", "tls11":
			l.warnf(e, "ignored: drover uses nothing older than tls12")
		case "tls12", "":
		default:
			return 0, fmt.Errorf("must be tls12 or tls13, not %q", text)
		}
		return tls.VersionTLS12, nil
	})(e)
}

// parseCipherSuites reads names between commas. Nomad's for ChaCha20 lack the hash.
func parseCipherSuites(text string) (ids []uint16, err error) {
	safe := tls.CipherSuites()
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		at := slices.IndexFunc(safe, func(s *tls.CipherSuite) bool { return s.Name == name || s.Name == name+"_SHA256" })
		if at < 0 {
			return nil, fmt.Errorf("%q is unknown or no longer safe; remove it", name)
		}
		ids = append(ids, safe[at].ID)
	}
	return ids, nil
}

func (l *loader) checkTLS() {
	c := l.config.TLS
	files := c.Identity
	if c.VerifyHTTPSClient && !c.HTTP {
		l.fail(errors.New("tls.verify_https_client would check nothing, as tls.http is off: set http = true, or remove it"))
	}
	if c.verifyServer && !c.RPC {
		l.fail(errors.New("tls.verify_server_hostname would check nothing, as tls.rpc is off: set rpc = true, or remove it"))
	}
	switch {
	case !c.HTTP && !c.RPC:
		if files.CA+files.Cert+files.Key != "" {
			l.warnings = append(l.warnings, "the tls block names files, but nothing is encrypted until it sets http = true or rpc = true")
		}
	case files.Cert == "" || files.Key == "":
		l.fail(errors.New("TLS needs tls.cert_file and tls.key_file: make them with `drover tls cert create`"))
	case files.CA == "" && (c.RPC || c.VerifyHTTPSClient):
		l.fail(errors.New("TLS needs tls.ca_file, to check others' certificates by: make one with `drover tls ca create`"))
	}
}
