package docker

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
)

// The labels by which a later agent knows a container.
const (
	labelPrefix = "drover."
	labelDriver = labelPrefix + "driver"
	labelNode   = labelPrefix + "node_id"
	labelAlloc  = labelPrefix + "alloc_id"
	labelTask   = labelPrefix + "task" // empty on the container that holds a network
	labelRun    = labelPrefix + "run"
	labelPorts  = labelPrefix + "ports"  // JSON: the ports that differ from the allocation's, by label
	labelIPv6   = labelPrefix + "ipv6"   // "true" to advertise that address
	labelPulled = labelPrefix + "pulled" // the image's name, if it is the driver's to remove
)

// nomadLabelPrefix begins the labels that log shippers and dashboards look for.
const nomadLabelPrefix = "com.hashicorp.nomad."

var unfitForName = regexp.MustCompile(`[^a-zA-Z0-9_.-]+`)

// containerName is for people to read, but for its last part, which keeps
// apart the runs whose names would otherwise be the same.
func containerName(run driver.Run) string {
	readable := fmt.Sprintf("%.64s-%s-%d", cmp.Or(run.Task, "network"), run.AllocID, run.Number)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", run.NodeID, run.AllocID, run.Task, run.Number))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", unfitForName.ReplaceAllString(readable, "_"), sum[:4]), "_.-")
}

// runLabels sets even the empty ones, so that an image's own cannot show through.
func (d *Driver) runLabels(run driver.Run) map[string]string {
	return map[string]string{
		labelDriver: d.name, labelNode: run.NodeID, labelAlloc: run.AllocID, labelTask: run.Task, labelRun: strconv.Itoa(run.Number),
		labelPorts: "", labelIPv6: "", labelPulled: "",
		nomadLabelPrefix + "alloc_id": run.AllocID,
	}
}

func runOf(labels map[string]string) driver.Run {
	number, _ := strconv.Atoi(labels[labelRun])
	return driver.Run{NodeID: labels[labelNode], AllocID: labels[labelAlloc], Task: labels[labelTask], Number: number}
}

func (d *Driver) taskLabels(task driver.Task, given map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, given)
	extras := map[string]string{
		"job_name":        cmp.Or(task.Env["NOMAD_JOB_NAME"], task.Job.ID),
		"job_id":          task.Job.ID,
		"parent_job_id":   task.Env["NOMAD_JOB_PARENT_ID"],
		"namespace":       task.Job.Namespace,
		"task_group_name": task.Group,
		"task_name":       task.Task,
		"node_id":         task.NodeID,
		"node_name":       d.nodeName,
	}
	for name, value := range extras {
		for _, pattern := range d.config.ExtraLabels {
			if wanted, _ := path.Match(pattern, name); wanted && value != "" {
				labels[nomadLabelPrefix+name] = value
			}
		}
	}
	maps.Copy(labels, d.runLabels(task.Run))
	return labels
}
