package agentconfig

const noDenial = "drover cannot enforce this yet, and tasks would get what it denies; remove it to allow that"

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
			"rpc":  set(&c.RPC.Advertise, parseAddress),
		}, "serf"),

		"server": l.serverBlock(),
		"client": l.clientBlock(),
		"plugin": eachKey(l.plugin),

		"autopilot":          l.autopilotBlock(),
		"leave_on_interrupt": boolean(&c.LeaveOnInterrupt),
		"leave_on_terminate": boolean(&c.LeaveOnTerminate),

		"acl":          l.aclBlock(),
		"tls":          l.tlsBlock(),
		"limits":       l.limitsBlock(),
		"telemetry":    l.telemetryBlock(),
		"enable_debug": boolean(&c.API.Profiles),
		"ui":           l.uiBlock(),
		"audit": l.block(keys{"enabled": refuseTrue("drover keeps no audit log yet; remove this to run without one")},
			"sink filter"),
	}, `consul disable_anonymous_signature enable_syslog eventlog http_api_response_headers keyring log_file log_rotate_bytes
		log_rotate_duration log_rotate_max_files plugin_dir reporting rpc sentinel syslog_facility vault`)
}
