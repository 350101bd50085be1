package eval_broker_test

import (
	"fmt"
	"time"

	"github.com/drover-sched/drover/eval_broker"
	"github.com/drover-sched/drover/structs"
)

func Example() {
	now, broker := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), eval_broker.New(eval_broker.Config{})
	track := func(id, job string, priority int) {
		broker.Track(now, &structs.Evaluation{ID: id, Job: structs.JobKey{ID: job}, Priority: priority, Status: structs.EvalPending})
	}
	track("e1", "web", 50)
	track("e2", "web", 50)
	track("e3", "db", 80)

	for d := broker.Dequeue(); d != nil; d = broker.Dequeue() {
		fmt.Println(d.Job().ID, "has", len(d.Evals))
		broker.Ack(d, nil)
	}
	// Output:
	// db has 1
	// web has 2
}
