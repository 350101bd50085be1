package agentconfig

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/mtls"
)

const tlsFiles = ` ca_file = "ca" cert_file = "cert" key_file = "key" `

func TestTheTLSBlock(t *testing.T) {
	c, warnings, err := loadDev(t, `tls {`+tlsFiles+`
  http = true  rpc = "true"  verify_https_client = true  verify_server_hostname = true  rpc_upgrade_mode = false
  tls_min_version   = "tls13"
  tls_cipher_suites = "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
}`)
	must.NoError(t, err)
	must.SliceEmpty(t, warnings)
	must.True(t, c.TLS.HTTP && c.TLS.RPC && c.TLS.VerifyHTTPSClient)
	must.Eq(t, mtls.Config{
		CA: "ca", Cert: "cert", Key: "key", MinVersion: tls.VersionTLS13,
		CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
	}, c.TLS.Identity)
}

func TestTLSThatWouldProtectLessThanAskedIsRefused(t *testing.T) {
	for block, want := range map[string]string{
		`rpc = true`: "needs tls.cert_file and tls.key_file",
		`rpc = true cert_file = "a" key_file = "b"`:                             "needs tls.ca_file",
		`http = true verify_https_client = true cert_file = "a" key_file = "b"`: "needs tls.ca_file",
		tlsFiles + `rpc = true verify_https_client = true`:                      "tls.http is off",
		tlsFiles + `http = true verify_server_hostname = true`:                  "tls.rpc is off",
		`tls_min_version = "1.3"`:                                               "must be tls12 or tls13",
		`tls_cipher_suites = "TLS_RSA_WITH_RC4_128_SHA"`:                        "no longer safe",
	} {
		_, _, err := loadDev(t, "tls {"+block+"}")
		must.ErrorContains(t, err, want)
	}
}

func TestInertTLSSettingsWarn(t *testing.T) {
	for block, want := range map[string]string{
		``: "nothing is encrypted",
		`rpc = true verify_server_hostname = false`: "always checks",
		`rpc = true rpc_upgrade_mode = true`:        "no connection in the clear",
		`rpc = true tls_min_version = "tls10"`:      "nothing older than tls12",
	} {
		_, warnings, err := loadDev(t, "tls {"+tlsFiles+block+"}")
		must.NoError(t, err)
		must.Len(t, 1, warnings)
		must.StrContains(t, warnings[0], want)
	}
}

func TestAListenerBeyondLoopbackNeedsTLSAndAccessControl(t *testing.T) {
	for _, c := range []struct {
		http, rpc, acl bool
		want           []string
	}{
		{false, false, false, []string{"Set tls.http and acl.enabled,", "Set tls.rpc and acl.enabled,"}},
		{true, true, false, []string{"HTTP on 0.0.0.0:4646 without access control", "RPC on 0.0.0.0:4647 without access control"}},
		{true, false, true, []string{"RPC on 0.0.0.0:4647 without TLS:"}},
		{false, true, true, []string{"HTTP on 0.0.0.0:4646 without TLS:"}},
		{true, true, true, nil},
	} {
		l := &loader{config: defaults(true)}
		l.config.BindAddr, l.config.TLS.HTTP, l.config.TLS.RPC, l.config.ACL.Enabled = "0.0.0.0", c.http, c.rpc, c.acl
		l.checkListeners()
		must.Len(t, len(c.want), l.faults)
		for i, want := range c.want {
			must.ErrorContains(t, l.faults[i], want)
		}
	}
}

func TestFaultsDoNotQuoteSecrets(t *testing.T) {
	for _, text := range []string{
		`server { join_token = hunter2 }`,
		`server { join_token "hunter2" }`,
		`server { join_token = "hunter2\400" }`,
		`server { join_token = "hunter2\q" }`,
		`server { join_token = "hunter2 }`,
		`server { join_token = ["hunter2"] }`,
		`server { join_token = [hunter2] }`,
		`server { join_tokn = "hunter2" }`,
		`server { encrypt = "hunter2" enabled = 2 }`,
		`server { retry_join = ["provider=aws secret_access_key=hunter2"] }`,
		`client { servers = ["ada:hunter2@example.com"] }`,
		`{"server": {"join_token": hunter2}}`,
	} {
		_, warnings, err := loadDev(t, text)
		must.Error(t, err, must.Sprint(text))
		must.StrNotContains(t, err.Error()+strings.Join(warnings, ""), "hunter2")
	}
}
