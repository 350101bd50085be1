package docker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
)

const megabyte = 1 << 20

func (s *spec) addLimits() error {
	if pids := cmp.Or(s.config.PidsLimit, s.driver.config.PidsLimit); pids != 0 {
		s.host.PidsLimit = &pids
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Ulimit)) {
		limit := s.config.Ulimit[name]
		s.host.Ulimits = append(s.host.Ulimits, &container.Ulimit{Name: name, Soft: limit.soft, Hard: limit.hard})
	}
	return errors.Join(s.limitMemory(), s.limitCPU())
}

func (s *spec) limitMemory() error {
	limits, hard := s.task.Limits, int(s.config.MemoryLimitMB)
	if hard != 0 && hard < limits.MemoryMB {
		return fmt.Errorf("memory_hard_limit: %d MB is less than the task's memory of %d MB", hard, limits.MemoryMB)
	}
	ceiling := max(limits.MemoryMaxMB, hard)
	if ceiling != limits.MemoryMB {
		s.host.MemoryReservation = int64(limits.MemoryMB) * megabyte
	}
	s.host.MemoryReservation = cmp.Or(int64(s.config.reservation), s.host.MemoryReservation)
	s.host.Memory = int64(ceiling) * megabyte
	s.host.MemorySwap = s.host.Memory // the limit on both together
	s.host.MemorySwappiness = s.config.swappiness
	// A kernel that does not count swap can only be told to avoid it.
	if ceiling > 0 && !s.engine.info.SwapLimit && s.engine.info.CgroupVersion != "2" {
		s.host.MemorySwappiness = new(int64)
	}
	return nil
}

func (s *spec) limitCPU() error {
	// The kernel's bounds. Times are in microseconds.
	const minShares, maxShares, minQuota, defaultPeriod = 2, 262144, 1000, 100_000
	limits := s.task.Limits
	if limits.CPU > 0 {
		s.host.CPUShares = int64(min(max(limits.CPU, minShares), maxShares))
	}
	if len(limits.Cores) > 0 && s.config.CPUSet != "" {
		return errors.New("cpuset_cpus: cannot be combined with resources.cores")
	}
	var cores []string
	for _, core := range limits.Cores {
		cores = append(cores, strconv.Itoa(core))
	}
	s.host.CpusetCpus = cmp.Or(strings.Join(cores, ","), s.config.CPUSet)
	if s.config.CPUHardLimit && limits.CPU > 0 {
		if limits.TotalCPU <= 0 {
			return errors.New("cpu_hard_limit: the machine's total CPU is not known")
		}
		s.host.CPUPeriod = cmp.Or(s.config.CPUPeriod, defaultPeriod)
		s.host.CPUQuota = max(minQuota, s.host.CPUPeriod*int64(s.engine.info.NCPU)*int64(limits.CPU)/int64(limits.TotalCPU))
	}
	return nil
}
