package agentconfig

import (
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

func (l *loader) clientBlock() rule {
	n := &l.config.Node
	return l.block(keys{
		"enabled":     boolean(&l.config.NodeEnabled),
		"servers":     l.servers,
		"server_join": l.block(keys{"retry_join": l.servers}, "retry_interval retry_max"),

		"node_class":  text(&n.Class),
		"node_pool":   text(&n.Pool),
		"meta":        eachKey(l.meta),
		"options":     eachKey(l.option),
		"host_volume": eachKey(l.hostVolume),

		"network_interface": set(&n.IP, interfaceIP),
		"min_dynamic_port":  set(&n.DynamicPorts.Min, parsePort),
		"max_dynamic_port":  set(&n.DynamicPorts.Max, parsePort),

		"cpu_total_compute": count(&n.CPU),
		"memory_total_mb":   count(&n.MemoryMB),
		"node_max_allocs":   count(&n.MaxAllocs),
		"reserved": l.block(keys{
			"cpu":            count(&n.Reserved.CPU),
			"memory":         count(&n.Reserved.MemoryMB),
			"disk":           count(&n.Reserved.DiskMB),
			"reserved_ports": set(&n.ReservedPorts, parsePortRanges),
		}, "cores"),
	}, `alloc_dir alloc_mounts_dir artifact bind_wildcard_default_host_network bridge_network_hairpin_mode
		bridge_network_name bridge_network_subnet bridge_network_subnet_ipv6 cgroup_parent chroot_env client_max_port
		client_min_port cni_config_dir cni_path cpu_disable_dmidecode disable_remote_exec disk_free_mb disk_total_mb
		drain_on_shutdown fingerprint gc_disk_usage_threshold gc_inode_usage_threshold gc_interval gc_max_allocs
		gc_parallel_destroys gc_volumes_on_node_gc host_network host_volume_plugin_dir host_volumes_dir
		max_kill_timeout network_speed no_host_uuid nomad_service_discovery preferred_address_family
		reservable_cores state_dir template users`)
}

// servers takes a list, or the addresses between commas that the flag gives.
func (l *loader) servers(e *entry) error {
	var addresses []string
	collect := scalar(parseText, func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			address, err := parseServerAddr(text)
			if err != nil {
				return err
			}
			addresses = append(addresses, address)
		}
		return nil
	})
	for _, item := range e.items() {
		if err := collect(item); err != nil {
			return err
		}
	}
	if len(addresses) > 0 {
		l.config.ServerAddr = addresses[0]
	}
	if len(addresses) > 1 {
		l.warnf(e, "only %s is used, as a drover cluster has one server for now", addresses[0])
	}
	return nil
}

func (l *loader) meta(e *entry) error {
	n := &l.config.Node
	if n.Meta == nil {
		n.Meta = map[string]string{}
	}
	return scalar(parseText, func(value string) error {
		n.Meta[e.key] = value
		return nil
	})(e)
}

func (l *loader) option(e *entry) error {
	switch e.key {
	case "driver.raw_exec.enable":
		return boolean(&l.config.Node.EnableRawExec)(e)
	case "driver.allowlist", "driver.whitelist":
		return l.driverList(true)(e)
	case "driver.denylist", "driver.blacklist":
		return l.driverList(false)(e)
	case "env.denylist", "env.blacklist", "user.denylist", "user.blacklist", "user.checked_drivers":
		return refuseAny(noDenial)(e)
	}
	return l.inert(e)
}

// driverList notes whether a list bars raw_exec, which no other setting undoes.
func (l *loader) driverList(allows bool) rule {
	return scalar(parseText, func(list string) error {
		drivers := strings.Fields(strings.ReplaceAll(list, ",", " "))
		if len(drivers) > 0 && slices.Contains(drivers, "raw_exec") != allows {
			l.rawExecBarred = true
		}
		return nil
	})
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
