package ui_test

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

const benchNodes = 10_000

func largeSite(b *testing.B) *site {
	s := serve(b, httpapi.Config{Server: startServer(b)})
	s.addNodes(0, benchNodes)
	return s
}

// BenchmarkPages fetches each page over HTTP from 10,000 nodes that hold 100,000 allocations:
// half of them in one job, which is as large as a job may be, and half in 5,000 others.
func BenchmarkPages(b *testing.B) {
	s := largeSite(b)
	allocs := s.run(testutil.Job("big", 50_000))
	inParallel(0, 5_000, func(i int) { s.run(testutil.Job(fmt.Sprint("job-", i), 10)) })
	inParallel(0, len(allocs), func(i int) {
		report := healthy
		report.Endpoints = []structs.Endpoint{{Name: "big", Address: "10.0.0.1", Port: 80}}
		s.report(allocs[i:i+1], report)
	})
	inParallel(0, 1_000, func(i int) { s.run(testutil.Job(fmt.Sprint("waiter-", i), 1, testutil.Memory(9000))) })
	window := structs.WindowSpec{Name: "all", Start: time.Now().Add(time.Hour)}
	for node := range s.state().Nodes("") {
		window.Nodes = append(window.Nodes, node.ID)
	}
	s.ok(s.PutWindow(b.Context(), window))
	s.ok(s.ExplainJob(b.Context(), structs.ExplainRequest{Key: key("job-0")})) // It waits while the scheduler reviews that window's offers.

	s.measure(b, [][2]string{
		{"jobs", "/ui/jobs"}, {"jobs by status", "/ui/jobs?status=pending"}, {"job", "/ui/jobs/big"}, {"blocked job", "/ui/jobs/waiter-0"},
		{"allocations", "/ui/jobs/big/allocations?page=900&q=node"}, {"versions", "/ui/jobs/big/versions"},
		{"explanation", "/ui/jobs/job-0/explain"}, {"explanation of the largest job", "/ui/jobs/big/explain?anyway"},
		{"explanation of a blocked job", "/ui/jobs/waiter-0/explain"},
		{"allocation on a silent node", "/ui/allocations/" + allocs[0].ID}, {"nodes", "/ui/clients"}, {"node", "/ui/clients/" + allocs[0].NodeID},
		{"queue", "/ui/queue"}, {"windows", "/ui/maintenance"}, {"window", "/ui/maintenance/all"}, {"services", "/ui/services"}, {"service", "/ui/services/big"},
	})
}

// BenchmarkManyJobs is the other extreme: each of the 100,000 allocations is a job of its own.
func BenchmarkManyJobs(b *testing.B) {
	s := largeSite(b)
	inParallel(0, 100_000, func(i int) { s.run(testutil.Job(fmt.Sprint("job-", i), 1, batch)) })
	s.measure(b, [][2]string{{"jobs", "/ui/jobs"}, {"search", "/ui/jobs?q=b-777"}, {"jobs by status", "/ui/jobs?status=failed"}})
	s.get("/ui/jobs?status=running&skip=60000").click("Look further").mustShow("jobs 80,001–100,000 of 100,000", "1–50 of 20,000").
		click("Start again").mustShow("jobs 1–20,000")
}

func (s *site) measure(b *testing.B, namesAndPaths [][2]string) {
	for _, eval := range s.state().Evaluations("", 0) { // The scheduler must be done with the setup.
		s.awaitDue(eval)
	}
	for _, page := range namesAndPaths {
		b.Run(page[0], func(b *testing.B) {
			var a answer
			runtime.GC() // of what the setup left
			before := cpuSeconds(b)
			for b.Loop() {
				a = s.get(page[1])
			}
			b.ReportMetric(1000*(cpuSeconds(b)-before)/float64(b.N), "cpu-ms/op")
			must.Eq(b, http.StatusOK, a.status)
			b.ReportMetric(float64(len(a.body))/1024, "KiB")
		})
	}
}

// cpuSeconds is that of the server and its visitor together. Unlike elapsed time, it hardly depends on what else the machine runs.
func cpuSeconds(b *testing.B) float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	must.NoError(b, err)
	return times.User + times.System
}
