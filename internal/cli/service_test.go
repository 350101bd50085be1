package cli_test

import (
	"context"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// serveShop returns the address of a cluster whose service "shop" has one well instance and one sick.
func serveShop(t *testing.T) string {
	s, err := server.New(server.Config{})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	ctx, node := t.Context(), testutil.Auth("n1")
	_, err = s.RegisterNode(ctx, node, testutil.NodeSpec())
	must.NoError(t, err)
	_, err = s.Heartbeat(ctx, node)
	must.NoError(t, err)
	receipt, err := s.SubmitJob(ctx, testutil.Job("web", 2), structs.SubmitOptions{})
	must.NoError(t, err)
	allocs, _, err := s.AssignedAllocations(ctx, node, structs.Wait{After: receipt.Index})
	must.NoError(t, err)
	for i, status := range []structs.CheckStatus{structs.CheckPassing, structs.CheckFailing} {
		shop := structs.Endpoint{Name: "shop", Address: "::1", Port: 80 + i, Tags: []string{"v1"}, Checks: []structs.CheckState{{Name: "alive", Status: status}}}
		_, err = s.ReportAllocations(ctx, node, []structs.AllocReport{{ID: allocs[i].ID, Status: structs.ClientRunning, Endpoints: []structs.Endpoint{shop}}})
		must.NoError(t, err)
	}
	listener := httptest.NewServer(httpapi.New(httpapi.Config{Server: s}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestServiceCommandsShowChecks(t *testing.T) {
	env := []string{"DROVER_ADDR=" + serveShop(t)}
	for args, want := range map[string]string{
		"list":               `\nshop +default +1/2 +v1\n$`,
		"list nope":          `^No services\n$`,
		"list -json":         `"Healthy": 1`,
		"info shop":          `\n\[::1\]:81 +web +\w{8} +n1 +failure \(alive\) +v1,drover.unhealthy\n`,
		"info -passing shop": `^Address.*\n\[::1\]:80 .* success +v1\n$`,
		"info -json shop":    `"Status": "failure"`,
		"info nope":          `^No instances of service "nope"\n$`,
	} {
		var out strings.Builder
		code := cli.Run(t.Context(), cli.Process{Args: strings.Fields("service " + args), Env: env, Stdout: &out, Stderr: &out})
		must.RegexMatch(t, regexp.MustCompile(want), out.String())
		must.Zero(t, code)
	}
}

// lineCatcher keeps what is written to it, and is done after so many lines.
type lineCatcher struct {
	text  strings.Builder
	lines int
	done  func()
}

func (l *lineCatcher) Write(p []byte) (int, error) {
	if l.text.Write(p); strings.Count(l.text.String(), "\n") >= l.lines {
		l.done()
	}
	return len(p), nil
}

func TestEventStreamDescribesServices(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out := &lineCatcher{lines: 2, done: interrupt}
	cli.Run(ctx, cli.Process{
		Args: strings.Fields("event stream -topic Service:shop -index 1"), Env: []string{"DROVER_ADDR=" + serveShop(t)}, Stdout: out, Stderr: out,
	})
	must.RegexMatch(t, regexp.MustCompile(`ServiceRegistration +shop \(\w{8}\) at \[::1\]:80: success\n.*:81: failure\n`), out.text.String())
}
