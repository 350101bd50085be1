package agentconfig

const (
	noACL    = "drover has no access control yet, and will not run without it where it was asked for; remove this to run unprotected"
	noTLS    = "drover has no TLS yet, and will not send in the clear what was meant to be encrypted; remove this to run unprotected"
	noDenial = "drover cannot enforce this yet, and tasks would get what it denies; remove it to allow that"
)

func (l *loader) schema() rule {
	c := l.config
	return l.block(keys{
		"name":       text(&c.Node.Name),
		"region":     text(&c.Node.Region),
		"datacenter": text(&c.Node.Datacenter),
		"data_dir":   text(&c.DataDir),

		"log_level":            set(&c.LogLevel, parseLogLevel),
		"log_json":             boolean(&c.LogJSON),
		"log_include_location": boolean(&c.LogLocation),
		"disable_update_check": boolean(new(bool)), // drover never checks

		"bind_addr":       set(&c.BindAddr, parseHost),
		"insecure_listen": boolean(&c.InsecureListen),
		"addresses": l.block(keys{
			"http": set(&c.HTTP.Host, parseHost),
			"rpc":  set(&c.RPC.Host, parseHost),
		}, "serf"),
		"ports": l.block(keys{
			"http": set(&c.HTTP.Port, parsePort),
			"rpc":  set(&c.RPC.Port, parsePort),
		}, "serf"),
		"advertise": l.block(keys{
			"http": set(&c.HTTP.Advertise, parseAddress),
		}, "rpc serf"),

		"server": l.serverBlock(),
		"client": l.clientBlock(),
		"plugin": eachKey(l.plugin),

		"acl": l.block(keys{"enabled": refuseTrue(noACL)},
			"token_ttl policy_ttl role_ttl replication_token token_min_expiration_ttl token_max_expiration_ttl"),
		"tls": l.block(keys{"http": refuseTrue(noTLS), "rpc": refuseTrue(noTLS)},
			`ca_file cert_file key_file rpc_upgrade_mode tls_cipher_suites tls_min_version
			tls_prefer_server_cipher_suites verify_https_client verify_server_hostname`),
		"audit": l.block(keys{"enabled": refuseTrue("drover keeps no audit log yet; remove this to run without one")},
			"sink filter"),
	}, `autopilot consul disable_anonymous_signature enable_debug enable_syslog eventlog http_api_response_headers keyring
		leave_on_interrupt leave_on_terminate limits log_file log_rotate_bytes log_rotate_duration log_rotate_max_files
		plugin_dir reporting rpc sentinel syslog_facility telemetry ui vault`)
}
