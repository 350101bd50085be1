package sim

import (
	"cmp"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// A verb reads its arguments, and returns what to do if they are all sound.
type verb func(p *Player, w *words) (act func() error)

var verbs = map[string]verb{
	"node": (*Player).node, "silence": (*Player).silence,
	"resume": (*Player).resume, "drain": (*Player).drain,
	"undrain": onNode(func(c *Cluster, id string) error {
		return errorOf(c.CancelDrain(id, structs.CancelDrainOptions{MarkEligible: true}))
	}),
	"purge":      onNode(func(c *Cluster, id string) error { return errorOf(c.PurgeNode(id)) }),
	"eligible":   onNode(func(c *Cluster, id string) error { return errorOf(c.SetNodeEligibility(id, structs.NodeEligible)) }),
	"ineligible": onNode(func(c *Cluster, id string) error { return errorOf(c.SetNodeEligibility(id, structs.NodeIneligible)) }),

	"job": (*Player).job, "plan": (*Player).plan, "stop": (*Player).stop,
	"scale": (*Player).scale, "evaluate": (*Player).evaluate, "revert": (*Player).revert,
	"dispatch": (*Player).dispatch, "launch": (*Player).launch,

	"promote": (*Player).promote,
	"fail":    onDeployment((*Cluster).FailDeployment),
	"pause":   onDeployment((*Cluster).PauseDeployment),
	"unpause": onDeployment((*Cluster).ResumeDeployment),

	"report": (*Player).report, "sync": (*Player).sync, "deliver": (*Player).deliver, "stop-alloc": (*Player).stopAlloc,

	"verdict": (*Player).verdict, "window": (*Player).window, "end-window": (*Player).endWindow, "answer": (*Player).answer,

	"volume": withNodeWork((*Player).putVolume), "delete-volume": withNodeWork((*Player).deleteVolume),
	"snapshot": withNodeWork((*Player).snapshotVolume), "delete-snapshot": withNodeWork((*Player).deleteSnapshot),
	"restore-volume": withNodeWork((*Player).restoreVolume), "finish-volumes": (*Player).finishVolumes, "unclaim": (*Player).unclaim,

	"namespace": (*Player).namespace, "rebalance": (*Player).rebalance,

	"config": (*Player).config, "wait": (*Player).wait, "show": (*Player).show,
	"hold": plain((*Cluster).Hold), "step": plain((*Cluster).Step), "release": plain((*Cluster).Release),
	"restart": plain((*Cluster).ChangeLeader), "restore": plain((*Cluster).RestoreSnapshot), "gc": plain((*Cluster).CollectGarbage),
	"explain": (*Player).explain, "explain-alloc": (*Player).explainAlloc, "heed": (*Player).heed,
	"twin": (*Player).twin,
}

func errorOf(_ structs.Receipt, err error) error { return err }

// warn is errorOf, and prints the warnings.
func (p *Player) warn(receipt structs.Receipt, err error) error {
	for _, warning := range receipt.Warnings {
		p.print("warning: %s", warning)
	}
	return err
}

func plain(do func(*Cluster)) verb {
	return func(p *Player, _ *words) func() error {
		return func() error { do(p.cluster); return nil }
	}
}

func onNode(do func(*Cluster, string) error) verb {
	return func(p *Player, w *words) func() error {
		id := w.next("node")
		return func() error { return do(p.cluster, id) }
	}
}

// jobKey finds the namespace in which the script last gave a job, or its parent.
func (p *Player) jobKey(id string) structs.JobKey {
	parent, _, _ := strings.Cut(id, "/")
	given := cmp.Or(p.jobs[id], p.jobs[parent], &structs.Job{})
	return structs.JobKey{Namespace: given.Namespace, ID: id}.OrDefault()
}

func (p *Player) config(w *words) func() error {
	config := p.cluster.State().SchedulerConfig()
	setText(w, "algorithm", &config.Algorithm)
	w.setDuration("reserve_after", &config.ReserveAfter)
	w.setBool("pause", &config.PauseEvals)
	w.setBool("reject_jobs", &config.RejectJobs)
	w.setBool("preempt_service", &config.Preemption.Service)
	w.setBool("preempt_batch", &config.Preemption.Batch)
	w.setBool("preempt_system", &config.Preemption.System)
	w.setBool("preempt_sysbatch", &config.Preemption.Sysbatch)
	return func() error { return errorOf(p.cluster.SetSchedulerConfig(config, structs.WriteOptions{})) }
}

func (p *Player) wait(w *words) func() error {
	d := w.duration(w.next("duration"))
	return func() error { p.cluster.Advance(d); return nil }
}
