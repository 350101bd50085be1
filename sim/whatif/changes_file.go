package whatif

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

var changeReaders = map[string]func(block) (Change, error){
	"lose": readLose, "drain": readDrain, "add": readAdd, "submit": readSubmit,
	"scale": readScale, "stop": readStop, "rebalance": readRebalance, "wait": readWait,
}

// ReadChanges reads a file that has a block for each change; docs/what-if.md describes
// it. The errors of reading it, and of making its changes, name the file and line.
func ReadChanges(path string) ([]Change, error) {
	blocks, err := readBlocks(path, slices.Sorted(maps.Keys(changeReaders)))
	if err != nil {
		return nil, err
	}
	if len(blocks) == 0 {
		return nil, structs.ErrInvalid.Withf(`%s:1: the file has no changes; write one such as: lose "meta.rack=r7" {}`, path)
	}
	changes := make([]Change, len(blocks))
	for i, b := range blocks {
		change, err := changeReaders[b.Type](b)
		if err != nil {
			return nil, err
		}
		changes[i] = At(b.place(), change)
	}
	return changes, nil
}

func readLose(b block) (Change, error) {
	nodes, err := b.decode("meta.rack=r7", &struct{}{})
	return Lose{Selector(nodes)}, err
}

func readDrain(b block) (Change, error) {
	var body struct {
		Deadline string `hcl:"deadline,optional"`
	}
	nodes, err := b.decode("web-1", &body)
	deadline, badDeadline := b.duration("deadline", body.Deadline)
	if body.Deadline != "" && deadline == 0 {
		deadline = -1
	}
	return Drain{Selector(nodes), deadline}, cmp.Or(err, badDeadline)
}

func readAdd(b block) (Change, error) {
	var body struct {
		Count      int               `hcl:"count"`
		Like       string            `hcl:"like"`
		Datacenter string            `hcl:"datacenter,optional"`
		Pool       string            `hcl:"pool,optional"`
		Class      string            `hcl:"class,optional"`
		Meta       map[string]string `hcl:"meta,optional"`
	}
	_, err := b.decode("", &body)
	return Add{body.Count, Selector(body.Like), body.Datacenter, body.Pool, body.Class, body.Meta}, err
}

func readSubmit(b block) (Change, error) {
	job, err := b.job()
	return Submit{job}, err
}

func readScale(b block) (Change, error) {
	var body struct {
		Namespace string `hcl:"namespace,optional"`
		Group     string `hcl:"group,optional"`
		Count     int    `hcl:"count"`
	}
	id, err := b.decode("JOB", &body)
	return Scale{structs.JobKey{Namespace: body.Namespace, ID: id}, body.Group, body.Count}, err
}

func readStop(b block) (Change, error) {
	var body struct {
		Namespace string `hcl:"namespace,optional"`
	}
	id, err := b.decode("JOB", &body)
	return Stop{structs.JobKey{Namespace: body.Namespace, ID: id}}, err
}

func readRebalance(b block) (Change, error) {
	var body struct {
		Goal      string `hcl:"goal,optional"`
		Namespace string `hcl:"namespace,optional"`
		Job       string `hcl:"job,optional"`
	}
	_, err := b.decode("", &body)
	if err == nil && body.Namespace != "" && body.Job == "" {
		err = b.faultf("namespace", "a namespace needs a job; without one, every namespace is rebalanced")
	}
	return Rebalance{structs.RebalanceGoal(body.Goal), structs.JobKey{Namespace: body.Namespace, ID: body.Job}}, err
}

func readWait(b block) (Change, error) {
	text, err := b.decode("10m", &struct{}{})
	span, badSpan := b.duration("", text)
	return Wait{span}, cmp.Or(err, badSpan)
}
