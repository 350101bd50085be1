package agentconfig

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/drover-sched/drover/structs"
)

func (l *loader) clientBlock() rule {
	n := &l.config.Node
	return l.block(keys{
		"enabled":     boolean(&l.config.NodeEnabled),
		"servers":     l.servers,
		"server_join": l.block(keys{"retry_join": l.servers}, "retry_interval retry_max"),

		"node_class":   text(&n.Class),
		"node_pool":    text(&n.Pool),
		"meta":         eachKey(pair(&n.Meta, parseText)),
		"options":      eachKey(l.option),
		"host_volume":  eachKey(l.hostVolume),
		"host_network": eachKey(l.hostNetwork),

		"host_volumes_dir":    set(&n.VolumesDir, parseAbsolutePath),
		"chroot_env":          eachKey(l.chrootEnv),
		"disable_remote_exec": boolean(&n.DisableExec),
		"artifact":            l.artifactBlock(),

		"gc_max_allocs":           set(&n.Tidying.Keep, parsePositive),
		"gc_disk_usage_threshold": set(&n.Tidying.DiskPercent, parseRate),
		"gc_interval":             set(&n.Tidying.Interval, parsePeriod),
		"reconcile_interval":      set(&n.ReconcileEvery, parsePeriod),

		"network_interface": set(&n.IP, interfaceIP),
		"min_dynamic_port":  set(&n.DynamicPorts.Min, parsePort),
		"max_dynamic_port":  set(&n.DynamicPorts.Max, parsePort),

		"cpu_total_compute": count(&n.CPU),
		"memory_total_mb":   count(&n.MemoryMB),
		"node_max_allocs":   count(&n.MaxAllocs),
		"custom_resources":  eachKey(l.customResource),
		"reserved": l.block(keys{
			"cpu":            count(&n.Reserved.CPU),
			"memory":         count(&n.Reserved.MemoryMB),
			"disk":           count(&n.Reserved.DiskMB),
			"reserved_ports": set(&n.ReservedPorts, parsePortRanges),
		}, "cores"),
	}, `alloc_dir alloc_mounts_dir bind_wildcard_default_host_network bridge_network_hairpin_mode
		bridge_network_name bridge_network_subnet bridge_network_subnet_ipv6 cgroup_parent client_max_port
		client_min_port cni_config_dir cni_path cpu_disable_dmidecode disk_free_mb disk_total_mb
		drain_on_shutdown fingerprint gc_inode_usage_threshold gc_parallel_destroys gc_volumes_on_node_gc
		host_volume_plugin_dir max_kill_timeout network_speed no_host_uuid nomad_service_discovery
		preferred_address_family reservable_cores state_dir template users`)
}

func (l *loader) artifactBlock() rule {
	limits := &l.config.Node.Artifacts
	return l.block(keys{
		"http_max_size":                  set(&limits.MaxBytes, parseBytes),
		"http_read_timeout":              set(&limits.Timeout, parsePeriod),
		"decompression_size_limit":       set(&limits.MaxUnpackedBytes, parseBytes),
		"decompression_file_count_limit": set(&limits.MaxFiles, parsePositive),
	}, `disable_artifact_inspection disable_filesystem_isolation filesystem_isolation_extra_paths gcs_timeout git_timeout
		hg_timeout s3_timeout set_environment_variables`)
}

func (l *loader) customResource(e *entry) error {
	return pair(&l.config.Node.CustomResources, func(text string) (int, error) {
		amount, err := parseCount(text)
		if err != nil {
			return 0, err
		}
		return amount, checkCustomResource(e.key, amount)
	})(e)
}

// checkCustomResource asks now what the server would say, while the line is known.
func checkCustomResource(name string, amount int) error {
	node := structs.Node{NodeSpec: structs.NodeSpec{Custom: map[string]int{name: amount}}}
	if refusal, ok := errors.AsType[*structs.Error](node.Validate()); ok {
		for _, problem := range refusal.Problems {
			if slices.Contains(problem.Field, "custom_resources") {
				return errors.New(problem.Message)
			}
		}
	}
	return nil
}

func (l *loader) option(e *entry) error {
	switch e.key {
	case "driver.raw_exec.enable":
		return boolean(&l.config.Node.EnableRawExec)(e)
	case "docker.privileged.enabled":
		return boolean(&l.config.Node.Docker.AllowPrivileged)(e)
	case "docker.volumes.enabled":
		return boolean(&l.config.Node.Docker.AllowHostPaths)(e)
	case "docker.endpoint":
		return text(&l.config.Node.Docker.Endpoint)(e)
	case "docker.auth.config":
		return text(&l.config.Node.Docker.AuthFile)(e)
	case "driver.allowlist", "driver.whitelist":
		return l.driverList(allowList)(e)
	case "driver.denylist", "driver.blacklist":
		return l.driverList(denyList)(e)
	case "env.denylist", "env.blacklist", "user.denylist", "user.blacklist", "user.checked_drivers":
		return refuseAny(noDenial)(e)
	}
	return l.inert(e)
}

func (l *loader) hostVolume(e *entry) error {
	n := &l.config.Node
	volume := n.HostVolumes[e.key]
	err := l.block(keys{"path": set(&volume.Path, parseAbsolutePath), "read_only": boolean(&volume.ReadOnly)}, "")(e)
	if err == nil && volume.Path == "" {
		return e.faultf("needs a path")
	}
	if n.HostVolumes == nil {
		n.HostVolumes = map[string]structs.HostVolume{}
	}
	n.HostVolumes[e.key] = volume
	return err
}

// hostNetwork reserves its ports on every address, as a node has one list of them.
func (l *loader) hostNetwork(e *entry) error {
	n := &l.config.Node
	var device string
	var cidr netip.Prefix
	var reserved []structs.PortRange
	err := l.block(keys{"interface": text(&device), "cidr": set(&cidr, netip.ParsePrefix), "reserved_ports": set(&reserved, parsePortRanges)}, "")(e)
	if err != nil {
		return err
	}
	if device == "" && !cidr.IsValid() {
		return e.faultf("needs a cidr or an interface")
	}
	ip, err := findIP(device, cidr)
	if err != nil {
		l.warnf(e, "left out, as %v", err) // One file often serves machines with different networks.
		return nil
	}
	if n.HostNetworks == nil {
		n.HostNetworks = map[string]string{}
	}
	n.HostNetworks[e.key], l.networkPorts = ip, append(l.networkPorts, reserved...)
	return nil
}
