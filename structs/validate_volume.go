package structs

import (
	"math"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
)

const maxVolumeBytes = 64 << 10 // all the text in a volume's spec, or in a report on one

// Validate returns an [*Error] of kind [ErrInvalid] that lists the spec's
// problems, or nil. Call [VolumeSpec.SetDefaults] first.
func (s *VolumeSpec) Validate() error {
	var c checker
	if c.fits("", s, maxVolumeBytes) {
		c.name("name", s.Name)
		if s.Pool != "" {
			c.poolName("node_pool", s.Pool)
		}
		c.volumeConstraints(s.Constraints)
		each(&c, "capability", s.AccessModes, func(mode *AccessMode) {
			oneOf(&c, "access_mode", *mode, AccessReaderOnly, AccessWriter, AccessSingleWriter, AccessMultiWriter)
		})
		c.volumeCapacity(s.CapacityMin, s.CapacityMax)
		if s.Registered() {
			c.registeredVolume(s)
		} else {
			c.createdVolume(s)
		}
	}
	return c.verdict("volume", s.Name)
}

func (c *checker) volumeConstraints(rules []Constraint) {
	each(c, "constraint", rules, func(rule *Constraint) {
		if rule.Operator == OpDistinctHosts || rule.Operator == OpDistinctProperty {
			c.failf("operator", "%s compares allocations; remove it, as volumes of one name are always on different nodes", rule.Operator)
			return
		}
		c.constraintAttribute(rule.Attribute)
		c.comparison(rule, onTask)
	})
}

func (c *checker) volumeCapacity(least, most int64) {
	switch {
	case least < 0:
		c.failf("capacity_min", "%d is too low; use 0 or more", least)
	case most != 0 && most < least:
		c.failf("capacity_max", "%d bytes is less than capacity_min, which is %d", most, least)
	}
}

func (c *checker) registeredVolume(s *VolumeSpec) {
	if s.NodeID == "" && s.ID == "" {
		c.failf("node_id", "missing; give the ID of the node that has the directory")
	}
	if s.SnapshotID != "" {
		c.failf("snapshot_id", "a registered directory keeps what it holds; remove host_path to create a volume from the snapshot")
	}
	if strings.ContainsRune(s.HostPath, 0) {
		c.failf("host_path", "%s has a NUL byte", quote(s.HostPath))
	}
}

func (c *checker) createdVolume(s *VolumeSpec) {
	if s.Plugin != MkdirPlugin {
		c.failf("plugin_id", "drover runs no plugin such as %s; use %q, or make the directory yourself and register it", quote(s.Plugin), MkdirPlugin)
		return
	}
	c.Enter("parameters")
	inKeyOrder(s.Parameters, func(key, value string) {
		switch key {
		case "mode":
			if _, err := strconv.ParseUint(value, 8, 12); err != nil {
				c.failf(key, `%s is not a mode in octal, such as "0755"`, quote(value))
			}
		case "uid", "gid":
			if _, err := strconv.ParseUint(value, 10, 31); err != nil {
				c.failf(key, "%s is not a number from 0 to %d", quote(value), math.MaxInt32)
			}
		default:
			known := []string{"mode", "uid", "gid"}
			c.failf("", "%s is not one of %s%s", quote(key), listed(known), suggest.Hint(key, known))
		}
	})
	c.Leave()
}

// Validate returns an [*Error] of kind [ErrInvalid] if the snapshot's name is unfit, or nil.
func (s *VolumeSnapshot) Validate() error {
	var c checker
	if s.Name != "" {
		c.name("name", s.Name)
	}
	return c.verdict("the snapshot", "")
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the report's
// problems, or nil.
func (r *VolumeReport) Validate() error {
	var c checker
	if c.fits("", r, maxVolumeBytes) {
		c.id("ID", r.ID)
	}
	return c.verdict("the report on volume", r.ID)
}
