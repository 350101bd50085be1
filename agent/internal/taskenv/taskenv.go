// Package taskenv builds a task's environment, and replaces the ${...}
// references in its job with their values on this node.
package taskenv

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

// withheld are the credentials that a task does not inherit from the agent.
var withheld = []string{
	"DROVER_TOKEN", "NOMAD_TOKEN", "NOMAD_LICENSE", "CONSUL_TOKEN", "CONSUL_HTTP_TOKEN", "VAULT_TOKEN",
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS",
}

// Host is what a node contributes to each of its tasks' environments.
type Host struct {
	Node      *structs.Node
	Region    string
	Inherited []string // as NAME=value
}

// Env is the environment of one task.
type Env struct {
	Vars map[string]string
	host Host
}

// IP returns the node's address.
func (h Host) IP() string {
	if len(h.Node.Addresses) == 0 {
		return ""
	}
	return h.Node.Addresses[0].IP
}

// View is how a task sees the machine.
type View struct {
	Dir      allocdir.Dir
	Confined bool // it has a root of its own, and inherits nothing
}

// ForGroup returns what the blocks of a group, outside any task, can refer to.
func (h Host) ForGroup(alloc *structs.Allocation) Env {
	e := Env{Vars: map[string]string{}, host: h}
	e.addAllocation(alloc)
	e.addMeta(alloc.Job.Origin, alloc.Job.Meta, alloc.Job.Group(alloc.Group).Meta)
	return e
}

// For returns a task's environment: what is inherited, the NOMAD_ variables, the
// task's own, and then its templates', each of which overrides those before.
func (h Host) For(alloc *structs.Allocation, task *structs.Task, view View, fromTemplates map[string]string) Env {
	e := Env{Vars: map[string]string{}, host: h}
	if !view.Confined {
		e.inherit()
	}
	e.addAllocation(alloc)
	e.addTask(task, view)
	e.addLimits(alloc, task)
	e.addCustomResources(alloc.Claims, task.Name)
	e.addMeta(alloc.Job.Origin, alloc.Job.Meta, alloc.Job.Group(alloc.Group).Meta, task.Meta)
	maps.Copy(e.Vars, fromTemplates) // for the task's own to refer to
	maps.Copy(e.Vars, e.ExpandAll(task.Env))
	maps.Copy(e.Vars, fromTemplates)
	return e
}

func (e Env) inherit() {
	for _, entry := range e.host.Inherited {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" && !slices.Contains(withheld, name) {
			e.Vars[name] = value
		}
	}
}

func (e Env) addAllocation(alloc *structs.Allocation) {
	maps.Copy(e.Vars, map[string]string{
		"NOMAD_ALLOC_ID":       alloc.ID,
		"NOMAD_SHORT_ALLOC_ID": alloc.ID[:min(8, len(alloc.ID))],
		"NOMAD_ALLOC_NAME":     alloc.Name(),
		"NOMAD_ALLOC_INDEX":    strconv.Itoa(alloc.Index),
		"NOMAD_JOB_ID":         alloc.Job.ID,
		"NOMAD_JOB_NAME":       alloc.Job.Name,
		"NOMAD_NAMESPACE":      alloc.Job.Namespace,
		"NOMAD_GROUP_NAME":     alloc.Group,
		"NOMAD_DC":             e.host.Node.Datacenter,
		"NOMAD_REGION":         e.host.Region,
	})
	if origin := alloc.Job.Origin; origin != nil {
		e.Vars["NOMAD_JOB_PARENT_ID"] = origin.ParentID
	}
	if alloc.Claims != nil {
		e.addPorts(alloc.Claims.Ports)
	}
}

func (e Env) addTask(task *structs.Task, view View) {
	own := view.Dir.Task(task.Name)
	shared, local, secrets := view.Dir.Shared(), own.Local, own.Secrets
	if view.Confined {
		shared, local, secrets = driver.SharedPath, driver.LocalPath, driver.SecretsPath
	}
	maps.Copy(e.Vars, map[string]string{
		"NOMAD_TASK_NAME": task.Name, "NOMAD_ALLOC_DIR": shared, "NOMAD_TASK_DIR": local, "NOMAD_SECRETS_DIR": secrets,
	})
}

func (e Env) addLimits(alloc *structs.Allocation, task *structs.Task) {
	limits := LimitsOf(alloc, task, e.host.Node)
	e.Vars["NOMAD_CPU_LIMIT"] = strconv.Itoa(limits.CPU)
	e.Vars["NOMAD_MEMORY_LIMIT"] = strconv.Itoa(limits.MemoryMB)
	if limits.MemoryMaxMB > limits.MemoryMB {
		e.Vars["NOMAD_MEMORY_MAX_LIMIT"] = strconv.Itoa(limits.MemoryMaxMB)
	}
	var ids []string
	for _, id := range limits.Cores {
		ids = append(ids, strconv.Itoa(id))
	}
	if ids != nil {
		e.Vars["NOMAD_CPU_CORES"] = strings.Join(ids, ",")
	}
}

func (e Env) addCustomResources(claims *structs.Claims, task string) {
	if claims == nil {
		return
	}
	for _, claim := range claims.Custom {
		if claim.Task != task {
			continue
		}
		name := "DROVER_RESOURCE_" + strings.Map(shellSafe, strings.ToUpper(claim.Resource))
		e.Vars[name] = strconv.Itoa(claim.Count)
		if len(claim.IDs) > 0 {
			e.Vars[name+"_IDS"] = strings.Join(claim.IDs, ",")
		}
	}
}

// LimitsOf returns what a task of an allocation may use.
func LimitsOf(alloc *structs.Allocation, task *structs.Task, node *structs.Node) driver.Limits {
	asked := task.Resources
	limits := driver.Limits{
		CPU: asked.CPU + asked.Cores*node.CoreMHz(), TotalCPU: node.Capacity.CPU, MemoryMB: asked.MemoryMB, MemoryMaxMB: asked.MemoryMB,
	}
	if alloc.MayBurst && asked.MemoryMaxMB != 0 {
		limits.MemoryMaxMB = max(0, asked.MemoryMaxMB)
	}
	if alloc.Claims != nil {
		for _, claim := range alloc.Claims.Cores {
			if claim.Task == task.Name {
				limits.Cores = claim.IDs
			}
		}
	}
	return limits
}

func (e Env) addPorts(ports []structs.PortClaim) {
	for _, p := range ports {
		outer := strconv.Itoa(p.Port)
		inner := outer
		if p.To > 0 {
			inner = strconv.Itoa(p.To)
		}
		address := net.JoinHostPort(p.IP, outer)
		for kind, value := range map[string]string{
			"PORT": inner, "ALLOC_PORT": inner, "HOST_PORT": outer,
			"IP": p.IP, "HOST_IP": p.IP, "ADDR": address, "HOST_ADDR": address,
		} {
			e.setLabelled("NOMAD_"+kind+"_", p.Label, value)
		}
	}
}

func (e Env) addMeta(origin *structs.Origin, outermostFirst ...map[string]string) {
	merged := map[string]string{}
	for _, meta := range outermostFirst {
		maps.Copy(merged, meta)
	}
	given := merged
	if merged = e.ExpandAll(given); origin != nil {
		for _, key := range origin.MetaKeys { // Whoever may dispatch a job may not read its environment.
			if value, set := given[key]; set {
				merged[key] = value
			}
		}
	}
	keys := slices.Sorted(maps.Keys(merged))
	for _, key := range keys {
		e.setLabelled("NOMAD_META_", strings.ToUpper(key), merged[key])
	}
	for _, key := range keys { // a key as written beats another's upper-case form
		e.setLabelled("NOMAD_META_", key, merged[key])
	}
}

// setLabelled sets a variable under a name that a shell can read, and under the
// label as written, which is how job files refer to it.
func (e Env) setLabelled(prefix, label, value string) {
	e.Vars[prefix+strings.Map(shellSafe, label)] = value
	if !strings.ContainsAny(label, "=\x00") {
		e.Vars[prefix+label] = value
	}
}

func shellSafe(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}
