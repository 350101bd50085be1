package jobspec

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
)

// extension is what a block means beyond the tags of its API struct. The
// extension's own hcl tags add arguments and blocks to that block, for what
// only HCL has. A field that JSON has too belongs in apijob.
type extension interface {
	// finish is called once the block has been decoded without faults.
	finish(d *decoder, b block)
}

// extend returns the extension of the struct that target points to, or nil.
func extend(target any) extension {
	switch t := target.(type) {
	case *apijob.Job:
		return &jobExtension{job: t}
	case *apijob.Group:
		return &groupExtension{group: t}
	case *apijob.Task:
		return &taskExtension{t}
	case *api.Constraint:
		return &constraintExtension{constraint: t}
	case *api.Affinity:
		return &affinityExtension{affinity: t}
	case *api.ScalingPolicy:
		return &scalingExtension{t}
	}
	return nil
}

type jobExtension struct {
	job     *apijob.Job
	Tasks   []*apijob.Task `hcl:"task,block"`
	Vault   *api.Vault     `hcl:"vault,block"`
	Secrets []*api.Secret  `hcl:"secret,block"`
}

func (x *jobExtension) finish(d *decoder, b block) {
	// A task outside any group gets one to itself, ahead of the others.
	var groups []*apijob.Group
	for _, task := range x.Tasks {
		groups = append(groups, &apijob.Group{TaskGroup: api.TaskGroup{Name: &task.Name}, Tasks: []*apijob.Task{task}})
		name := labelled("task", task.Name)
		written := b.place.children[name]
		b.place.add(labelled("group", task.Name), written.line).adopt(name, written)
	}
	x.job.TaskGroups = append(groups, x.job.TaskGroups...)

	for _, group := range x.job.TaskGroups {
		d.handDown(b, group.Tasks, x.Vault, x.Secrets)
	}
	if p := x.job.Periodic; p != nil && (p.Spec != nil || p.Specs != nil) {
		p.SpecType = new(api.PeriodicSpecCron)
	}
}

type groupExtension struct {
	group   *apijob.Group
	Vaults  []*api.Vault  `hcl:"vault,block"`
	Secrets []*api.Secret `hcl:"secret,block"`
}

func (x *groupExtension) finish(d *decoder, b block) {
	var vault *api.Vault
	if len(x.Vaults) > 0 {
		vault = x.Vaults[len(x.Vaults)-1] // Nomad allows several here, and uses the last
	}
	d.handDown(b, x.group.Tasks, vault, x.Secrets)
	d.sortPorts(b.place, x.group.Networks)
}

// handDown gives tasks the vault and secret blocks of the job or group around them.
func (d *decoder) handDown(b block, tasks []*apijob.Task, vault *api.Vault, secrets []*api.Secret) {
	if vault == nil && secrets == nil || d.stopped() {
		return
	}
	setVaultDefaults(vault)
	copied, _ := json.Marshal([]any{vault, secrets}) // only to know the size of each copy
	for _, task := range tasks {
		if d.spend(b.header, len(copied)); d.stopped() {
			return
		}
		task.Vault = cmp.Or(task.Vault, vault)
		task.Secrets = append(task.Secrets, secrets...)
	}
}

// sortPorts moves static ports to the list that the API keeps them in.
func (d *decoder) sortPorts(at *place, networks []*api.NetworkResource) {
	for _, network := range networks {
		ports := network.DynamicPorts
		if len(ports) == 0 {
			continue
		}
		if len(network.ReservedPorts) > 0 {
			d.warn(at.find([]string{"network"}), "reserved_ports has no effect beside port blocks; write a port block with static = N")
		}
		network.DynamicPorts, network.ReservedPorts = nil, nil
		for _, port := range ports {
			if port.Value > 0 {
				network.ReservedPorts = append(network.ReservedPorts, port)
			} else {
				network.DynamicPorts = append(network.DynamicPorts, port)
			}
		}
	}
}

type taskExtension struct{ task *apijob.Task }

func (x *taskExtension) finish(d *decoder, b block) {
	task := x.task
	if task.Resources != nil {
		d.sortPorts(b.place.find([]string{"resources"}), task.Resources.Networks)
	}
	isDefault := func(id *api.WorkloadIdentity) bool { return id.Name == "" || id.Name == "default" }
	if i := slices.IndexFunc(task.Identities, isDefault); i >= 0 {
		task.Identity = task.Identities[i]
		task.Identities = slices.Delete(task.Identities, i, i+1)
	}
	setVaultDefaults(task.Vault)
	for _, template := range task.Templates {
		setTemplateDefaults(template)
	}
}

// Nomad's output has the defaults of these two blocks, and of no other.

func setVaultDefaults(v *api.Vault) {
	if v != nil {
		v.Env = cmp.Or(v.Env, new(true))
		v.DisableFile = cmp.Or(v.DisableFile, new(false))
		v.ChangeMode = cmp.Or(v.ChangeMode, new("restart"))
	}
}

func setTemplateDefaults(t *api.Template) {
	t.ChangeMode = cmp.Or(t.ChangeMode, new("restart"))
	t.Perms = cmp.Or(t.Perms, new("0644"))
	t.Splay = cmp.Or(t.Splay, new(5*time.Second))
	t.ErrMissingKey = cmp.Or(t.ErrMissingKey, new(false))
	if script := t.ChangeScript; script != nil {
		script.Timeout = cmp.Or(script.Timeout, new(5*time.Second))
		script.FailOnError = cmp.Or(script.FailOnError, new(false))
		if script.Args == nil {
			script.Args = []string{}
		}
	}
}

type scalingExtension struct{ policy *api.ScalingPolicy }

// finish sets the type: a group scales its count, and a task the resource in the label.
func (x *scalingExtension) finish(d *decoder, b block) {
	kind := "horizontal"
	if len(b.labels) > 0 {
		resource := strings.ToLower(b.labels[0])
		if resource != "cpu" && resource != "mem" {
			d.failf(b.header, `the label of a task's scaling block must be "cpu" or "mem"`)
		} else if b.place.name != labelled(b.kind, b.labels...) {
			d.failf(b.header, "a task takes one scaling %q block", resource)
		}
		kind = "vertical_" + resource
	} else if x.policy.Max == nil {
		d.failf(b.header, `scaling needs the argument "max"`)
	}
	if x.policy.Type = cmp.Or(x.policy.Type, kind); x.policy.Type != kind {
		d.failf(b.header, "the type of this scaling block must be %q, not %q", kind, x.policy.Type)
	}
}
