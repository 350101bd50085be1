package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/drover-sched/drover/internal/pki"
)

// tlsOptions says how a command and an agent know each other over HTTPS.
type tlsOptions struct {
	caCert, caPath, cert, key, serverName, skipVerify string
}

func (o *tlsOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.caCert, "ca-cert", "", "`FILE` of the authority to trust (default $DROVER_CACERT, or the system's)")
	flags.StringVar(&o.caPath, "ca-path", "", "`DIR` of such files (default $DROVER_CAPATH)")
	flags.StringVar(&o.cert, "client-cert", "", "`FILE` of a certificate to show the agent (default $DROVER_CLIENT_CERT)")
	flags.StringVar(&o.key, "client-key", "", "`FILE` of its key (default $DROVER_CLIENT_KEY)")
	flags.StringVar(&o.serverName, "tls-server-name", "", "`NAME` to expect in the agent's certificate (default $DROVER_TLS_SERVER_NAME)")
	flags.BoolFunc("tls-skip-verify", "trust any certificate, which is unsafe (default $DROVER_SKIP_VERIFY)", func(value string) error {
		o.skipVerify = value
		return nil
	})
}

// orSettings fills in what the flags left out.
func (o tlsOptions) orSettings(setting func(string) string) tlsOptions {
	if o.caCert == "" && o.caPath == "" {
		o.caCert, o.caPath = setting("CACERT"), setting("CAPATH")
	}
	o.cert, o.key = cmp.Or(o.cert, setting("CLIENT_CERT")), cmp.Or(o.key, setting("CLIENT_KEY"))
	o.serverName, o.skipVerify = cmp.Or(o.serverName, setting("TLS_SERVER_NAME")), cmp.Or(o.skipVerify, setting("SKIP_VERIFY"))
	return o
}

func (o tlsOptions) config() (config *tls.Config, err error) {
	config = &tls.Config{ServerName: o.serverName}
	if config.InsecureSkipVerify, err = strconv.ParseBool(cmp.Or(o.skipVerify, "false")); err != nil {
		return nil, fmt.Errorf("-tls-skip-verify or DROVER_SKIP_VERIFY must be true or false, not %q", o.skipVerify)
	}
	if config.RootCAs, err = o.authorities(); err != nil {
		return nil, fmt.Errorf("cannot read the authority to trust: %w", err)
	}
	if (o.cert == "") != (o.key == "") {
		return nil, errors.New("give both -client-cert and -client-key, or neither")
	} else if o.cert == "" {
		return config, nil
	}
	pair, err := pki.ReadPair(o.cert, o.key)
	if err != nil {
		return nil, fmt.Errorf("cannot read the client certificate: %w", err)
	} else if err := pki.CheckDates(pair.Chain[0]); err != nil {
		return nil, fmt.Errorf("the certificate in %s %w; make a new one with `drover tls cert create -cli`", o.cert, err)
	}
	config.GetClientCertificate = pair.Offer
	return config, nil
}

// authorities returns nil for the system's.
func (o tlsOptions) authorities() (*x509.CertPool, error) {
	switch {
	case o.caCert != "":
		found, err := pki.ReadCertificates(o.caCert)
		return pki.Pool(found), err
	case o.caPath == "":
		return nil, nil
	}
	files, err := os.ReadDir(o.caPath)
	var all []*x509.Certificate
	for _, file := range files {
		found, _ := pki.ReadCertificates(filepath.Join(o.caPath, file.Name())) // Keys and notes may lie there too.
		all = slices.Concat(all, found)
	}
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("no file in %s holds a certificate that can be read", o.caPath)
	}
	return pki.Pool(all), err
}

// httpsClient returns nil, for Nomad's default, if there is no TLS.
func httpsClient(config *tls.Config) *http.Client {
	if config == nil {
		return nil
	}
	return &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: 10 * time.Second,
	}}
}
