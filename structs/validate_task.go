package structs

import (
	"bytes"
	"encoding/json"
	"strings"
)

func (c *checker) task(kind JobType, g *Group, t *Task) {
	c.taskName(t.Name)
	if t.Driver == "" {
		c.failf("driver", `missing task driver; give one such as "docker" or "raw_exec"`)
	}
	c.config(t.Config)
	c.resources(&t.Resources)
	c.constraints(t.Constraints, onTask)
	c.preferences(kind, t.Affinities, nil)
	c.lifecycle(t.Lifecycle)
	c.logs(t.Logs, g.Disk.SizeMB)
	policy(c, "restart", kind, true, t.Restart, func(p *RestartPolicy) {
		oneOf(c, "mode", p.Mode, RestartModeFail, RestartModeDelay)
	})
	atLeast(c, "shutdown_delay", t.ShutdownDelay, 0)
	atLeast(c, "kill_timeout", t.KillTimeout, 0)
	if u := g.Update; kind == JobTypeService && u != nil && u.ProgressDeadline > 0 && t.KillTimeout > u.ProgressDeadline {
		c.failf("kill_timeout", "%v is longer than the update block's progress_deadline of %v; shorten it or raise that",
			t.KillTimeout, u.ProgressDeadline)
	}
	c.services(g, t, t.Services)
	c.files(g, t)
}

// taskName checks a name that will also be a folder's.
func (c *checker) taskName(name string) {
	c.name("", name)
	switch {
	case strings.ContainsAny(name, `/\`):
		c.failf("", "a task's name is also its directory's, so it cannot have a slash; use a dash")
	case name == "alloc" || name == "." || name == "..":
		c.failf("", "a task's name is also its directory's, and %q is taken; choose another", name)
	}
}

func (c *checker) config(config json.RawMessage) {
	switch {
	case len(config) == 0:
	case len(config) > maxConfigBytes:
		c.failf("config", "it holds %d bytes, and the limit is %d", len(config), maxConfigBytes)
	case !json.Valid(config) || !bytes.HasPrefix(bytes.TrimSpace(config), []byte("{")):
		c.failf("config", `%s is not a JSON object such as {"command": "date"}`, quote(string(config)))
	}
}

func (c *checker) resources(r *Resources) {
	c.Enter("resources")
	defer c.Leave()
	switch {
	case r.Cores == 0:
		c.between("cpu", r.CPU, 1, maxCPU)
	case r.CPU != 0:
		c.failf("cores", "the task asks for both cores = %d and cpu = %d; keep one", r.Cores, r.CPU)
	default:
		c.between("cores", r.Cores, 1, maxCores)
	}
	c.between("memory", r.MemoryMB, minMemoryMB, maxMemoryMB)
	if limit := r.MemoryMaxMB; limit != 0 && limit != -1 && (limit < r.MemoryMB || limit > maxMemoryMB) {
		c.failf("memory_max", "%d is out of range; use the task's memory (%d) to %d, or -1 for no ceiling", limit, r.MemoryMB, maxMemoryMB)
	}
	c.custom("custom", r.Custom, 1)
	if !c.few("device", len(r.Devices), maxListed) {
		return
	}
	for _, d := range r.Devices {
		c.EnterLabelled("device", d.Name)
		c.name("", d.Name)
		c.between("count", d.Count, 1, maxDevices)
		c.constraints(d.Constraints, onDevice)
		c.affinities(d.Affinities, onDevice)
		c.Leave()
	}
}

func (c *checker) lifecycle(l Lifecycle) {
	if l == (Lifecycle{}) {
		return
	}
	c.Enter("lifecycle")
	oneOf(c, "hook", l.Hook, HookPrestart, HookPoststart, HookPoststop)
	c.Leave()
}

func (c *checker) logs(l Logs, diskMB int) {
	c.Enter("logs")
	defer c.Leave()
	before := c.problems.Len()
	c.between("max_files", l.MaxFiles, 1, maxDiskMB)
	c.between("max_file_size", l.MaxFileSizeMB, 1, maxDiskMB)
	if need := int64(l.MaxFiles) * int64(l.MaxFileSizeMB); c.problems.Len() == before && need >= int64(diskMB) {
		c.failf("", "%d files of %d MB would fill the group's ephemeral_disk of %d MB; keep fewer logs, or make its size more than %d",
			l.MaxFiles, l.MaxFileSizeMB, diskMB, need)
	}
}

// custom checks amounts of custom resources, in a request or on a node.
func (c *checker) custom(field string, amounts map[string]int, least int) {
	if len(amounts) == 0 || !c.few(field, len(amounts), maxListed) {
		return
	}
	c.Enter(field)
	defer c.Leave()
	inKeyOrder(amounts, func(name string, amount int) {
		if isShortName(name, "-_") {
			c.between(name, amount, least, maxCustom)
		} else {
			c.failf("", "%s is not a resource's name; use 1 to %d letters, digits, dashes and underscores", quote(name), maxShortNameBytes)
		}
	})
}
