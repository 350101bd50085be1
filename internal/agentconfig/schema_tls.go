package agentconfig

const noTLS = "drover has no TLS yet, and will not send in the clear what was meant to be encrypted; remove this to run unprotected"

// TLSConfig is the tls block.
type TLSConfig struct{}

func (l *loader) tlsBlock() rule {
	return l.block(keys{"http": refuseTrue(noTLS), "rpc": refuseTrue(noTLS)},
		`ca_file cert_file key_file rpc_upgrade_mode tls_cipher_suites tls_min_version
		tls_prefer_server_cipher_suites verify_https_client verify_server_hostname`)
}

func (l *loader) checkTLS() {}
