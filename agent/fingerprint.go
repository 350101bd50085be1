package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strconv"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/drover-sched/drover/structs"
)

// assumedCoreMHz stands in for a frequency that the machine does not tell, as
// many ARM and virtual ones do not.
const assumedCoreMHz = 1000

// measureMachine describes the node but for its drivers, from local sources alone.
func measureMachine(cfg Config, home *home) (*structs.Node, error) {
	node := &structs.Node{ID: home.auth.ID, NodeSpec: structs.NodeSpec{
		Name: cfg.Name, Datacenter: cfg.Datacenter, Pool: cfg.Pool, Class: cfg.Class, Meta: cfg.Meta, HTTPAddr: cfg.HTTPAddr,
		HostVolumes: cfg.HostVolumes, Reserved: cfg.Reserved, MaxAllocs: cfg.MaxAllocs, Custom: cfg.CustomResources,
		Addresses: cfg.addresses(), DynamicPorts: cfg.DynamicPorts, ReservedPorts: cfg.ReservedPorts,
		Attributes: hostAttributes(cfg),
	}}
	measureCPU(node, cfg)
	if err := measureMemory(node, cfg); err != nil {
		return nil, fmt.Errorf("agent: measuring memory: %w", err)
	}
	if err := measureDisk(node, home.path); err != nil {
		return nil, fmt.Errorf("agent: measuring the disk of %s: %w", home.path, err)
	}
	maps.DeleteFunc(node.Attributes, func(_, value string) bool { return value == "" })
	node.SetDefaults()
	return node.Copy(), nil // apart from the caller's maps
}

// hostAttributes leaves empty what the machine does not tell.
func hostAttributes(cfg Config) map[string]string {
	hostname, _ := os.Hostname()
	osName, _, osVersion, _ := host.PlatformInformation()
	kernelVersion, _ := host.KernelVersion()
	kernelArch, _ := host.KernelArch()
	return map[string]string{
		"kernel.name": runtime.GOOS, "kernel.version": kernelVersion, "kernel.arch": kernelArch,
		"os.name": osName, "os.version": osVersion,
		"drover.version": cfg.Version, "nomad.version": cfg.Version,
		"nomad.service_discovery":   "true",
		"unique.hostname":           hostname,
		"unique.network.ip-address": cfg.IP,
		"unique.advertise.address":  cfg.HTTPAddr,
	}
}

func measureCPU(node *structs.Node, cfg Config) {
	cores, _ := cpu.Counts(true)
	node.TotalCores = cmp.Or(cores, runtime.NumCPU())
	for id := range node.TotalCores {
		node.ReservableCores = append(node.ReservableCores, id)
	}
	coreMHz := assumedCoreMHz
	info, _ := cpu.Info()
	if len(info) > 0 {
		node.Attributes["cpu.modelname"] = info[0].ModelName
	}
	if len(info) > 0 && info[0].Mhz >= 100 { // anything less is in some other unit
		coreMHz = int(info[0].Mhz)
		node.Attributes["cpu.frequency"] = strconv.Itoa(coreMHz)
	} else if cfg.CPU == 0 {
		cfg.Logger.Warn("the CPU's frequency is unknown; set the total CPU to correct the guess", "mhz_per_core", coreMHz)
	}
	node.Capacity.CPU = cmp.Or(cfg.CPU, coreMHz*node.TotalCores)
	maps.Copy(node.Attributes, map[string]string{
		"cpu.arch":            runtime.GOARCH,
		"cpu.numcores":        strconv.Itoa(node.TotalCores),
		"cpu.reservablecores": strconv.Itoa(len(node.ReservableCores)),
		"cpu.totalcompute":    strconv.Itoa(node.Capacity.CPU),
		"cpu.usablecompute":   strconv.Itoa(node.Allocatable().CPU),
	})
}

func measureMemory(node *structs.Node, cfg Config) error {
	total := uint64(cfg.MemoryMB) << 20
	if total == 0 {
		memory, err := mem.VirtualMemory()
		if err != nil {
			return err
		}
		total = memory.Total
	}
	node.Capacity.MemoryMB = int(total >> 20)
	node.Attributes["memory.totalbytes"] = strconv.FormatUint(total, 10)
	return nil
}

// measureDisk offers the whole volume. Free space would count the allocations
// that are already here twice, and differ at each start.
func measureDisk(node *structs.Node, path string) error {
	usage, err := diskUsage(context.Background(), path)
	if err != nil {
		return err
	}
	node.Capacity.DiskMB = int(usage.Size >> 20)
	node.Attributes["unique.storage.volume"] = usage.Device
	node.Attributes["unique.storage.bytestotal"] = strconv.FormatUint(usage.Size, 10)
	node.Attributes["unique.storage.bytesfree"] = strconv.FormatUint(usage.Available, 10)
	return nil
}
