//go:build unix

package appdriver_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/client/appdriver"
	"github.com/drover-sched/drover/server"
)

// The life of two apps, on a server and a node in this process. To drive a real
// cluster, give client.New(client.Config{Servers: []string{"10.0.0.1:4647"}}) in place of the server.
func Example() {
	s, err := server.New(server.Config{})
	check(err)
	defer s.Close()
	node, err := agent.Start(agent.Config{Server: s, Name: "n1", CPU: 1000, EnableRawExec: true, Env: []string{"PATH=/usr/bin:/bin"}})
	check(err)
	defer node.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	driver, err := appdriver.New(appdriver.Config{Cluster: s, Dir: "../../examples/apps", Vars: []string{"settle=10ms"}})
	check(err)
	apps, err := driver.Schedule(ctx, "demo", appdriver.ScheduleOptions{})
	check(err)
	for _, app := range apps {
		check(driver.WaitForRunning(ctx, app))
		check(driver.DeleteTasks(ctx, app, appdriver.DeleteTasksOptions{}))
		check(driver.WaitForRunning(ctx, app))

		counts, err := driver.GetScaleFactorMap(ctx, app)
		check(err)
		for group := range counts {
			counts[group]++
		}
		check(driver.ScaleApplication(ctx, app, counts))
		check(driver.WaitForRunning(ctx, app))
		snapshots, err := driver.SnapshotVolumes(ctx, app, "grown")
		check(err)
		fmt.Println(app.Namespace(), "runs", counts, "and has", len(snapshots), "snapshots")

		check(driver.Destroy(ctx, app))
		check(driver.WaitForDestroy(ctx, app))
		check(driver.DeleteVolumes(ctx, app, appdriver.DeleteVolumesOptions{}))
	}
	// Output:
	// clock--demo runs map[{clock ticker}:3] and has 0 snapshots
	// notes--demo runs map[{notes keeper}:2] and has 2 snapshots
}

func check(err error) {
	if err != nil {
		log.Panic(err) // which closes the node, and so stops its tasks
	}
}
